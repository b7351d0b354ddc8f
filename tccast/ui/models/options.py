"""The task's and the run's fields, with any fault beside the one that can mend it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.options import RunOptions, TaskOptions
from tccast.core.remedies import label
from tccast.results.recipe import Recipe
from tccast.runs.run_job import Proposal
from tccast.ui import draft, shell, text
from tccast.ui.forms import control, refusal, spoken

_MAIN = (("horizon", "lookback", "origins"), ("effort", "metric", "protocol"))
_MORE = (
    ("score", "season", "step", "fits", "refit"),
    ("floor", "outliers", "repeats", "seed"),
    ("device", "time_limit", "cluster", "name"),
)
_GLOSSARY = (
    "The horizon is how far ahead to forecast. The lookback is how much of the past the networks and Linear read. "
    "An origin is a moment in the past from which every model forecasts, to be checked against what came next."
)


@dataclass
class Fields:
    recipe: Recipe
    dataset: Dataset
    proposal: Proposal | None
    fault: InputError | None  # until it has been shown
    refused: bool = False  # whether a field holds something that could not be saved

    def main(self) -> None:
        for row in _MAIN:
            self._options(row)
        text.aside(_GLOSSARY)

    def more(self) -> None:
        names = [name for row in _MORE for name in row]
        given = {
            **self.recipe.task.model_dump(exclude_defaults=True),
            **self.recipe.options.model_dump(exclude_defaults=True),
        }
        changed = [f"{label(name)}: {spoken(name, value)}" for name, value in given.items() if name in names]
        if self.section("More options", "more_options", names, changed):
            with st.container(border=True):
                for row in _MORE:
                    self._options([name for name in row if name != "cluster" or shell.is_private()])

    def section(self, title: str, key: str, names: Sequence[str], changed: Sequence[str]) -> bool:
        """Whether it is open. It says what is set in it, and opens by itself for a fault."""
        if self.at_fault() in names:
            st.session_state[key] = True
        with st.container(horizontal=True, vertical_alignment="center"):
            opened = st.toggle(title, key=key)
            text.aside(" · ".join(changed)[:400])
        return opened

    def at_fault(self) -> str | None:
        return self.fault.options[0] if self.fault and self.fault.options else None

    def row(self, draws: Mapping[str, Callable[[str], object]]) -> None:
        """`draws` are by option. Each is given its widget's key."""
        keys = {name: f"option.{name}" for name in draws}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for name, draw in draws.items():
                faulty = name == self.at_fault() or refusal(keys[name])
                with st.container(key=f"faulty.{name}" if faulty else f"sound.{name}"):
                    draw(keys[name])
        for words in filter(None, map(refusal, keys.values())):
            self.refused = True
            text.notice(words, "error")
        if self.at_fault() in draws:
            self.unplaced_fault()

    def unplaced_fault(self) -> None:
        if self.fault:
            text.notice(text.of(self.fault), "error")
            self.fault = None

    def _options(self, names: Sequence[str]) -> None:
        self.row({name: partial(self._option, name) for name in names})

    def _option(self, name: str, key: str) -> None:
        if name in RunOptions.model_fields:
            save = partial(_save, Recipe.with_options, name)
            control(RunOptions, name, getattr(self.recipe.options, name), key, hint="none", save=save)
            return
        settled = getattr(self.proposal.spec.recipe.task, name) if self.proposal else None
        hint = "all series" if name == "score" else f"{spoken(name, settled)} (auto)" if settled else "auto"
        value, choices = getattr(self.recipe.task, name), self.dataset.series if name == "score" else ()
        hint = "auto" if value and name != "score" else hint
        control(TaskOptions, name, value, key, choices=choices, hint=hint, save=partial(_save, Recipe.with_task, name))


def _save(change: Callable[..., Recipe], name: str, value: Any) -> None:
    draft.edit(lambda recipe: change(recipe, **{name: value}))

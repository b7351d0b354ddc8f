"""The page on which data is chosen, looked at, and its reading corrected."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.keywords import pick
from tccast.core.remedies import label, worded
from tccast.core.task import Task
from tccast.core.words import listed
from tccast.data import findings
from tccast.data.builtin import BUILT_IN
from tccast.data.options import ReadOptions
from tccast.data.reading import Ambiguous, ReadError
from tccast.report.plots.data import split_plot
from tccast.report.wording import describe_dataset
from tccast.results.recipe import Recipe
from tccast.runs.store.uploads import Upload
from tccast.ui import draft, looking, shell, starting, text
from tccast.ui.forms import control, refusal, spoken
from tccast.ui.watching import starter
from tccast.workflows.inspecting import default_task

MOST_CHIPS = 3
MOST_ANSWERS = 12
_COLUMN_OPTIONS = ("time", "target", "id", "known", "past", "static", "ignore")
_FIRST_OPTIONS = ("time", "target", "id", "known")
_ROLES = {"known": "known in advance", "past": "past only", "static": "static"}


class _Form:
    """The reading options. Each shows the guess that was made, and is drawn once."""

    def __init__(self, given: ReadOptions, guesses: ReadOptions, columns: Sequence[str], sheets: Sequence[str]) -> None:
        self.given, self.guesses, self.left = given, guesses, list(ReadOptions.model_fields)
        self.choices = {"sheet": sheets, **dict.fromkeys(_COLUMN_OPTIONS, columns)}

    def offer(self, *names: str) -> None:
        for name in [name for name in names if name in self.left]:
            self.left.remove(name)
            guess, hint = getattr(self.guesses, name), "to be guessed" if self.guesses is self.given else "none"
            if name in _COLUMN_OPTIONS and len(guess) > MOST_CHIPS and not getattr(self.given, name):
                guess, hint = (), f"{len(guess):,} columns; pick to narrow"  # quicker than removing them one by one
            key, choices = f"reading.{name}", self.choices.get(name, ())
            control(ReadOptions, name, guess, key, choices=choices, hint=hint, save=partial(_correct, name))
            if refused := refusal(key):
                text.notice(refused, "error")

    def offer_the_rest(self) -> None:
        if len(self.choices["sheet"]) > 1:
            self.offer("sheet")
        self.offer(*_FIRST_OPTIONS)
        with st.expander("More reading options", key="reading_options"):
            self.offer(*self.left)
        if self.given != ReadOptions():
            undo = shell.action(partial(draft.correct, ReadOptions()))
            st.button("Undo my corrections", on_click=undo, icon=":material/undo:")


def show() -> None:
    recipe, form = draft.current().recipe, None
    side, main = st.columns([27, 73], gap="large")
    with side:
        sources(recipe)
    with main:
        try:
            dataset, reading = draft.dataset_of(recipe), draft.reading_of(recipe)
        except InputError as error:
            if isinstance(error, ReadError):
                form = _Form(recipe.reading, recipe.reading, error.columns, error.sheets)
            _failure(recipe, error, form)
        else:
            if reading:
                form = _Form(recipe.reading, reading.options, reading.columns, reading.sheets)
            _overview(recipe, dataset, reading.preview if reading else _first_rows(dataset))
    if form:
        with side:
            form.offer_the_rest()


def sources(recipe: Recipe) -> None:
    own = {upload.id: upload for upload in Upload.all()}
    titles = {key: upload.title for key, upload in own.items()}
    for key, upload in own.items():  # equal labels would make the box pick the first of them
        if sum(other.title == upload.title for other in own.values()) > 1:
            titles[key] = f"{upload.title} ({datetime.fromtimestamp(upload.path.stat().st_mtime):%d %b %H:%M:%S})"
    titles |= {key: entry.title for key, entry in BUILT_IN.items()}
    titles.setdefault(recipe.source, draft.title(recipe.source))
    st.session_state["source"] = recipe.source
    switch = shell.action(lambda: draft.switch(st.session_state["source"]))
    st.selectbox(
        "Pick a data set, or upload your own", titles, format_func=titles.__getitem__, key="source", on_change=switch
    )
    receive = shell.action(partial(draft.receive, "upload"))
    st.file_uploader("Your file", key="upload", on_change=receive, label_visibility="collapsed")
    if chosen := own.get(recipe.source):
        with st.popover("Delete this data set", icon=":material/delete:", type="tertiary", key=f"ask.{chosen.id}"):
            text.aside("Runs that were made on it keep their own copy until they are deleted.")
            st.button("Delete it for good", on_click=shell.action(partial(_delete, chosen)))


def _delete(upload: Upload) -> None:
    draft.switch("pharmacy")
    upload.delete()
    shell.say(f"{upload.title} was deleted.")


def _failure(recipe: Recipe, error: InputError, form: _Form | None) -> None:
    """A question gets its answers as buttons, and any other remedy its control."""
    asks = isinstance(error, Ambiguous)
    text.heading(draft.title(recipe.source), "One question before it can be read" if asks else "It cannot be read yet")
    text.notice(text.of(error), "warning" if asks else "error")
    remedies = error.options
    if isinstance(error, Ambiguous) and error.choices:
        remedies = tuple(name for name in remedies if name != error.option)
        with st.container(horizontal=True):
            for position, answer in enumerate(error.choices[:MOST_ANSWERS]):
                earlier = getattr(recipe.reading, error.option)
                value = (*earlier, answer) if isinstance(earlier, tuple) else answer
                words = text.literal(f"{label(error.option)}: {spoken(error.option, answer)}")
                st.button(
                    words, key=f"answer.{position}", on_click=shell.action(partial(_correct, error.option, value))
                )
    if form:
        with st.container(horizontal=True):
            form.offer(*remedies)
    if isinstance(error, ReadError) and error.preview is not None:
        _preview(error.preview)


def _correct(option: str, value: Any) -> None:
    """Only what the user has set is kept, so that the other guesses can follow from it."""
    given = {**draft.current().recipe.reading.model_dump(exclude_defaults=True), option: value}
    if option == "sheet" and (stale := [name for name in given if name in (*_COLUMN_OPTIONS, "series", "header_row")]):
        shell.say(f"Another sheet has other columns, so these are guessed again: {listed(stale, 9, label)}.")
        given = {name: one for name, one in given.items() if name not in stale}
    if option in _COLUMN_OPTIONS:  # a column has one role, and the newest wins
        for other in given.keys() & set(_COLUMN_OPTIONS) - {option}:
            if moved := [column for column in given[other] if column in value]:
                shell.say(f"{listed(moved, 3, repr)} moved from “{label(other)}” to “{label(option)}”.")
                given[other] = tuple(column for column in given[other] if column not in moved)
    draft.correct(pick(ReadOptions, given))


def _overview(recipe: Recipe, dataset: Dataset, preview: pd.DataFrame) -> None:
    about, task = dataset.about, _default_task(dataset.fingerprint, dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.heading(about.title, describe_dataset(dataset))
        starter("Find the best model", partial(starting.find_the_best, recipe, dataset))
        if st.button("Choose models", icon=":material/arrow_forward:", icon_position="right"):
            shell.go("Models")
    giveaways, others = _findings(dataset.fingerprint, dataset)
    for warning in giveaways:
        text.notice(worded(warning, "screen"), "warning")
    series = dataset.series[0]
    if len(dataset.series) > 1:
        series = st.selectbox("Series to look at", dataset.series, key="series", bind="query-params", width=320)
    shell.chart(split_plot(dataset, series, task, shell.ink(), 240), "split")
    text.points([*filter(None, [about.credit]), *about.notes, *_covariates(dataset), *others])
    looking.series_pictures(dataset, series, task, lambda name: st.session_state.update(series=name))
    _preview(preview)


@st.cache_resource(max_entries=8, show_spinner="Looking for seasons")
def _default_task(fingerprint: str, _dataset: Dataset) -> Task | None:
    return default_task(_dataset)


@st.cache_data(max_entries=8, show_spinner="Checking the data")
def _findings(fingerprint: str, _dataset: Dataset) -> tuple[list[str], list[str]]:
    giveaways = findings.giveaways(_dataset)
    return giveaways, [finding for finding in findings.findings(_dataset) if finding not in giveaways]


def _covariates(dataset: Dataset) -> list[str]:
    names = {words: [c.name for c in dataset.covariates if c.role == role] for role, words in _ROLES.items()}
    return [f"Covariates, {words}: {', '.join(listed)}." for words, listed in names.items() if listed]


def _first_rows(dataset: Dataset) -> pd.DataFrame:
    first = pd.DataFrame(dataset.values[:12, :50].T, columns=list(dataset.series[:12]))
    return first.set_index(dataset.stamps[:50].rename("date")).reset_index()


def _preview(preview: pd.DataFrame) -> None:
    text.section("The first rows, as they were read")
    mixed = [name for name, kind in preview.dtypes.items() if kind == np.dtype(object)]
    st.dataframe(preview.astype(dict.fromkeys(mixed, "string")), hide_index=True, height=250)

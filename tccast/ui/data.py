"""The page on which data is chosen, looked at, and its reading corrected."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.keywords import pick
from tccast.data import findings
from tccast.data.builtin import BUILT_IN
from tccast.data.options import ReadOptions
from tccast.data.reading import Ambiguous, ReadError
from tccast.report.plots.data import autocorrelation_plot, profile_plot, split_plot
from tccast.report.wording import describe_dataset
from tccast.results.recipe import Recipe
from tccast.ui import choice, shell, starting, text
from tccast.ui.choice import DataChoice
from tccast.ui.forms import control
from tccast.ui.watching import starter
from tccast.workflows.comparing import propose
from tccast.workflows.inspecting import default_task

_COLUMN_OPTIONS = ("time", "target", "id", "known", "past", "static", "ignore")
MOST_CHIPS = 3
_FIRST_OPTIONS = ("time", "target", "id", "known")
_ROLES = {"known": "known in advance", "past": "past only", "static": "static"}


def show() -> None:
    side, main = st.columns([27, 73], gap="large")
    with side:
        _source()
        chosen = choice.current()
    with main:
        try:
            dataset = choice.dataset_of(chosen)
        except InputError as error:
            _failure(chosen, error)
            columns, sheets = (error.columns, error.sheets) if isinstance(error, ReadError) else ((), ())
            guesses = chosen.options
        else:
            reading = choice.reading_of(chosen) if chosen.is_file else None
            _overview(dataset, reading.preview if reading else _first_rows(dataset))
            if reading is None:
                return
            columns, sheets, guesses = reading.columns, reading.sheets, reading.options
    with side:
        _controls(chosen, guesses, columns, sheets)


def _source() -> None:
    def switch() -> None:
        if (source := st.session_state["source"]) in BUILT_IN:
            choice.choose(DataChoice(source=source))

    chosen = choice.current()
    titles = {key: entry.title for key, entry in BUILT_IN.items()}
    titles.setdefault(chosen.source, chosen.title)
    st.session_state["source"] = chosen.source
    st.selectbox(
        "Pick a data set, or upload your own", titles, format_func=titles.__getitem__, key="source", on_change=switch
    )
    st.file_uploader(
        "Your file", key="upload", on_change=choice.receive, args=("upload",), label_visibility="collapsed"
    )


def _failure(chosen: DataChoice, error: InputError) -> None:
    asks = isinstance(error, Ambiguous)
    text.heading(
        chosen.title or chosen.source, "One question before it can be read" if asks else "It cannot be read yet"
    )
    text.notice(str(error), "warning" if asks else "error")
    if isinstance(error, Ambiguous):
        with st.container(horizontal=True):
            for position, answer in enumerate(error.choices[:12]):
                words = {"True": "yes", "False": "no"}.get(str(answer), str(answer))
                label = text.literal(f"{error.option.replace('_', ' ').capitalize()}: {words}")
                earlier = getattr(chosen.options, error.option)
                value = (*earlier, answer) if isinstance(earlier, tuple) else answer
                st.button(label, key=f"answer.{position}", on_click=_correct, args=(chosen, error.option, value))
    if isinstance(error, ReadError) and error.preview is not None:
        _preview(error.preview)


def _correct(chosen: DataChoice, option: str, value: Any) -> None:
    """Only what the user has set is kept, so that the other guesses can follow from it."""
    given = {**chosen.options.model_dump(exclude_defaults=True), option: value}
    if option in _COLUMN_OPTIONS:  # a column has one role, and the newest wins
        taken = (value,) if isinstance(value, str) else value
        for other in given.keys() & set(_COLUMN_OPTIONS) - {option}:
            given[other] = tuple(column for column in given[other] if column not in taken)
    choice.choose(chosen.model_copy(update={"options": pick(ReadOptions, given)}))


def _controls(chosen: DataChoice, guesses: ReadOptions, columns: Sequence[str], sheets: Sequence[str]) -> None:
    """Each shows the guess that was made. Their keys follow the reading, so that they show the new guesses after it."""
    prefix, changes = f"reading.{hash(chosen)}", {}
    choices = {"sheet": sheets, **dict.fromkeys(_COLUMN_OPTIONS, columns)}

    def offer(name: str) -> None:
        guess, hint = getattr(guesses, name), "none" if guesses is not chosen.options else "to be guessed"
        if name in _COLUMN_OPTIONS and len(guess) > MOST_CHIPS and not getattr(chosen.options, name):
            guess, hint = (), f"{len(guess):,} columns; pick to narrow"  # quicker than removing them one by one
        value = control(ReadOptions, name, guess, f"{prefix}.{name}", choices=choices.get(name, ()), hint=hint)
        if value != guess:
            changes[name] = value
            st.session_state.pop(f"{prefix}.{name}")  # or it would undo a later return to this reading

    first = ("sheet", *_FIRST_OPTIONS) if len(sheets) > 1 else _FIRST_OPTIONS
    for name in first:
        offer(name)
    with st.expander("More reading options", key="reading_options"):
        for name in ReadOptions.model_fields:
            if name not in first:
                offer(name)
    if chosen.options != ReadOptions():
        fresh = DataChoice(source=chosen.source, title=chosen.title)
        st.button("Undo my corrections", on_click=choice.choose, args=(fresh,), icon=":material/undo:")
    for name, value in changes.items():
        _correct(chosen, name, value)
        st.rerun()


def _overview(dataset: Dataset, preview: pd.DataFrame) -> None:
    about, task = dataset.about, default_task(dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.heading(about.title, describe_dataset(dataset))
        series = dataset.series[0]
        if len(dataset.series) > 1:
            series = st.selectbox("Series to look at", dataset.series, width=220, label_visibility="collapsed")
        starter("Find the best model", lambda: starting.start(propose(Recipe(), dataset)))
        if st.button("Choose models", icon=":material/arrow_forward:", icon_position="right"):
            shell.go("Models")
    giveaways, others = _findings(dataset.fingerprint, dataset)
    for warning in giveaways:
        text.notice(warning, "warning")
    row = dataset.series.index(series)
    shell.chart(split_plot(dataset, series, task, shell.ink(), 260, findings.gaps(dataset, row)), "series")
    text.points([*filter(None, [about.credit]), *about.notes, *_covariates(dataset), *others])
    _seasons(dataset, row, task.season if task else 1)
    _preview(preview)


@st.cache_data(max_entries=8, show_spinner=False)
def _findings(fingerprint: str, _dataset: Dataset) -> tuple[list[str], list[str]]:
    giveaways = findings.giveaways(_dataset)
    return giveaways, [finding for finding in findings.findings(_dataset) if finding not in giveaways]


def _covariates(dataset: Dataset) -> list[str]:
    names = {words: [c.name for c in dataset.covariates if c.role == role] for role, words in _ROLES.items()}
    return [f"Covariates, {words}: {', '.join(listed)}." for words, listed in names.items() if listed]


def _seasons(dataset: Dataset, row: int, season: int) -> None:
    text.section(f"Seasonal profiles and autocorrelation · proposed season: {season if season > 1 else 'none'}")
    unit = dataset.about.unit or dataset.series[row]
    figures = [profile_plot(*profile, unit) for profile in findings.seasonal_profiles(dataset, row, season).items()]
    correlation = findings.autocorrelation(dataset, row, int(np.clip(3 * season, 30, 400)))
    figures.append(autocorrelation_plot(correlation, dataset.grid.unit))
    for position, (column, figure) in enumerate(zip(st.columns(len(figures)), figures, strict=True)):
        with column:
            shell.chart(figure, f"season.{position}")


def _first_rows(dataset: Dataset) -> pd.DataFrame:
    first = pd.DataFrame(dataset.values[:12, :50].T, columns=list(dataset.series[:12]))
    return first.set_index(dataset.stamps[:50].rename("date")).reset_index()


def _preview(preview: pd.DataFrame) -> None:
    text.section("The first rows, as they were read")
    mixed = [name for name, kind in preview.dtypes.items() if kind == np.dtype(object)]
    st.dataframe(preview.astype(dict.fromkeys(mixed, "string")), hide_index=True, height=250)

"""The pictures of a series and of a fitted model. They are made in the background, so the page never waits."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from tccast.core.dataset import Dataset
from tccast.core.task import Task
from tccast.report import diagnostics
from tccast.report.looking import Look
from tccast.report.picture import Picture, Pictures
from tccast.results.results import Results
from tccast.ui import shell, text
from tccast.ui.watching import watch

PATIENCE_SECONDS = 0.4  # quicker work is waited for, which spares the page a flicker
Made = TypeVar("Made")


def series_pictures(dataset: Dataset, series: str, task: Task | None, on_pick: Callable[[str], None]) -> None:
    sections: dict[str, Callable[[Look], None]] = {
        "Seasons": partial(_topic, Look.seasons),
        "Decomposition": partial(_topic, Look.decomposition),
        "Autocorrelation": partial(_topic, Look.correlations),
        "Gaps and events": partial(_topic, Look.marks),
        "Totals": partial(_topic, Look.totals),
    }
    if dataset.covariates:
        sections["Covariates"] = partial(_topic, Look.covariates)
    if len(dataset.series) > 1:
        sections["Map of the series"] = partial(_map, on_pick)
    shell.tabs(sections, "look", Look(dataset, series, task, shell.ink()))


def model_pictures(results: Results, model: str, series: str) -> None:
    entry = results.finished(model).entry
    key = ("model", results.id, entry.model_dump_json(), series)
    if pictures := _when_ready(
        key, partial(diagnostics.model_pictures, results, model, series), "Checking the residuals"
    ):
        _show(pictures, "diagnostics")


def _topic(topic: Callable[[Look], Pictures], look: Look) -> None:
    task = look.task and (look.task.season, look.task.seasons, look.task.first_origin)
    key = (topic.__name__, look.dataset.fingerprint, look.dataset.about.unit, look.series, task, look.ink)
    if pictures := _when_ready(key, partial(topic, look), "Drawing"):
        _show(pictures, "look")


def _map(on_pick: Callable[[str], None], look: Look) -> None:
    features = _when_ready(("map", look.dataset.fingerprint, look.season), look.features, "Measuring the series")
    if features is None:
        return
    picture = look.panel(features)["map"]
    key = f"look.map.{look.series}"  # a new chart for each series, so that no old selection swallows a click

    def pick() -> None:
        points = [point for point in st.session_state[key]["selection"]["points"] if point["curve_number"] == 0]
        if points and picture.table is not None:
            on_pick(picture.table.index[points[0]["point_index"]])

    text.section(picture.title)
    text.aside(f"{picture.hint} Click one to look at it.")
    st.plotly_chart(picture.figure, key=key, on_select=pick, selection_mode="points", config={"displayModeBar": False})
    text.aside(" ".join(picture.notes))


@st.cache_resource(max_entries=48, show_spinner=False)
def _started(key: Hashable, _work: Callable[[], Any]) -> Future[Any]:
    return ThreadPoolExecutor(1).submit(_work)


def _when_ready(key: Hashable, work: Callable[[], Made], doing: str) -> Made | None:
    """What `work` made. Until then it says what is being done, and reruns the page when that ends."""
    answer = _started(key, work)
    if not wait([answer], PATIENCE_SECONDS).done:
        st.status(f"{doing}…", state="running")
        watch(answer.done, False)
        return None
    if answer.exception():
        _started.clear(key, work)  # so that a reload tries again
    return answer.result()


def _show(pictures: Pictures, key: str) -> None:
    """Two to a row, which a phone stacks in order."""
    named = list(pictures.items())
    for start in range(0, len(named), 2):
        columns = st.columns(min(2, len(named)), gap="large")
        for column, (name, picture) in zip(columns, named[start : start + 2], strict=False):
            with column:
                _picture(picture, f"{key}.{name}")


def _picture(picture: Picture, key: str) -> None:
    with st.container(gap=None):
        text.section(picture.title)
        text.aside(picture.hint)
    if picture.figure is not None:
        shell.chart(picture.figure, key)
    if picture.tabular:
        headings, *rows = picture.cells()
        columns = [text.Column(heading, figure=place > 0) for place, heading in enumerate(headings)]
        text.table(columns, map(text.Line, rows))
    if picture.notes:
        text.aside(" ".join(picture.notes))

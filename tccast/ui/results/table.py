"""The comparison table, with a picture of each model's gap to the best."""

import math
from collections.abc import Callable, Collection
from typing import Literal

import streamlit as st

from tccast.evaluation.metrics import METRICS
from tccast.report.wording import chance_words, duration, gap_words, megabytes, metric_value, number
from tccast.results.ranking import Place
from tccast.results.results import Results
from tccast.results.rows import Row
from tccast.ui import text

HEIGHT = 640  # a dozen rows; a longer table scrolls
_GAP = "Its extra error over the best. The bar is the 80% interval, and is green while the model may be the best."
_COLUMNS = (
    text.Column("Gap to best", _GAP),
    text.Column("Chance best", "How likely it is to be the best in periods like the tested ones."),
    text.metric_column("bias"),
    text.Column("In band", METRICS["coverage_80"][1]),
    text.Column("Time", "Seconds to fit, calibrate the band and forecast, without imports."),
    text.Column("Memory", "The most main memory that the model added to its process."),
)
_CLICKS = """export default function ({data, parentElement, setTriggerValue}) {
    const box = parentElement.querySelector("div");
    box.innerHTML = data.table;
    for (const row of box.querySelectorAll("[data-model]")) {
        row.onclick = () => setTriggerValue("model", row.dataset.model);
        row.onkeydown = event => event.key === "Enter" && row.click();
    }
}"""


def comparison_table(results: Results) -> None:
    st.html(_html(results, None))


def clickable_table(results: Results, plotted: Collection[str], on_click: Callable[[str], None]) -> None:
    """`on_click` is given the model of the row."""
    table = st.components.v2.component("comparison", html="<div></div>", js=_CLICKS, isolate_styles=False)
    table(
        key="rows",
        data={"table": _html(results, plotted)},
        on_model_change=lambda: on_click(st.session_state["rows"].model),
    )
    name, meaning = METRICS[results.metric]
    text.aside(f"{name}: {meaning} Lower is better.")


def _html(results: Results, plotted: Collection[str] | None) -> str:
    first = [
        text.Column("Model", "Under each name: what the model was shown.", figure=False),
        text.metric_column(results.metric),
    ]
    lines = [_line(results, row, plotted) for row in results.ordered]
    if results.metric == "mae" and (floor := results.noise_floor()):
        cells = ["Best possible", number(floor, 4), ""]
        lines.append(text.Line(cells, detail="the simulation's true mean", look="quiet"))
    return text.table_html([*first, *_COLUMNS], lines, HEIGHT)


def _line(results: Results, row: Row, plotted: Collection[str] | None) -> text.Line:
    entry, place = row.entry, results.ranking.places.get(row.entry.name)
    if not row.done:
        status = f"{row.status}: see the notes below" if row.status in ("skipped", "failed") else row.status
        return text.Line([entry.title, status], entry.name, look="quiet")
    cells: list[str | text.Bar] = [
        entry.title,
        metric_value(results.metric, row.metric(results.metric)),
        _gap_bar(place),
        chance_words(place),
    ]
    cells += [*(metric_value(name, row.metric(name)) for name in ("bias", "coverage_80"))]
    cells += [duration(row.seconds), megabytes(row.peak_mb)]
    look: Literal["", "best"] = "best" if row is results.ranking.recommended else ""
    return text.Line(cells, entry.name, entry.saw, look, None if plotted is None else entry.name in plotted)


def _gap_bar(place: Place | None) -> text.Bar | str:
    if place is None or place.gap is None:
        return gap_words(place)
    low, high = place.interval or (place.gap, place.gap)
    words = gap_words(place)
    figure = words.partition(" (")[0]
    return text.Bar(figure, words, _position(0), _position(low), _position(place.gap), _position(high), place.contends)


def _position(gap: float) -> float:
    """From 0 to 1. Small gaps get most of the room, since those are the ones to judge."""
    return min(max(0.25 + math.asinh(gap / 0.05) / 5, 0), 1)

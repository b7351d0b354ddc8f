"""The forecast plot. Its series, origin and models stay in the URL."""

import streamlit as st

from tccast.evaluation.protocols import kept_origins
from tccast.report.figures import forecast_figure, series_title
from tccast.results.results import Results
from tccast.ui import shell, text

HEIGHT = 310


def models(results: Results) -> list[str]:
    """The recommended one, then those that were added by a click."""
    added = [name for name in st.query_params.get_all("add") if any(row.entry.name == name for row in results.ranked)]
    return list(dict.fromkeys([results.chosen(None).entry.name, *added])) if results.ranked else []


def toggle(results: Results, name: str) -> None:
    added = st.query_params.get_all("add")
    st.query_params["add"] = [other for other in added if other != name] if name in added else [*added, name]


def series(results: Results) -> str:
    chosen = st.session_state.get("series")
    return chosen if chosen in results.task.targets else results.task.targets[0]


def show(results: Results) -> None:
    task, dataset = results.task, results.dataset
    stamps = [dataset.grid.written(value) for value in dataset.stamps[kept_origins(task) - 1]]
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.section("Forecast")
            if len(task.targets) > 1:
                st.selectbox(
                    "Series",
                    task.targets,
                    format_func=lambda name: series_title(dataset, name),
                    key="series",
                    bind="query-params",
                    label_visibility="collapsed",
                )
        plot, origin = st.container(), len(stamps) - 1
        if len(stamps) > 1:
            origin = st.select_slider(
                "Origin: the last moment that the models had seen",
                range(len(stamps)),
                origin,
                stamps.__getitem__,
                key="origin",
                bind="query-params",
            )
        shown, name = models(results), series(results)
        with plot:
            shell.chart(
                forecast_figure(results, name, origin, shown, shell.ink()).update_layout(height=HEIGHT), "forecast"
            )
        hint = "Click a row of the table to add its model." if shown else "Forecasts appear as models finish."
        text.aside(f"{series_title(dataset, name)}, as forecast from {stamps[origin]}. {hint}")

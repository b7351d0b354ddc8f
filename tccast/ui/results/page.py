"""The page on which a run is watched and read."""

from contextlib import suppress

import streamlit as st

from tccast.core.errors import InputError
from tccast.core.status import ACTIVE
from tccast.evaluation.protocols import kept_origins
from tccast.models.catalogue import catalogue
from tccast.report.figures import forecast_figure
from tccast.report.plots.forecasts import loss_plot
from tccast.report.sentences import judge
from tccast.report.wording import describe_run, progress_words
from tccast.results.results import Results
from tccast.runs.run_job import RunJob
from tccast.ui import shell, text
from tccast.ui.results import curves_panel, details
from tccast.ui.results.table import comparison_table
from tccast.ui.watching import starter, watch
from tccast.workflows.comparing import add_models
from tccast.workflows.refining import propose_refining, refining_recipe

PANEL_HEIGHT = 450


def show() -> None:
    run = _chosen_run()
    if run is None:
        text.heading("No run yet")
        text.notice("Choose models and press Start, or try an example on the home page. The results appear here.")
        st.page_link(shell.PAGES["Models"], label="Choose models", icon=":material/arrow_forward:")
        return
    results = run.results()
    with st.container(horizontal=True, vertical_alignment="center"):
        text.heading(results.spec.title, describe_run(results))
        _actions(run, results)
    with st.container():
        if results.active:
            watch(lambda: _progress(run), _signature(results))
        else:
            _conclusion(results)
        if results.spec.example == "module":
            details.module(results)
    forecast, table, costs = st.columns([34, 43, 23], gap="medium")
    with forecast:
        _forecast(results)
    with table, st.container(key="comparison"):
        text.section("Comparison")
        comparison_table(results)
    with costs:
        curves_panel.show()
    details.show(run, results)


def _chosen_run() -> RunJob | None:
    """The URL's run, else this visitor's last, else the newest."""
    if run_id := st.query_params.get("run"):
        run = RunJob.open(run_id)
    else:
        runs = RunJob.all()
        if not runs:
            return None
        run = next((run for run in runs if run.id == st.session_state.get("run")), runs[0])
        st.query_params["run"] = run.id
    st.session_state["run"] = run.id
    return run


def _actions(run: RunJob, results: Results) -> None:
    if results.active:
        if running := results.running:
            st.button("Skip this model", on_click=run.skip, args=(running.entry.name,), help="The other models go on.")
        st.button("Cancel", on_click=run.cancel, icon=":material/stop:", help="Ends the run. Finished rows stay.")
        return
    if not all(row.done for row in results.rows):
        starter("Resume", run.start)
    with suppress(InputError):
        origins = refining_recipe(results).task.origins
        about = f"A new run of the models that are still tied, on {origins} origins."
        if st.button("Gather more evidence", icon=":material/balance:", help=about):
            with shell.explained():
                shell.go("Results", run=propose_refining(results).start().id)
    with st.popover("Add a model", icon=":material/add:"):
        present = {entry.name for entry in results.spec.entries}
        titles = {name: listing.title for name, listing in catalogue().items() if name not in present}
        added = st.multiselect(
            "Models", titles, format_func=titles.__getitem__, help="Scored on the same points.", width=320
        )
        if st.button("Add to this run", type="primary", disabled=not added):
            with shell.explained():
                add_models(run, added)
                st.rerun()
    if st.button("Repeat with changes", icon=":material/replay:", help="Opens these choices on the Models page."):
        shell.go("Models", repeat=run.id)


def _signature(results: Results) -> tuple[str, ...]:
    return (results.status, *(row.status for row in results.rows))


def _progress(run: RunJob) -> object:
    if (results := run.results()).active:
        _live(results)
    return _signature(results)


def _live(results: Results) -> None:
    running, standing = results.running, results.standing
    left, right = st.container(height=96, border=False).columns([60, 40], gap="medium", vertical_alignment="center")
    with left:
        ended = sum(row.status not in ACTIVE for row in results.rows)
        words = f"{progress_words(standing)} · {ended} of {len(results.rows)} models"
        st.progress(min(standing.fraction, 1.0), text.literal(words))
    if running and (running.losses.train or running.losses.validation):
        with right:
            figure = loss_plot(running.entry.name, dict(running.losses), height=90)
            legend = {"orientation": "v", "x": 1, "y": 1, "yanchor": "top"}
            shell.chart(figure.update_layout(legend=legend, xaxis_title=None, yaxis_nticks=3), "live_loss")


def _conclusion(results: Results) -> None:
    if results.status in ("cancelled", "interrupted"):
        text.notice(
            f"This run was {results.status}. The finished rows are below; press Resume for the rest.", "warning"
        )
    else:
        verdict = judge(results)
        text.notice(verdict.text)
        if verdict.cautions:
            text.aside(" ".join(verdict.cautions))


def _forecast(results: Results) -> None:
    task, grid = results.task, results.dataset.grid
    stamps = [grid.written(value) for value in results.dataset.stamps[kept_origins(task) - 1]]
    finished = {row.entry.name: row.entry.title for row in results.ranked}
    with st.container(key="forecast_title", horizontal=True, vertical_alignment="center"):
        text.section("Forecast")
        with st.popover("Series, origin, models", icon=":material/tune:", type="tertiary"):
            st.selectbox(
                "Series",
                task.targets,
                help="One of the scored series.",
                key=f"{results.id}.series",
                persist_state="session",
            )
            origin = len(stamps) - 1
            if len(stamps) > 1:
                origin = st.select_slider(
                    "Origin",
                    range(len(stamps)),
                    origin,
                    stamps.__getitem__,
                    key=f"{results.id}.origin",
                    help="The last step that the models had seen.",
                    persist_state="session",
                )
            st.multiselect(
                "Models",
                [row.entry.name for row in results.rows],
                format_func=lambda name: results.row(name).entry.title,
                placeholder="The leading models and the baseline",
                help="The band is that of the first one.",
                key=f"{results.id}.models",
                persist_state="session",
                width=420,
            )
    shown, series = details.selection(results)
    figure = forecast_figure(results, series, origin, shown, shell.ink())
    shell.chart(figure.update_layout(height=PANEL_HEIGHT - 20), "forecast")
    band = f" Band: {finished[shown[0]]}." if shown else " Forecasts appear as models finish."
    text.aside(f"{series}, from {stamps[origin]}.{band}")

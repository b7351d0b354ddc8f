"""The page on which a run is watched and read."""

import streamlit as st

from tccast.api.run import Run, State
from tccast.evaluation.metrics import METRICS
from tccast.evaluation.protocols import kept_origins
from tccast.models.catalogue import catalogue
from tccast.report.figures import forecast_figure
from tccast.report.plots.forecasts import loss_plot
from tccast.report.wording import duration, megabytes, metric_value, number, stamp, with_time_left
from tccast.results.rows import Row
from tccast.ui import shell, text
from tccast.ui.results import curves_panel, details
from tccast.ui.watching import starter, watch
from tccast.workflows.comparing import add_models

PANEL_HEIGHT = 450
TABLE_HEIGHT = 640  # a dozen rows; a longer table scrolls
COST_COLUMNS = (
    text.Column("Time", "Seconds to fit, calibrate the band and forecast, without imports."),
    text.Column("Memory", "The most main memory that the model added to its process."),
)


def show() -> None:
    run = _chosen_run()
    if run is None:
        text.heading("No run yet")
        text.notice("Choose models and press Start, or try an example on the home page. The results appear here.")
        st.page_link(shell.PAGES["Models"], label="Choose models", icon=":material/arrow_forward:")
        return
    state = run.state()
    with st.container(horizontal=True, vertical_alignment="center"):
        text.heading(run.title, run.description)
        _actions(run, state)
    with st.container():
        if state.active:
            watch(lambda: _progress(run), _signature(state))
        else:
            _conclusion(run, state)
        if run.spec.example == "module":
            details.module(run, state)
    forecast, table, costs = st.columns([38, 37, 25], gap="medium")
    with forecast:
        _forecast(run, state)
    with table, st.container(key="comparison"):
        text.section("Comparison")
        comparison_table(run, state)
    with costs:
        curves_panel.show()
    details.show(run, state)


def _chosen_run() -> Run | None:
    """The URL's run, else this visitor's last, else the newest."""
    if run_id := st.query_params.get("run"):
        run = Run.open(run_id)
    else:
        runs = Run.all()
        if not runs:
            return None
        run = next((run for run in runs if run.id == st.session_state.get("run")), runs[0])
        st.query_params["run"] = run.id
    st.session_state["run"] = run.id
    return run


def _actions(run: Run, state: State) -> None:
    if state.active:
        if running := [row.entry for row in state.rows if row.status == "running"]:
            st.button("Skip this model", on_click=run.skip, args=(running[0].name,), help="The other models go on.")
        st.button("Cancel", on_click=run.cancel, icon=":material/stop:", help="Ends the run. Finished rows stay.")
        return
    if not all(row.done for row in state.rows):
        starter("Resume", run.resume)
    with st.popover("Add a model", icon=":material/add:"):
        present = {entry.name for entry in run.spec.entries}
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


def _signature(state: State) -> tuple[str, ...]:
    return (state.status, *(row.status for row in state.rows))


def _progress(run: Run) -> object:
    if (state := run.state()).active:
        _live(state)
    return _signature(state)


def _live(state: State) -> None:
    running = next((row for row in state.rows if row.status == "running"), None)
    left, right = st.container(height=96, border=False).columns([60, 40], gap="medium", vertical_alignment="center")
    with left:
        if state.status == "queued":
            stage = "Waiting for earlier work to finish, so that the timings mean something"
        else:
            stage = f"Fitting {running.entry.title}" if running else "Starting"
        finished = sum(row.status not in ("queued", "running") for row in state.rows)
        words = with_time_left(f"{stage} · {finished} of {len(state.rows)} models", state.seconds_left)
        st.progress(min(state.fraction, 1.0), text.literal(words))
    if running and (running.losses.train or running.losses.validation):
        with right:
            figure = loss_plot(running.entry.name, dict(running.losses), height=90)
            legend = {"orientation": "v", "x": 1, "y": 1, "yanchor": "top"}
            shell.chart(figure.update_layout(legend=legend, xaxis_title=None, yaxis_nticks=3), "live_loss")


def _conclusion(run: Run, state: State) -> None:
    if state.status in ("cancelled", "interrupted"):
        text.notice(f"This run was {state.status}. The finished rows are below; press Resume for the rest.", "warning")
    else:
        text.notice(run.verdict().text)


def _forecast(run: Run, state: State) -> None:
    task, grid = run.task, run.dataset.grid
    stamps = [stamp(value, grid) for value in run.dataset.stamps[kept_origins(task) - 1]]
    finished = {row.entry.name: row.entry.title for row in state.ranked}
    with st.container(key="forecast_title", horizontal=True, vertical_alignment="center"):
        text.section("Forecast")
        with st.popover("Series, origin, models", icon=":material/tune:", type="tertiary"):
            st.selectbox(
                "Series",
                task.targets,
                help="One of the scored series.",
                key=f"{run.id}.series",
                persist_state="session",
            )
            origin = len(stamps) - 1
            if len(stamps) > 1:
                origin = st.select_slider(
                    "Origin",
                    range(len(stamps)),
                    origin,
                    stamps.__getitem__,
                    key=f"{run.id}.origin",
                    help="The last step that the models had seen.",
                    persist_state="session",
                )
            st.multiselect(
                "Models",
                [row.entry.name for row in state.rows],
                format_func=lambda name: state.row(name).entry.title,
                placeholder="The best three and the baseline",
                help="The band is that of the first one.",
                key=f"{run.id}.models",
                persist_state="session",
                width=420,
            )
    shown, series = details.selection(run, state)
    figure = forecast_figure(run, state, series, origin, shown, shell.ink())
    shell.chart(figure.update_layout(height=PANEL_HEIGHT - 20), "forecast")
    band = f" Band: {finished[shown[0]]}." if shown else " Forecasts appear as models finish."
    text.aside(f"{series}, from {stamps[origin]}.{band}")


def comparison_table(run: Run, state: State) -> None:
    metrics = list(dict.fromkeys([state.metric, "mae", "bias", "coverage_80"]))
    columns = [text.Column("Model", "Under each name: what the model was shown.", figure=False)]
    columns += [*map(text.metric_column, metrics[:-1]), text.Column("In band", METRICS["coverage_80"][1])]
    lines = [_line(row, metrics, best=position == 0) for position, row in enumerate(state.ordered)]
    if floor := run.noise_floor():
        cells = [number(floor, 4) if name == "mae" else "" for name in metrics]
        detail = "the simulation's true mean"
        lines.append(text.Line(["Best possible", *cells, "", ""], detail=detail, look="quiet"))
    text.table([*columns, *COST_COLUMNS], lines, TABLE_HEIGHT)


def _line(row: Row, metrics: list[str], best: bool) -> text.Line:
    entry = row.entry
    if not row.done:
        status = row.status + ": see the notes below" * (row.status in ("skipped", "failed"))
        return text.Line([entry.title, status], entry.name, look="quiet")
    cells = [entry.title, *(metric_value(name, row.metric(name)) for name in metrics)]
    cells += [duration(row.seconds), megabytes(row.peak_mb)]
    return text.Line(cells, entry.name, entry.saw, "best" if best else "")

"""The page on which a run is watched and read."""

from contextlib import suppress
from functools import partial

import streamlit as st

from tccast.core.errors import InputError
from tccast.core.status import ACTIVE
from tccast.models.catalogue import catalogue
from tccast.report.plots.forecasts import loss_plot
from tccast.report.sentences import judge
from tccast.report.wording import describe_run, progress_words
from tccast.results.results import Results
from tccast.runs.run_job import RunJob
from tccast.ui import shell, text
from tccast.ui.results import curves_panel, details, forecast_panel
from tccast.ui.results.table import clickable_table
from tccast.ui.watching import starter, watch
from tccast.workflows.comparing import add_models
from tccast.workflows.refining import propose_refining, refining_recipe


def show() -> None:
    run = _chosen_run()
    if run is None:
        text.heading("No run yet")
        text.notice("Choose models and press Start, or try an example on the home page. The results appear here.")
        shell.link("Models", "Choose models", ":material/arrow_forward:")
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
    forecast, table, costs = st.container(key="panels").columns([34, 44, 22], gap="medium")
    with forecast:
        forecast_panel.show(results)
    with table, st.container(key="comparison", gap="xsmall"):
        text.section("Comparison")
        clickable_table(results, forecast_panel.models(results), partial(forecast_panel.toggle, results))
    with costs:
        curves_panel.show()
    details.show(run, results)


def _chosen_run() -> RunJob | None:
    """The URL's run, or else the newest."""
    if run_id := st.query_params.get("run"):
        with suppress(InputError):
            return RunJob.open(run_id)
        del st.query_params["run"]
        shell.say("The run that this address named is not in the workspace. It may have been deleted.")
    if runs := RunJob.all():
        st.query_params["run"] = runs[0].id
    return next(iter(runs), None)


def _actions(run: RunJob, results: Results) -> None:
    if results.active:
        if running := results.running:
            st.button(
                "Skip this model",
                on_click=shell.action(partial(run.skip, running.entry.name)),
                help="The other models go on.",
            )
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

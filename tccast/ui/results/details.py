"""What stands under a run's three panels."""

from functools import partial

import pandas as pd
import streamlit as st

from tccast.evaluation.metrics import METRICS
from tccast.report import figures
from tccast.report.plots.errors import residual_plots
from tccast.report.plots.forecasts import loss_plot
from tccast.report.wording import duration, megabytes, metric_value
from tccast.results.analysis import residuals
from tccast.results.results import Results
from tccast.runs.run_job import RunJob
from tccast.teaching import examples
from tccast.teaching.advice import hindsight
from tccast.ui import looking, shell, text
from tccast.ui.results import export, forecast_panel, future, scorecard


@st.fragment  # changing the tab leaves the three panels alone
def show(run: RunJob, results: Results) -> None:
    sections = {"Scores and notes": _scores}
    if results.ranking.places and len(results.dataset.series) > 1:
        sections |= {"Each series": scorecard.show}
    if results.ranking.places:
        sections |= {
            "Where the error is": _errors,
            "Residuals": _residuals,
            "Cost": _costs,
            "Explanations": _explanations,
        }
    sections |= {"Training": _training}
    if results.ranked and not results.active:
        sections |= {"Forecast the future": future.show, "Export": partial(export.show, run)}
    shell.tabs(sections | {"Settings": _provenance}, "details", results)


def _errors(results: Results) -> None:
    series = forecast_panel.series(results)
    models = list(dict.fromkeys([*forecast_panel.models(results), *figures.leading_models(results)]))
    with st.container(horizontal=True, vertical_alignment="center"):
        whole = len(results.task.targets) > 1 and st.toggle("All series together", key="together", bind="query-params")
        text.aside("The leading models, those that you added to the plot, and the series chosen above it.")
    shell.charts(figures.error_figures(results, models, None if whole else series), "errors")


def _residuals(results: Results) -> None:
    titles, series = {row.entry.name: row.entry.title for row in results.ranked}, forecast_panel.series(results)
    first = list(titles).index(results.chosen(None).entry.name)
    row = results.row(st.selectbox("Residuals of", titles, first, titles.__getitem__, width=280))
    over_time, spread = residual_plots(
        residuals(results, row, series), row.entry.name, results.spec.about.unit or series
    )
    shell.charts({f"Residuals of {row.entry.title} on {series}": over_time, "Their distribution": spread}, "residuals")
    looking.model_pictures(results, row.entry.name, series)


def _costs(results: Results) -> None:
    text.aside("Large marks are efficient: no other model is both more accurate and cheaper.")
    shell.charts(figures.cost_figures(results), "costs")


def _explanations(results: Results) -> None:
    if found := figures.explanation_figures(results):
        shell.charts(found, "explanations")
    else:
        text.aside("LightGBM, Prophet, TFT and the ensemble explain themselves. Add one of them to see it here.")


def module(results: Results) -> None:
    table = examples.module_table(results)
    columns = [
        text.Column("Model", figure=False),
        text.Column(f"Our MAE, {results.task.origin_count} origins (rank)", "On the simulated store."),
        text.Column("Our MAE, last window alone", "One test window, as in the module, from the same fitted models."),
        text.Column("The module's MAE, on other data", examples.MODULE_CAVEAT),
        text.Column("Time"),
        text.Column("Memory"),
    ]
    text.table(columns, (text.Line(cells, name) for name, cells in examples.module_cells(table).items()))
    text.points([*examples.ranking_differences(table), examples.MODULE_CAVEAT])


def _scores(results: Results) -> None:
    columns = [text.Column("Model", figure=False), *map(text.metric_column, METRICS)]
    columns += [text.Column("Fit", "With the fit that calibrates the band."), text.Column("Forecast")]
    columns += [text.Column("Memory"), text.Column("Inputs", "What the model was shown.", figure=False)]
    lines = []
    for row in results.ranked:
        header = row.results[0].header
        cells = [metric_value(name, row.metric(name), row.spread(name)) for name in METRICS]
        cells += [duration(header.fit_seconds), duration(header.predict_seconds), megabytes(row.peak_mb)]
        lines.append(text.Line([row.entry.title, *cells, row.entry.saw], row.entry.name))
    text.table(columns, lines)
    if results.spec.options.repeats > 1:
        text.aside(f"± is the standard deviation over {results.spec.options.repeats} seeds.")
    text.points(filter(None, [hindsight(results), *results.remarks()]))


def _training(results: Results) -> None:
    rows = [row for row in results.rows if row.losses.train or row.losses.validation]
    if not rows:
        text.aside("Loss curves appear here for LightGBM and the networks, once they train.")
    shell.charts({row.entry.title: loss_plot(row.entry.name, dict(row.losses), 240) for row in rows}, "losses")


def _provenance(results: Results) -> None:
    spec = results.spec
    facts = [
        f"Run {results.id}, at {spec.options.effort} effort with seed {spec.options.seed}.",
        f"Data: {spec.about.title}. {spec.about.credit}",
        f"Hardware: {spec.hardware}.",
        ", ".join(f"{name} {version}" for name, version in spec.versions.items()),
    ]
    text.points(facts)
    lines = []
    for row in results.rows:
        measured = row.results[0].header.details if row.results else {}
        plain = {name: value for name, value in measured.items() if pd.api.types.is_scalar(value)}
        listed = [", ".join(f"{name} = {value}" for name, value in one.items()) for one in (row.entry.settings, plain)]
        lines.append(text.Line([row.entry.title, *listed], row.entry.name))
    text.table([text.Column(title, figure=False) for title in ("Model", "Settings", "As it ran")], lines)

"""The pictures of a fitted model on one series."""

from dataclasses import asdict
from functools import partial

import pandas as pd

from tccast.data.exploration.correlation import correlogram, lags_for
from tccast.data.exploration.stretch import FEWEST_VALUES
from tccast.models.classical.estimates import Estimates
from tccast.report.picture import Drawing, Picture, Pictures, attempt
from tccast.report.plots.structure import correlation_plot
from tccast.results.diagnostics import Diagnosis, LjungBox, diagnose
from tccast.results.results import Results

SIGNIFICANT = 0.05
WEAK_BELOW = 30  # residuals

_RESIDUALS = "A tall bar, or more than one in twenty outside the band, is a pattern that the model has missed."
_WEIGHTS = "A weight near 1 follows the latest values, and one near 0 keeps a long memory."
_TERMS = "A term near 0 adds little, and an MA term near -1 nearly undoes a difference."
_SOURCES = {
    "training": "These are {count:,} one-step errors on the training steps.",
    "origins": "These are the one-step errors from {count:,} origins of the test, so a lag is one origin.",
    "horizons": "These are errors over whole horizons, which are autocorrelated even for a perfect model, so they are "
    f"not tested. A run with {FEWEST_VALUES} origins or more gives enough one-step errors for a test.",
}


def model_pictures(results: Results, model: str | None, series: str | None) -> Pictures:
    """By default, of the recommended model on the first scored series."""
    row, series = results.chosen(model), results.task.targets[0] if series is None else series
    diagnosis = diagnose(results, row, series)
    hint = "Bars that fade slowly are to be expected here." if diagnosis.source == "horizons" else _RESIDUALS
    draw = partial(_residuals, diagnosis, results.dataset.grid.unit)
    pictures = {"residual_acf": attempt(f"Residual autocorrelation of {row.entry.title} on {series}", hint, draw)}
    if diagnosis.estimates:
        pictures["coefficients"] = _coefficients(diagnosis.estimates, results.task.fit_count > 1)
    return pictures


def _residuals(diagnosis: Diagnosis, unit: str) -> Drawing:
    table = correlogram(diagnosis.residuals.to_numpy(), lags_for(diagnosis.season), "residuals")[["acf", "bound"]]
    count = diagnosis.residuals.count()
    notes = [_SOURCES[diagnosis.source].format(count=count)]
    if test := diagnosis.test():
        table.attrs["ljung_box"] = asdict(test)
        notes.append(_outcome(test))
        if count < WEAK_BELOW:
            notes.append("So few errors can show only a strong pattern.")
    elif diagnosis.source != "horizons":
        notes.append("They are too few for a Ljung-Box test.")
    return correlation_plot(table, "acf", "origins" if diagnosis.source == "origins" else unit), table, notes


def _outcome(test: LjungBox) -> str:
    chance = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    meaning = "A pattern is left in them." if test.p_value < SIGNIFICANT else "They cannot be told from noise."
    figures = f"Q = {test.statistic:,.1f}, df = {test.degrees_of_freedom}, {chance}"
    return f"Ljung-Box up to lag {test.lags}: {figures}. {meaning}"


def _coefficients(estimates: Estimates, refitted: bool) -> Picture:
    values, notes = dict(estimates.coefficients), []
    if refitted:
        notes.append("These are from the run's first fit.")
    if estimates.aicc is None:
        notes.append("This fit has no AICc, which takes a peak of the likelihood and more values than parameters.")
    else:
        values["AICc"] = estimates.aicc
        notes.append("A lower AICc is better, but only among models of one family with the same differences.")
    table = pd.DataFrame({"value": values}).rename_axis("term")
    hint = _TERMS if estimates.form.startswith("ARIMA") else _WEIGHTS
    return Picture(f"Coefficients of {estimates.form}", hint, None, table, notes, tabular=True)

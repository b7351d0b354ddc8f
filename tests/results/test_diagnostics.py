"""A fitted model's residuals and coefficients."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

import tccast
from tccast.core.dataset import Covariate
from tccast.report.page import page
from tccast.results.diagnostics import diagnose, ljung_box
from tests.builders import dataset_of, seasonal_values

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_ljung_box_is_statsmodels():
    values = np.random.default_rng(0).normal(size=200)
    test, theirs = ljung_box(values, 14, 3), acorr_ljungbox(values, [14], model_df=3).iloc[0]
    assert (test.statistic, test.p_value) == pytest.approx((theirs["lb_stat"], theirs["lb_pvalue"]))


def test_noise_with_gaps_is_rejected_one_time_in_twenty():
    random = np.random.default_rng(0)
    samples = np.where(random.random((600, 300)) < 0.3, np.nan, random.normal(size=(600, 300)))
    assert 0.025 < np.mean([ljung_box(sample, 10).p_value < 0.05 for sample in samples]) < 0.085


def test_coefficients_residuals_and_aicc_are_statsmodels():
    values = seasonal_values(2) + np.random.default_rng(1).normal(0, 0.5, (2, 300)).cumsum(axis=1)
    settings = {"sarima": {"p": 1, "q": 0}}
    run = tccast.compare(dataset_of(values), "sarima,holt_winters", settings=settings, horizon=7)
    results = run.results()
    training = values[1, : results.task.first_origin]

    table = run.diagnostics("sarima", "s1")["coefficients"].table["value"]
    theirs = ARIMA(training, order=(1, 1, 0), seasonal_order=(0, 1, 1, 7)).fit()
    assert list(table.index) == ["AR lag 1", "seasonal MA lag 7", "error variance", "AICc"]
    np.testing.assert_allclose(table, [*theirs.params, theirs.aicc], atol=0.02)
    ours = diagnose(results, results.row("sarima"), "s1")
    np.testing.assert_allclose(ours.residuals, theirs.resid[8:], atol=0.05)
    assert ours.test().degrees_of_freedom == 14 - 2

    table = run.diagnostics("holt_winters", "s1")["coefficients"].table["value"]
    theirs = ETSModel(pd.Series(training), trend="add", seasonal="add", seasonal_periods=7).fit(disp=False)
    assert table["alpha (level)"] == pytest.approx(theirs.smoothing_level, abs=0.02)
    assert table["AICc"] == pytest.approx(theirs.aicc, abs=3)  # it counts the one redundant point of the season


def test_a_random_walk_passes_although_its_horizons_errors_are_autocorrelated():
    dataset = dataset_of(500 + np.random.default_rng(2).normal(size=1500).cumsum())
    run = tccast.compare(dataset, "naive,linear", horizon=10, origins=40)
    for model, words in {"naive": "training steps", "linear": "from 40 origins"}.items():
        picture = run.diagnostics(model)["residual_acf"]
        assert words in picture.notes[0]
        assert picture.table.attrs["ljung_box"]["p_value"] > 0.05
    few = tccast.compare(dataset, "linear", horizon=30, origins=3).diagnostics("linear")["residual_acf"]
    assert "not tested" in few.notes[0] and not few.table.attrs


def test_awkward_series_get_a_picture_or_a_reason_in_python_and_in_the_report():
    values = seasonal_values(6, 120)
    values[1], values[2], values[3, ::3], values[4, :-18], values[5, ::7] = 5, 0, np.nan, np.nan, 0
    sale = Covariate("sale", "known", (np.arange(120)[None] % 11 == 0).astype(float))
    models = ["naive", "seasonal_naive", "croston", "theta", "holt_winters", "sarima", "linear"]
    settings = {"sarima": {"regressors": True}}
    run = tccast.compare(dataset_of(values, covariates=(sale,)), models, settings=settings, horizon=7)
    for model in models:
        for series in run.results().task.targets:
            picture = run.diagnostics(model, series)["residual_acf"]
            assert picture.notes and "nan" not in " ".join(picture.notes)
    assert run.diagnostics("naive", "s0")["residual_acf"].table.attrs["ljung_box"]["p_value"] < 0.001
    assert run.diagnostics("sarima", "s1")["residual_acf"].figure is None
    with pytest.raises(tccast.InputError, match="Unknown scored series"):
        run.diagnostics("naive", "other")
    report = page(run.results())
    assert all(words in report for words in ("Ljung-Box", "AICc", "Coefficients of Theta", "A look at s0", "PACF"))

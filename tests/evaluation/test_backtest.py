from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tccast import EachOrigin, InputError, Model
from tccast.core.dataset import Covariate
from tccast.core.forecast import Forecast
from tccast.core.grid import Grid
from tccast.core.history import History, fill_gaps
from tccast.core.options import TaskOptions
from tccast.core.task import LEVELS
from tccast.evaluation import backtest as loop
from tccast.evaluation import trial
from tccast.evaluation.metrics import Errors, score
from tccast.evaluation.planning import plan
from tccast.models.features import holiday_counts
from tests.builders import dataset_of, evaluate, seasonal_values


def run(model, dataset, **options):
    task = plan(dataset, TaskOptions(**options))
    return task, loop.backtest(model, dataset, task, loop.context_for(task))


def constant_model(value):
    class Constant(Model):
        def fit(self, history, context):
            return EachOrigin(lambda seen: np.full((len(seen.targets), seen.horizon), value))

    return Constant()


def with_gaps(values, seed):
    gaps = np.random.default_rng(seed).random(values.shape) < 0.15
    gaps[:, 0] = False
    return np.where(gaps, np.nan, values)


@given(seed=st.integers(0, 999), horizon=st.integers(1, 9), step=st.integers(1, 9), season=st.integers(1, 7))
def test_metrics_equal_a_plain_loop_over_the_observed_points(seed, horizon, step, season):
    values = with_gaps(seasonal_values(3, 90, seed=seed), seed)
    task, result = run(constant_model(40.0), dataset_of(values), horizon=horizon, step=step, origins=4, season=season)
    actuals, scaled, scaled_squares = [], [], []
    for origin in task.origins:
        for series in values:
            actual = [y for y in series[origin : origin + horizon] if not np.isnan(y)]
            scale = np.nanmean([abs(series[t] - series[t - season]) for t in range(season, origin)])
            scaled += [np.mean(np.abs(np.array(actual) - 40)) / scale] if actual else []
            square = np.nanmean([(series[t] - series[t - season]) ** 2 for t in range(season, origin)])
            scaled_squares += [(y - 40) ** 2 / square for y in actual]
            actuals += actual
    y = np.array(actuals)
    scores = score(result.errors, np.ones(3)).values
    assert task.origins[-1] + horizon == 90
    assert scores["mae"] == pytest.approx(np.abs(y - 40).mean())
    assert scores["rmse"] == pytest.approx(np.sqrt(((y - 40) ** 2).mean()))
    assert scores["mase"] == pytest.approx(np.mean(scaled))
    assert scores["rmsse"] == pytest.approx(np.sqrt(np.mean(scaled_squares)))
    assert scores["bias"] == pytest.approx((40 - y).sum() / np.abs(y).sum())
    assert scores["smape"] == pytest.approx(np.mean(200 * np.abs(y - 40) / (np.abs(y) + 40)))
    assert scores["wape"] == pytest.approx(100 * np.abs(y - 40).sum() / np.abs(y).sum())


@given(seed=st.integers(0, 999), season=st.integers(1, 9), origin=st.integers(1, 50))
def test_gap_filling_never_looks_past_an_origin(seed, season, origin):
    values = with_gaps(seasonal_values(2, 50, seed=seed), seed)
    np.testing.assert_array_equal(fill_gaps(values, season)[:, :origin], fill_gaps(values[:, :origin], season))


def test_an_all_zero_series_has_null_relative_errors_with_reasons():
    _, result, _ = evaluate("naive", dataset_of(np.zeros(80)), horizon=5)
    scores = score(result.errors, np.ones(1))
    assert [scores.values[name] for name in ("mae", "mase", "smape", "wape")] == [0, None, None, None]
    assert {"mase", "smape", "wape"} <= scores.reasons.keys()


def test_a_constant_series_is_left_out_of_a_panels_mase_and_that_is_said():
    usual = seasonal_values(1, 80)
    _, result, _ = evaluate("naive", dataset_of([usual[0], np.full(80, 3.0)]), horizon=5, season=7)
    scores = score(result.errors, np.ones(2))
    assert scores.values["mase"] == pytest.approx(evaluate("naive", dataset_of(usual), horizon=5, season=7)[0]["mase"])
    assert "leaves out 1 series" in scores.reasons["mase"]


def test_the_band_metrics_equal_their_definitions():
    truth, band = np.array([[[10.0, 20.0, np.nan]]]), np.array([8.0, 9.0, 11.0, 12.0, 16.0])
    forecast = Forecast(np.full((1, 1, 3), 11.0), np.broadcast_to(band, (1, 1, 3, 5)))
    scores = score(Errors.of(forecast, truth, np.ones((2, 1, 1)), LEVELS), np.array([2.0])).values
    at_10 = 0.1 * 2 + 0.25 * 1 + 0.5 * 1 + 0.25 * 2 + 0.1 * 6
    at_20 = 0.1 * 12 + 0.25 * 11 + 0.5 * 9 + 0.75 * 8 + 0.9 * 4
    assert scores["quantile_loss"] == pytest.approx((at_10 + at_20) / 10 / 2)
    assert (scores["width_80"], scores["coverage_80"]) == (8 / 2, 0.5)


def test_scores_do_not_depend_on_the_batch_of_origins(monkeypatch):
    dataset = dataset_of(with_gaps(seasonal_values(3, 400), 0))
    whole = evaluate("seasonal_naive", dataset, horizon=9, protocol="paper")[0]
    monkeypatch.setattr(trial, "BATCH_POINTS", 200)
    assert evaluate("seasonal_naive", dataset, horizon=9, protocol="paper")[0] == pytest.approx(whole)


class Spy(Model):
    fits: ClassVar[list] = []

    @property
    def uses(self):
        return frozenset({"known"})

    def fit(self, history, context):
        self.fits.append(history)
        return EachOrigin(lambda seen: seen.filled[seen.targets, -1:].repeat(seen.horizon, axis=1))


@pytest.mark.parametrize(
    ("options", "ends"),
    [({"origins": 2}, [90, 79]), ({"origins": 2, "refit": True}, [90, 79, 95, 84]), ({"protocol": "paper"}, [70])],
)
def test_a_model_is_fitted_only_on_what_the_protocol_allows(options, ends):
    covariates = (Covariate("plan", "known", np.ones((1, 100))), Covariate("visits", "past", np.ones((1, 100))))
    Spy.fits.clear()
    run(Spy(), dataset_of(seasonal_values(2, 100), covariates=covariates), horizon=5, score=("s1",), **options)
    assert [history.steps for history in Spy.fits] == ends
    first = Spy.fits[0]
    assert (first.series, first.past, first.known[0].values.shape) == (("s1",), (), (1, first.steps + 5))


def test_a_forecast_with_nan_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        run(constant_model(np.nan), dataset_of(seasonal_values()))


@pytest.mark.parametrize("walk", [False, True])
def test_the_conformal_band_covers_80_percent_across_scales_and_steps(walk):
    random = np.random.default_rng(0)
    noise = random.normal(size=(120, 500))
    values = (noise.cumsum(axis=1) if walk else noise) * 10 ** random.uniform(0, 4, (120, 1))
    _, result, _ = evaluate("naive", dataset_of(values), horizon=10, origins=8, season=1)
    truth = values[:, -80:].reshape(120, 8, 10).swapaxes(0, 1)
    inside = (result.forecast.quantiles[..., 0] <= truth) & (truth <= result.forecast.quantiles[..., -1])
    assert inside.mean(axis=(0, 1)) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 100}, "horizon of 100 is too long for 100 steps of data. Use at most 96"),
        ({"horizon": 10, "origins": 10}, "at most 9 origins"),
        ({"horizon": 21, "protocol": "paper"}, "Use at most 20"),
        ({"lookback": 99}, "lookback of 99"),
        ({"season": 99}, "season of 99"),
        ({"score": ("s9",)}, "Unknown series 's9'"),
    ],
)
def test_an_impossible_task_is_refused_with_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        plan(dataset_of(seasonal_values(1, 100)), TaskOptions(**options))


def test_a_series_that_starts_after_the_first_origin_is_scored_for_no_model():
    values = seasonal_values(2, 100)
    values[1, :95] = np.nan
    assert plan(dataset_of(values), TaskOptions(horizon=5, origins=2)).targets == ("s0",)


def test_the_paper_protocol_leaves_out_series_that_cannot_be_z_scored():
    values = seasonal_values(3, 100)
    values[1, :75], values[2, :75] = np.nan, 4.0
    assert plan(dataset_of(values), TaskOptions(horizon=5, protocol="paper")).targets == ("s0",)


def test_a_series_too_new_for_a_scale_still_gets_a_band_in_its_own_size():
    values = seasonal_values(3, 100) * [[1], [1], [100]]
    values[2, :94] = np.nan
    quantiles = evaluate("naive", dataset_of(values), horizon=5, origins=1, season=7)[1].forecast.quantiles
    widths = (quantiles[..., -1] - quantiles[..., 0]).mean(axis=(0, 2))
    assert 30 < widths[2] / widths[0] < 300


def test_a_gap_over_the_first_validation_block_never_misaligns_refitted_bands():
    values = seasonal_values(1, 110)
    values[0, 59:75] = np.nan
    forecast = evaluate("naive", dataset_of(values), horizon=7, origins=5, refit=True)[1].forecast
    assert (len(forecast.point), forecast.quantiles) == (5, None)


@pytest.mark.parametrize(("start", "frequency"), [("2023-01-01", "MS"), ("2023-01-31", "ME")])
def test_holidays_are_counted_in_their_own_month(start, frequency):
    history = History(
        ("y",), np.ones((1, 5)), np.array([0]), Grid(start=start, frequency=frequency), 1, 1, country="FR"
    )
    assert holiday_counts(history).tolist() == [1, 0, 0, 1, 4, 0]

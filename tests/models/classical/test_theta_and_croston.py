import numpy as np
import pytest
from scipy.optimize import minimize
from statsmodels.tsa.forecasting.theta import ThetaModel

from tccast.models.classical.croston import Croston
from tccast.models.classical.theta import Theta, best_start, best_weights
from tests.builders import dataset_of, seasonal_values
from tests.models.classical.fitting import fit_and_predict


@pytest.mark.parametrize(("season", "shift"), [(12, 50), (7, -45), (1, 0)])
def test_theta_agrees_with_statsmodels(season, shift):
    walk = np.random.default_rng(0).normal(0.1, 0.7, 150).cumsum()
    values = seasonal_values(1, 150, season)[0] + walk + shift - 10
    _, forecast, _ = fit_and_predict(Theta(), dataset_of(values), [150], horizon=15, season=season)
    expected = ThetaModel(values, period=season, deseasonalize=season > 1).fit().forecast(15)
    # Not exactly: statsmodels fixes the first level, and chooses the weight without the drift.
    assert forecast.point[0, 0] == pytest.approx(expected.to_numpy(), abs=0.1)


def plain_error(values, weight, level):
    total = 0.0
    for value in values[~np.isnan(values)]:
        total += (value - level) ** 2
        level += weight * (value - level)
    return total


def test_each_series_gets_the_weight_and_first_level_that_a_plain_loop_finds_best():
    random = np.random.default_rng(0)
    values = 20 + random.normal(size=(4, 60)) + random.normal(size=(4, 60)).cumsum(axis=1) * [[0], [0.3], [1], [9]]
    values[1, :7] = values[2, 20:25] = np.nan
    weights = best_weights(values)
    for row, weight, start, error in zip(values, weights, *best_start(values, weights), strict=True):
        assert plain_error(row, weight[0], start[0]) == pytest.approx(error[0])
        best = minimize(lambda x, row=row: plain_error(row, *x), [0.3, 20], bounds=[(1e-4, 1), (None, None)])
        assert error[0] < 1.001 * best.fun


def test_theta_takes_up_a_season_that_only_the_newer_values_prove():
    truth = seasonal_values(1, 84, season=12, noise=0)
    _, forecast, _ = fit_and_predict(Theta(short_seasons=False), dataset_of(truth), [20, 72], horizon=12, season=12)
    assert np.abs(forecast.point[0, 0] - truth[0, 20:32]).mean() > 3
    assert forecast.point[1, 0] == pytest.approx(truth[0, 72:], abs=1)


@pytest.mark.parametrize("shift", [0, -45], ids=["positive", "signed"])
@pytest.mark.parametrize(("season", "steps"), [(12, 15), (12, 30), (52, 65), (168, 400)])
def test_theta_finds_a_season_in_too_few_cycles_for_the_usual_test(season, steps, shift):
    truth = seasonal_values(1, steps + season, season, noise=0.3) + 3 * np.arange(steps + season) / season + shift
    (_, found, context), (_, plain, plain_context) = (
        fit_and_predict(Theta(short_seasons=on), dataset_of(truth), [steps], season, season) for on in (True, False)
    )
    assert np.abs(found.point[0] - truth[:, steps:]).mean() < 1.5 < 5 < np.abs(plain.point[0] - truth[:, steps:]).mean()
    assert not context.notes and "no season in 1 of 1" in plain_context.notes[0]


def test_theta_seldom_takes_a_few_cycles_of_noise_for_a_season():
    noise = np.random.default_rng(0).normal(100, 5, (100, 36))
    _, forecast, _ = fit_and_predict(Theta(), dataset_of(noise), [36], horizon=12, season=12)
    assert (np.abs(np.diff(forecast.point[0], 2)).max(axis=1) > 1e-6).mean() < 0.25


def test_theta_keeps_the_season_in_step_across_gaps():
    truth = seasonal_values(1, 200, noise=0)[0]
    values = np.where(np.isin(np.arange(200), [0, 1, 2, 50, 51, 99, 168, 169]), np.nan, truth)
    _, forecast, _ = fit_and_predict(Theta(), dataset_of(values), [150, 170], horizon=14)
    assert forecast.point[1, 0] == pytest.approx(truth[170:184], abs=0.2)


@pytest.mark.parametrize(
    ("variant", "expected"),
    # Sizes 4, 2, 6 smooth to 4.5; intervals 2, 3, 1 to 1.75; the chance of demand to 0.390625.
    [("classic", 4.5 / 1.75), ("sba", 0.75 * 4.5 / 1.75), ("tsb", 4.5 * 0.390625)],
)
def test_croston_matches_a_worked_example_in_which_a_gap_is_not_a_zero(variant, expected):
    dataset = dataset_of([np.nan, 0, 4, 0, np.nan, 0, 2, 6, 0])
    _, forecast, _ = fit_and_predict(Croston(variant=variant, smoothing=0.5), dataset, [2, 9], horizon=2, season=1)
    assert forecast.point[:, 0] == pytest.approx(np.array([[0, 0], [expected, expected]]))

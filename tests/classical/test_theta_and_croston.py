import numpy as np
import pytest
from statsmodels.tsa.forecasting.theta import ThetaModel

from tccast.models.croston import Croston
from tccast.models.theta import Theta
from tests.builders import dataset_of, seasonal_values
from tests.classical.fitting import fit_and_predict


@pytest.mark.parametrize(("season", "shift"), [(12, 50), (7, -45), (1, 0)])
def test_theta_agrees_with_statsmodels(season, shift):
    walk = np.random.default_rng(0).normal(0.1, 0.7, 150).cumsum()
    values = seasonal_values(1, 150, season)[0] + walk + shift - 10
    _, forecast, _ = fit_and_predict(Theta(), dataset_of(values), [150], horizon=15, season=season)
    expected = ThetaModel(values, period=season, deseasonalize=season > 1).fit().forecast(15)
    assert forecast.point[0, 0] == pytest.approx(expected.to_numpy(), abs=0.01)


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

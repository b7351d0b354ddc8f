from statistics import NormalDist

import numpy as np
import pytest

import tccast
from tccast.core.forecast import Forecast
from tccast.core.history import outcomes
from tccast.core.model import Forecaster, Model
from tccast.core.options import TaskOptions
from tccast.evaluation.backtest import backtest, context_for
from tccast.evaluation.planning import plan
from tests.builders import dataset_of


class Sure(Model):
    """Forecasts 100, with a normal band of the given deviation."""

    deviation: float = 1.0

    def fit(self, history, context):
        band = [NormalDist(100, self.deviation).inv_cdf(level) for level in context.levels]

        class Fixed(Forecaster):
            def predict(self, history, origins):
                point = np.full((len(origins), len(history.targets), history.horizon), 100.0)
                return Forecast(point, np.zeros((*point.shape, 1)) + band)

        return Fixed()


def bands(model, values, **options):
    """The quantiles, and whether each value fell below and above the 80% band."""
    dataset = dataset_of(values)
    task = plan(dataset, TaskOptions(horizon=7, season=1, outliers="keep", **options))
    quantiles = backtest(model, dataset, task, context_for(task)).forecast.quantiles
    actual = outcomes(dataset.values, task.origins, 7)
    return quantiles, actual < quantiles[..., 0], actual > quantiles[..., -1]


@pytest.mark.parametrize("deviation", [0.3, 1, 4])
@pytest.mark.parametrize(("series", "origins"), [(1, 50), (400, 1)])
def test_a_models_own_band_comes_to_hold_80_percent(deviation, series, origins):
    values = np.random.default_rng(0).normal(100, 1, (series, 700))
    _, below, above = bands(Sure(deviation=deviation), values, origins=origins)
    assert (below | above).mean() == pytest.approx(0.2, abs=0.07)


def test_skewed_errors_stretch_one_side_more():
    values = 100 + np.random.default_rng(0).exponential(2, (5, 700)) - 2 * np.log(2)
    last = bands(Sure(), values, origins=50)[0][-1, 0, 0]
    assert last[-1] - 100 > 1.5 * (100 - last[0])


def test_the_band_widens_after_the_noise_does_and_not_before():
    calm = np.random.default_rng(0).normal(100, 1, (3, 700))
    rough = np.where(np.arange(700) >= 490, 100 + 4 * (calm - 100), calm)
    before, (after, below, above) = bands(Sure(), calm, origins=50)[0], bands(Sure(), rough, origins=50)
    np.testing.assert_array_equal(before[:21], after[:21])  # origin 20 is step 490
    assert (below | above)[-15:].mean() == pytest.approx(0.2, abs=0.07)


def test_a_forecast_starts_from_what_the_backtest_learnt():
    class Narrow(Forecaster):
        def predict(self, history, origins):
            point = np.full((len(origins), 1, history.horizon), 100.0)
            return Forecast(point, np.add.outer(point, [-0.3, -0.2, 0, 0.2, 0.3]))

    class Fixed(Model):
        def objection(self, history, context):
            return "No rehearsal." if history.steps <= context.validation_start else None

        def fit(self, history, context):
            return Narrow()

    run = tccast.compare(dataset_of(np.random.default_rng(0).normal(100, 1, 700)), [Fixed], horizon=7, season=1)
    first = run.forecast("Fixed").iloc[0]
    assert first["q0.9"] - first["q0.1"] == pytest.approx(2.56, rel=0.25)

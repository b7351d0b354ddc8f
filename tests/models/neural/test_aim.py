"""A network forecasts the median or the mean, whichever the run's metric rewards."""

from dataclasses import replace

import numpy as np
import pytest

from tccast.core.history import outcomes
from tccast.models.catalogue import BUILT_IN
from tests.models.neural.preparing import fit

NAMES = ["lstm", "temporal_transformer", "tft", "patchtst", "tcct_3"]
BRIEF = {"steps": 80}


def demand(steps=6000):
    """One intermittent series and one skewed one. Their medians are 0 and 61% of their means."""
    random = np.random.default_rng(0)
    return np.stack([(random.random(steps) < 0.2) * random.gamma(2, 3, steps), random.lognormal(0, 1, steps)])


def later(name, settings, aim):
    """Forecasts of 3,000 steps that the network has not learnt, and their totals as shares of the true ones."""
    values = demand()
    rehearsal, history = fit(name, values[:, :3000], BRIEF | settings, block=300, aim=aim)
    origins = np.arange(3000, 5993, 7)
    forecast = rehearsal.extend(history).predict(replace(history, values=values), origins)
    return forecast, forecast.point.clip(0).sum(axis=(0, 2)) / outcomes(values, origins, 7).sum(axis=(0, 2))


@pytest.mark.parametrize("name", NAMES)
def test_aiming_at_the_mean_gets_the_totals_of_intermittent_and_skewed_demand(name):
    assert later(name, {}, "mean")[1] == pytest.approx([1, 1], abs=0.06)


@pytest.mark.parametrize("settings, aim", [({}, "median"), ({"loss": "mae"}, "mean")])
def test_the_median_is_forecast_when_it_is_the_aim_or_the_chosen_loss(settings, aim):
    assert later("lstm", settings, aim)[1] == pytest.approx([0, 0.61], abs=0.2)


def test_a_chosen_squared_loss_wins_over_the_aim():
    assert later("lstm", {"loss": "mse"}, "median")[1] == pytest.approx([1, 1], abs=0.3)


def test_the_tft_keeps_its_quantiles_beside_the_mean():
    forecast, _ = later("tft", {}, "mean")
    forecast.check(forecast.point.shape, levels=5)
    assert forecast.quantiles[..., 2].mean(axis=(0, 2)) == pytest.approx([0, 1], abs=0.35)


@pytest.mark.parametrize("listing", [row for row in BUILT_IN if row.is_network], ids=lambda row: row.name)
def test_the_paper_effort_keeps_its_recipe_whatever_the_aim(listing):
    model = listing.configure("paper")
    assert model.objective("mean") == model.objective("median")
    assert not model.debiases("mean")

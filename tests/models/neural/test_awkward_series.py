"""Huge levels, new products, closed days and new categories."""

from dataclasses import replace

import numpy as np
import pytest

from tccast.core.dataset import Covariate
from tests.builders import seasonal_values
from tests.models.neural.preparing import fit, next_steps

NAMES = ["lstm", "temporal_transformer", "tft", "patchtst", "tcct_3"]
BRIEF = {"steps": 100}
WEEK = np.array([1, 1, 1.05, 1.1, 1.2, 1.3, 0.55])


def weekly(levels, steps=407):
    """(with 3% of noise, without it)."""
    truth = np.array(levels)[:, None] * WEEK[np.arange(steps) % 7]
    return truth * np.random.default_rng(0).normal(1, 0.03, truth.shape), truth


@pytest.mark.parametrize("normalise", [True, False])
@pytest.mark.parametrize("aim", ["median", "mean"])
def test_a_level_of_1e12_changes_nothing_but_the_level(normalise, aim):
    values, settings = 2 * seasonal_values(1), {"steps": 60, "normalise": normalise, "precision": "float32"}
    fits = (fit("lstm", values + level, settings, aim=aim) for level in (0, 1e12))
    low, high = (next_steps(rehearsal.extend(history), history) for rehearsal, history in fits)
    assert high - 1e12 == pytest.approx(low, abs=1.5)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("aim", ["median", "mean"])
def test_new_products_are_forecast_near_their_values_and_with_their_week(name, aim):
    values, truth = weekly([100, 300, 30])
    values[1, :380], values[2, :397] = np.nan, np.nan
    rehearsal, history = fit(name, values[:, :400], BRIEF, lookback=56, aim=aim)
    point = next_steps(rehearsal.extend(history), history)
    assert point[1] == pytest.approx(truth[1, 400:], rel=0.15)
    assert point[2] == pytest.approx(np.full(7, 30), abs=25)
    assert point[2].mean() == pytest.approx(30, rel=0.15)


def test_a_new_products_lookback_is_made_from_its_past_alone():
    values, _ = weekly([100, 30])
    values[1, :397] = np.nan
    forecaster, history = fit("lstm", values[:, :399], {"steps": 5})
    together = forecaster.predict(replace(history, values=values), np.array([399, 407])).point[0]
    assert together == pytest.approx(next_steps(forecaster, history), rel=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_days_that_are_always_closed_do_not_spoil_the_open_ones(name):
    values, truth = weekly([100])
    values[:, 3::7] = truth[:, 3::7] = np.nan
    rehearsal, history = fit(name, values[:, :400], BRIEF, aim="mean")
    assert np.nanmean(np.abs(next_steps(rehearsal.extend(history), history) / truth[:, 400:] - 1)) < 0.04


def test_nights_that_are_always_closed_do_not_spoil_the_days():
    hours = np.arange(24 * 41) % 24
    truth = np.where((hours >= 8) & (hours < 18), 100 - 2.0 * (hours - 12) ** 2, np.nan)
    values = truth + np.random.default_rng(0).normal(0, 2, len(truth))
    rehearsal, history = fit("lstm", values[:-24], horizon=24, lookback=48, season=24, block=120)
    assert np.nanmean(np.abs(next_steps(rehearsal.extend(history), history) - truth[-24:])) < 2


@pytest.mark.parametrize("name, settings", [("lstm", {"covariates": True}), ("tft", {})])
@pytest.mark.parametrize("categories", [("fair", "none", "strike"), ()], ids=["category", "flag"])
def test_a_category_or_a_flag_that_training_never_saw_counts_as_an_ordinary_day(name, settings, categories):
    usual = np.ones((1, 207))
    if categories:
        usual[:, ::10] = 0
    event = Covariate("event", "known", usual, categories)
    forecaster, history = fit(name, seasonal_values(1, 200), {"steps": 5, **settings}, inputs={"known": (event,)})
    novel = replace(event, values=np.where(np.arange(207) == 203, 2, usual))
    assert np.array_equal(next_steps(forecaster, replace(history, known=(novel,))), next_steps(forecaster, history))

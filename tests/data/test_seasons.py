import numpy as np
import pytest

import tccast
from tccast.core.options import TaskOptions
from tccast.data.seasonality import find_seasons
from tccast.evaluation.planning import plan
from tests.builders import dataset_of, evaluate, seasonal_values


def noise(seed, steps=400):
    return np.random.default_rng(seed).normal(size=(1, steps))


def seasons(values, frequency="D", horizon=12):
    dataset = dataset_of(values, frequency)
    return find_seasons(dataset.values, dataset.grid, horizon)


def traffic(weeks, weekend=0.4):
    hours = np.arange(168 * weeks)
    return (30 + 20 * np.sin(2 * np.pi * hours / 24)) * np.where(hours % 168 < 120, 1, weekend) + noise(0, len(hours))


def weekly_sales(weeks):
    return (1000 + 20 * np.random.default_rng(0).normal(size=(4, weeks))) * np.where(
        np.arange(weeks) % 52 == 46, 1.7, 1
    )


@pytest.mark.parametrize("season", [2, 4, 7, 12, 24, 52])
def test_numbered_steps_get_their_season_from_the_data(season):
    assert seasons(seasonal_values(steps=500, season=season, noise=2) + 0.05 * np.arange(500), None).best == season


@pytest.mark.parametrize("seed", range(10))
def test_noise_and_random_walks_keep_the_usual_season(seed):
    for values in (noise(seed, 800), noise(seed, 800).cumsum(axis=1), np.zeros(400), np.full(400, np.nan)):
        assert [seasons(values, frequency).best for frequency in (None, "D", "h")] == [1, 7, 24]


def test_a_clear_other_cycle_overrules_the_calendar_but_only_from_training_steps():
    assert seasons(seasonal_values(season=10)).best == 10
    values = np.hstack([noise(0, 100), 50 * seasonal_values(1, 900, season=10)])
    assert plan(dataset_of(values), TaskOptions(horizon=100, origins=9)).season == 7


def test_hours_get_the_week_only_if_weekends_differ():
    differing, alike = seasons(traffic(6), "h", 48), seasons(traffic(6, weekend=1), "h", 48)
    assert (differing.best, differing.shown) == (168, (24, 168))
    assert (alike.best, alike.shown) == (24, (24,))


def test_a_year_that_shows_is_kept_beside_a_better_week():
    days = np.arange(1100)
    found = seasons(seasonal_values(3, 1100, noise=3) + 4 * np.sin(2 * np.pi * days / 365), horizon=7)
    assert (found.best, found.shown) == (7, (7, 364))


@pytest.mark.parametrize(
    ("frequency", "steps", "season"), [("W", 143, 52), ("W", 70, 52), ("MS", 18, 12), ("SMS", 99, 24)]
)
def test_one_past_cycle_is_enough_and_the_origins_leave_it(frequency, steps, season):
    task = plan(dataset_of(seasonal_values(2, steps, season), frequency), TaskOptions())
    assert task.season == season < task.first_origin


@pytest.mark.parametrize("model", ["seasonal_naive", "linear", "theta"])
def test_christmas_is_forecast_from_under_three_years_of_weeks(model):
    result = evaluate(model, dataset_of(weekly_sales(156), "W"), horizon=13, origins=1)[1]
    assert result.forecast.point[0, :, 150 - 143] == pytest.approx(1700, rel=0.1)


def test_plain_naive_is_never_called_seasonal():
    run = tccast.compare(dataset_of(100 + noise(0, 60).cumsum(), "YS"), ["linear"])
    assert run.results().task.season == 1
    assert "seasonal" not in " ".join([run.verdict().text, *run.table()["title"]]).lower()

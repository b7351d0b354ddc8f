import numpy as np
import pandas as pd
import pytest

from tccast.core.dataset import Covariate
from tccast.data.findings import autocorrelation, findings, gaps, seasonal_profiles
from tccast.data.seasonality import propose_season
from tests.builders import dataset_of, seasonal_values


def noise(seed, steps=400):
    return np.random.default_rng(seed).normal(size=(1, steps))


@pytest.mark.parametrize("season", [2, 4, 7, 12, 24, 52])
def test_numbered_steps_get_their_season_from_the_data(season):
    values = seasonal_values(steps=600, season=season, noise=2) + 0.05 * np.arange(600)
    assert propose_season(dataset_of(values, None), 500) == season


@pytest.mark.parametrize("seed", range(10))
def test_noise_and_random_walks_keep_the_usual_season(seed):
    for values in (noise(seed), noise(seed).cumsum(axis=1), np.zeros(400), np.full(400, np.nan)):
        assert [propose_season(dataset_of(values, frequency), 300) for frequency in (None, "D")] == [1, 7]


def test_a_clear_other_cycle_overrules_the_calendar_but_only_from_training_steps():
    assert propose_season(dataset_of(seasonal_values(season=10)), 200) == 10
    values = np.hstack([noise(0, 100), 50 * seasonal_values(1, 900, season=10)])
    assert propose_season(dataset_of(values), 100) == 7


def test_gaps_profiles_and_autocorrelation_agree_with_the_obvious_sums():
    dataset = dataset_of([np.nan, 1, np.nan, np.nan, 2, 3, np.nan])
    assert gaps(dataset).to_numpy().tolist() == [[pd.Timestamp("2020-01-03"), pd.Timestamp("2020-01-04"), 2]]
    weekly = dataset_of(np.arange(70) % 7)
    assert seasonal_profiles(weekly)["Day of the week"].loc["Thu", "mean"] == 1
    centred = weekly.values[0] - 3
    assert autocorrelation(weekly)[3] == pytest.approx(centred[3:] @ centred[:-3] / (centred @ centred))


def test_a_known_covariate_that_gives_the_target_away_is_pointed_out():
    target = 50 + noise(0) + np.arange(400)
    columns = {"log": np.log(target), "trend": np.arange(400.0)[None], "other": noise(1)}

    def flagged(name, role="known"):
        return findings(dataset_of(target, covariates=(Covariate(name, role, columns[name]),)))

    assert flagged("log")[0].startswith("'log', declared known in advance, gives 's0' away")
    assert flagged("log", "past") == flagged("trend") == flagged("other") == []

import numpy as np
import pandas as pd
import pytest

from tccast.core.dataset import Covariate
from tccast.data.findings import autocorrelation, findings, gaps, seasonal_profiles
from tests.builders import dataset_of


def noise(seed, steps=400):
    return np.random.default_rng(seed).normal(size=(1, steps))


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

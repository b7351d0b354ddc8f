import numpy as np

from tccast.core.dataset import Covariate
from tccast.data.findings import findings
from tests.builders import dataset_of


def noise(seed, steps=400):
    return np.random.default_rng(seed).normal(size=(1, steps))


def test_a_known_covariate_that_gives_the_target_away_is_pointed_out():
    target = 50 + noise(0) + np.arange(400)
    columns = {"log": np.log(target), "trend": np.arange(400.0)[None], "other": noise(1)}

    def flagged(name, role="known"):
        return findings(dataset_of(target, covariates=(Covariate(name, role, columns[name]),)))

    assert flagged("log")[0].startswith("'log', declared known in advance, gives 's0' away")
    assert flagged("log", "past") == flagged("trend") == flagged("other") == []

import numpy as np

from tccast.core.options import TaskOptions
from tccast.results.recipe import Recipe
from tccast.workflows.sweep import Sweep
from tests.builders import dataset_of


def test_the_sweep_finds_the_lookback_that_holds_the_cycle_without_the_scored_steps():
    random = np.random.default_rng(0)
    values = np.tile(random.normal(size=(8, 40)), 20) + random.normal(0, 0.05, (8, 800))
    sweeps = []
    for scored in (values[:, -20:], np.zeros((8, 20))):
        dataset = dataset_of(np.hstack([values[:, :-20], scored]), None)
        recipe = Recipe(models=["linear"], task=TaskOptions(horizon=5, origins=4, season=1))
        sweeps.append(Sweep(recipe, dataset, (10, 20, 45)))
    first, second = ([one.spec.dataset for one in sweep.suite.proposals.values()] for sweep in sweeps)
    assert first == second
    assert sweeps[0].best(sweeps[0].suite.finish().results()) == 45

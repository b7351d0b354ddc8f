from itertools import pairwise

import numpy as np
import pytest
from scipy import stats
from statsmodels.tsa.stattools import diebold_mariano_test

import tccast
from tccast.core.task import Task
from tccast.lab.claims import welch_interval
from tccast.results import significance
from tests.builders import dataset_of, seasonal_values

TRIALS = 600
# The stated level, plus two standard errors of a rate estimated from this many trials.
MOST_FALSE = significance.LEVEL + 2 * np.sqrt(significance.LEVEL / TRIALS)


def groups_for(origins, horizon, step):
    sizes = {"lookback": 1, "season": 1, "validation_start": 1, "first_origin": 2}
    task = Task(targets=("y",), horizon=horizon, origin_count=origins, step=step, **sizes)
    return significance.blocks(task, np.ones(origins, bool))


def simulated_losses(random, spreads, origins, horizon, step, series=5):
    """Every model misses by a shock that they share plus its own, and all series err together."""
    shape = (len(spreads), 1, (origins - 1) * step + horizon)
    own = np.reshape(spreads, (-1, 1, 1)) * (
        random.normal(size=shape) + random.normal(size=(shape[0], series, shape[2]))
    )
    by_step = np.abs(random.standard_t(4, shape[2]) + own).mean(axis=1)
    return by_step[:, step * np.arange(origins)[:, None] + np.arange(horizon)].mean(axis=-1)


@pytest.mark.parametrize("models", [2, 8])
@pytest.mark.parametrize(("origins", "horizon", "step"), [(4, 12, 12), (6, 28, 28), (40, 12, 4), (400, 24, 1)])
def test_equally_good_models_are_told_apart_no_more_often_than_the_level(models, origins, horizon, step):
    random, groups = np.random.default_rng(0), groups_for(origins, horizon, step)
    rankings = [
        significance.rank(simulated_losses(random, [1] * models, origins, horizon, step), 0, groups)
        for _ in range(TRIALS)
    ]
    assert np.mean([ranking.interval[0] > 0 for ranking in rankings]) <= MOST_FALSE
    # Two families of tests, each at the level; with two models there is only one.
    assert np.mean([len(ranking.tied) < models - 1 for ranking in rankings]) <= MOST_FALSE + 0.05 * (models > 2)


def test_a_clearly_better_model_is_found_and_its_equal_stays_tied():
    losses = simulated_losses(np.random.default_rng(0), [3, 1, 1, 3], 12, 28, 28)
    ranking = significance.rank(losses, 0, groups_for(12, 28, 28))
    assert {ranking.best, *ranking.tied} == {1, 2}
    assert 0 < ranking.interval[0] < ranking.gain < ranking.interval[1]


def test_the_interval_is_that_of_statsmodels_corrected_diebold_mariano_test():
    losses = simulated_losses(np.random.default_rng(1), [1.3, 1], 9, 5, 5)
    ranking = significance.rank(losses, 0, groups_for(9, 5, 5))
    statistic = diebold_mariano_test(np.zeros(9), *losses, lags=0, criterion="mae", harvey_adj=True).statistic
    assert (ranking.gain - ranking.interval[0]) / ranking.gain == pytest.approx(stats.t.ppf(0.975, 8) / statistic)


def test_blocks_of_overlapping_origins_share_no_forecast_step():
    groups = groups_for(200, 10, 3)
    assert len(groups) == significance.MOST_BLOCKS
    assert all(3 * earlier[-1] + 10 <= 3 * later[0] for earlier, later in pairwise(groups))


def test_the_welch_interval_is_scipys():
    first, second = np.random.default_rng(0).normal(size=(2, 5)) * [[1], [3]]
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert welch_interval(first, second) == pytest.approx(tuple(expected))


def test_the_verdict_names_the_best_its_gain_and_the_ties():
    run = tccast.compare(dataset_of(seasonal_values(4, 500)), "naive,linear,linear@again", horizon=7, origins=15)
    verdict = run.verdict()
    assert {row.entry.name for row in (verdict.best, *verdict.tied)} == {"linear", "linear@again"}
    assert "below seasonal naive (95% interval" in verdict.text
    assert "cannot tell it apart from Linear" in verdict.text
    assert "cheapest" in verdict.text


def test_the_verdict_says_when_nothing_beats_the_baseline_and_when_origins_are_too_few():
    text = tccast.compare(dataset_of(seasonal_values()), "naive", horizon=7, origins=2).verdict().text
    assert text.startswith("No model beats seasonal naive")
    assert "2 origins are too few" in text

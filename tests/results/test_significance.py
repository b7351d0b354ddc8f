import numpy as np
import pytest
from scipy import stats

from tccast.results import significance
from tccast.results.significance import Gaps, weigh

TRIALS = 200


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr(significance, "DRAWS", 1_000)


def simulated(random, spreads, origins, horizon, step, series=1, together=0.5):
    """Losses [models, origins, series] with heavy tails. Models share a shock, and series share part of every miss."""

    def misses(models):
        common, own = (random.standard_t(4, (models, rows, (origins - 1) * step + horizon)) for rows in (1, series))
        return np.sqrt(together) * common + np.sqrt(1 - together) * own

    sizes, starts = random.lognormal(0, 0.5, (series, 1)), step * np.arange(origins)
    by_step = sizes * np.abs(misses(1) + np.reshape(spreads, (-1, 1, 1)) * misses(len(spreads)))
    return by_step[..., starts[:, None] + np.arange(horizon)].sum(axis=-1).swapaxes(1, 2), starts


def contenders(losses, starts, horizon):
    order = np.argsort(losses.sum(axis=(1, 2)))
    return weigh(list(losses[order]), starts, horizon).contends[np.argsort(order)]


@pytest.mark.parametrize("models", [2, 7])
@pytest.mark.parametrize(("series", "together"), [(1, 1), (12, 0.2), (12, 0.9)])
@pytest.mark.parametrize(("origins", "horizon", "step"), [(3, 28, 28), (12, 7, 7), (25, 12, 1), (46, 28, 8)])
def test_the_truly_best_model_stays_in_the_set_nine_times_in_ten(models, series, together, origins, horizon, step):
    """The hardest case: all are equal, so each is truly the best. Rivals that are worse only make it easier."""
    random = np.random.default_rng(0)
    kept = [
        contenders(*simulated(random, [1] * models, origins, horizon, step, series, together), horizon).mean()
        for _ in range(TRIALS)
    ]
    assert np.mean(kept) >= 0.9 - 2 * np.std(kept) / np.sqrt(TRIALS)


def test_a_model_with_a_fifth_more_error_is_mostly_ruled_out_and_its_equal_is_not():
    random = np.random.default_rng(0)
    kept = np.mean([contenders(*simulated(random, [1, 1, 1.4], 46, 28, 8), 28) for _ in range(50)], axis=0)
    assert min(kept[:2]) > 0.8 and kept[2] < 0.15


@pytest.mark.parametrize(("together", "ruled_out"), [(0, True), (1, False)])
def test_series_are_evidence_only_as_far_as_they_do_not_err_together(together, ruled_out):
    random = np.random.default_rng(0)
    kept = np.mean([contenders(*simulated(random, [1, 1.2], 4, 7, 7, 300, together), 7)[1] for _ in range(40)])
    assert kept < 0.1 if ruled_out else kept > 0.6


def test_one_origin_decides_for_many_series_and_nothing_for_one():
    random = np.random.default_rng(0)
    assert contenders(*simulated(random, [1, 1.2], 1, 8, 8, 1_000, 0), 8).tolist() == [True, False]
    losses, starts = simulated(random, [1, 3], 1, 8, 8)
    assert weigh(list(losses), starts, 8) is None


def test_the_interval_holds_the_true_gap_four_times_in_five():
    random, held = np.random.default_rng(0), []
    for _ in range(TRIALS):
        losses, starts = simulated(random, [1, 1], 46, 28, 8)
        gaps = Gaps.of(list(losses), starts, 28)
        held.append(abs(gaps.sizes[1]) <= gaps.margins(0.8)[1])
    assert np.mean(held) == pytest.approx(0.8, abs=0.07)


def test_without_overlap_the_standard_error_is_that_of_a_paired_t():
    losses, starts = simulated(np.random.default_rng(1), [1, 1.3], 9, 5, 5)
    first, second = losses[..., 0] / losses.mean(axis=(1, 2))[:, None]
    assert Gaps.of(list(losses), starts, 5).spreads[0, 1] == pytest.approx(stats.sem(first - second))


def test_equal_models_split_the_chance_and_a_perfect_one_takes_it_all():
    (loss,), starts = simulated(np.random.default_rng(0), [1], 12, 7, 7)
    equal, perfect = weigh([loss, loss], starts, 7), weigh([0 * loss, loss], starts, 7)
    assert (equal.chances.tolist(), equal.contends.tolist()) == ([0.5, 0.5], [True, True])
    assert (perfect.chances.tolist(), perfect.contends.tolist()) == ([1, 0], [True, False])

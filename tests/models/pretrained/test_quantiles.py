import numpy as np
import pytest
from scipy import stats

from tccast.models.pretrained.quantiles import expected_values, interpolated

DECILES = np.arange(1, 10) / 10
SIGNED, POSITIVE = np.array([-1.0, 1.0]), np.array([1.0, np.nan, 2.0])


def mean_of(quantiles, past):
    return expected_values(np.array([quantiles], dtype=float), DECILES, past).item()


def test_a_level_of_the_model_is_kept_and_one_between_is_interpolated():
    assert interpolated(np.arange(9.0) ** 2, DECILES, [0.1, 0.25, 0.9]) == pytest.approx([0, 2.5, 64])


@pytest.mark.parametrize("shape", [stats.norm(5, 1), stats.expon(), stats.gamma(0.5), stats.lognorm(0.7)])
def test_the_mean_from_deciles_takes_in_the_tails(shape):
    assert mean_of(shape.ppf(DECILES), POSITIVE) == pytest.approx(shape.mean(), rel=0.04)


def test_outcomes_are_clipped_at_zero_only_where_the_past_has_no_negative_value():
    assert mean_of(stats.norm.ppf(DECILES), SIGNED) == pytest.approx(0, abs=1e-9)
    assert mean_of(stats.norm.ppf(DECILES), POSITIVE) == pytest.approx(stats.norm.pdf(0), rel=0.05)


def test_demand_that_is_too_rare_for_the_deciles_counts_until_it_ends():
    rare = np.tile([0.0] * 19 + [4.0], 10)
    assert mean_of([0] * 9, rare) == pytest.approx(0.2)
    assert mean_of([0] * 9, np.append(rare, np.zeros(100))) == 0


def test_a_sure_zero_in_common_demand_stays_zero():
    assert mean_of([0] * 9, np.tile([5.0] * 6 + [0.0], 30)) == 0

import numpy as np
import pytest

import tccast
from tccast.core.options import TaskOptions
from tccast.evaluation.planning import plan
from tests.builders import dataset_of, evaluate, seasonal_values


def sparse(series=4, steps=600):
    random = np.random.default_rng(0)
    return (random.random((series, steps)) < 0.15) * random.integers(1, 9, (series, steps))


def default(values, frequency="D"):
    return plan(dataset_of(values, frequency), TaskOptions()).metric


def test_the_default_is_squared_only_where_medians_would_miss_the_total():
    skewed = np.random.default_rng(0).lognormal(3, 0.8, 600)
    growing = np.exp(np.arange(144) / 80) * seasonal_values(1, 144, 12)
    assert [default(sparse()), default(sparse(1)), default(skewed)] == ["rmsse", "rmse", "rmse"]
    assert default(sparse(1, 30), "MS") == "rmse"
    assert [default(seasonal_values(3)), default(seasonal_values(1)), default(growing, "MS")] == ["mase", "mae", "mae"]


def test_scored_values_do_not_choose_the_metric():
    assert default(np.hstack([seasonal_values(1, 404), 100 * sparse(1, 196)])) == "mae"


def test_linear_aims_at_the_mean_or_at_the_median():
    mean, median = (evaluate("linear", dataset_of(sparse(20)), metric=name)[0] for name in ("rmse", "mae"))
    assert abs(mean["bias"]) < 0.1
    assert median["bias"] < -0.6
    assert median["mae"] < mean["mae"]


@pytest.mark.parametrize("metric", ["mase", "rmsse"])
def test_the_band_of_intermittent_demand_leans_upwards(metric):
    quantiles = evaluate("linear", dataset_of(sparse(20)), metric=metric)[1].forecast.quantiles
    assert quantiles[..., 2].mean() < 0.3
    assert quantiles[..., 4].mean() == pytest.approx(3, abs=1)


@pytest.mark.parametrize("metric", ["mae", "mase", "rmse", "rmsse", "wape", "quantile_loss"])
def test_the_table_and_the_verdict_follow_the_metric(metric):
    run = tccast.compare(dataset_of(sparse()), ["naive", "linear", "croston"], metric=metric, horizon=14)
    scores, summary = run.table()[metric], run.summary()
    assert scores.is_monotonic_increasing
    assert (summary["ranked_by"], summary["best"]) == (metric, scores.index[0])
    assert f"{1 - scores.iloc[0] / scores['seasonal_naive']:.0%} below" in summary["verdict"]


def test_the_default_winner_gets_a_real_pharmacys_totals_right(real_data):
    run = tccast.compare(real_data / "salesdaily.csv", horizon=14, origins=40)
    forecasts = run.backtests().query(f"model == '{run.summary()['best']}'")
    totals = forecasts.groupby("unique_id")[["forecast", "y"]].sum()
    assert totals["forecast"].sum() == pytest.approx(totals["y"].sum(), rel=0.05)
    assert totals["forecast"].to_numpy() == pytest.approx(totals["y"].to_numpy(), rel=0.15)

"""What both regression models must reach on real data, on noise and on awkward series."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tccast
from tccast.core.errors import InputError, Unsuitable
from tests.builders import dataset_of, evaluate

both = pytest.mark.parametrize("name", ["linear", "lightgbm"])


def test_linear_on_etth1_is_as_good_as_the_published_transformers(real_data):
    dataset = tccast.load(real_data / "ETTh1.csv")
    assert evaluate("linear", dataset, protocol="paper", horizon=96, lookback=512)[0]["mse"] <= 0.37


@pytest.mark.parametrize(("name", "most"), [("linear", 0.80), ("lightgbm", 0.737)])
def test_the_real_pharmacy_is_forecast_well(real_data, name, most):
    dataset = tccast.load(real_data / "salesdaily.csv")
    assert evaluate(name, dataset, horizon=28, origins=6, season=7, metric="mase")[0]["mase"] <= most


def test_lightgbm_needs_no_settings_on_nn5(real_data):
    dataset = tccast.load(real_data / "nn5_daily.csv")
    assert evaluate("lightgbm", dataset, horizon=56, origins=1, season=7)[0]["mase"] <= 0.81


def test_lightgbm_needs_no_settings_on_m4_hourly(real_data):
    table = pd.read_parquet(real_data / "m4_hourly.parquet").pivot(index="unique_id", columns="ds", values="y")
    assert evaluate("lightgbm", dataset_of(table, "h"), horizon=48, origins=1, season=24)[0]["mase"] <= 0.86


@both
@pytest.mark.parametrize(("series", "steps", "season"), [(1, 600, 7), (1, 600, 1), (10, 300, 7)])
def test_white_noise_is_forecast_at_its_floor(name, series, steps, season):
    values = np.random.default_rng(0).normal(100, 10, (series, steps))
    error = evaluate(name, dataset_of(values), horizon=14, origins=6, season=season)[0]["mae"]
    assert 0.98 < error / np.abs(values[:, -84:] - 100).mean() < 1.1


@both
def test_constant_series_are_forecast_exactly(name):
    assert evaluate(name, dataset_of([[5] * 100, [0] * 100]), season=7)[0]["mae"] < 1e-9


@both
@given(st.integers(8, 70), st.integers(1, 9), st.sampled_from([1, 2, 7]), st.sampled_from([0, 0.3, 0.9]), st.booleans())
def test_short_and_holed_panels_get_a_bounded_forecast_or_a_reason(name, steps, horizon, season, gaps, dated):
    random = np.random.default_rng(steps)
    values = random.poisson([[20], [0.2], [5]], (3, steps)).astype(float)
    values[random.random(values.shape) < gaps] = np.nan
    values[2, : steps - horizon - 1] = np.nan
    dataset = dataset_of(values, "D" if dated else None, country="FR")
    try:
        result = evaluate(name, dataset, horizon=horizon, origins=1, season=season)[1]
    except (InputError, Unsuitable):
        assert steps < 3 * horizon + season or gaps
    else:
        assert result.forecast.point.max() < 100

"""Figures that others have published for the baselines, which pin down the splits and the metrics."""

import pytest

import tccast
from tests.builders import evaluate


@pytest.mark.parametrize(
    ("data", "model", "origins", "mse", "mae"),
    [
        ("etth1", "naive", 2785, 1.294371, 0.713181),
        ("etth1", "seasonal_naive", 2785, 0.512225, 0.433303),
        ("ettm1", "naive", 11425, 1.213897, 0.664785),
    ],
)
def test_the_paper_protocol_on_ett_gives_the_published_errors(real_data, data, model, origins, mse, mae):
    scores, result, _ = evaluate(model, tccast.load(data), protocol="paper", horizon=96)
    assert len(result.errors.count) == origins
    assert (scores["mse"], scores["mae"]) == pytest.approx((mse, mae), abs=1e-6)


@pytest.mark.parametrize(("model", "smape", "mase"), [("seasonal_naive", 13.912, 1.193), ("naive", 43.003, 11.608)])
def test_m4_hourly_gives_the_competitions_figures(real_data, model, smape, mase):
    scores, _, _ = evaluate(model, tccast.load(real_data / "m4_hourly.parquet"), horizon=48, origins=1)
    assert (scores["smape"], scores["mase"]) == pytest.approx((smape, mase), abs=5e-4)


def test_the_real_pharmacy_is_read_as_eight_series(real_data):
    dataset = tccast.load("pharmacy-real")
    assert dataset.values.shape == (8, 2106)
    assert evaluate("seasonal_naive", dataset, horizon=28, origins=6)[0]["mase"] == pytest.approx(1.077, abs=5e-4)


@pytest.mark.parametrize(("model", "module_mae"), [("naive", 24.6), ("seasonal_naive", 9.8)])
def test_the_simulated_store_is_on_the_modules_scale(model, module_mae):
    assert evaluate(model, tccast.load("pharmacy"), origins=12)[0]["mae"] == pytest.approx(module_mae, rel=0.1)

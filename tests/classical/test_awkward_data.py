from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tccast.core.errors import Unsuitable
from tccast.core.model import Context
from tccast.models.catalogue import find
from tccast.models.classical import parallel
from tccast.models.classical.panel import closed_positions
from tests.builders import dataset_of, evaluate, seasonal_values
from tests.classical.fitting import fit_and_predict, history_of

SEASONAL = ["sarima", "holt_winters", "theta", "prophet"]
ALL = [*SEASONAL, "croston"]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("name", SEASONAL)
def test_closed_days_are_forecast_as_zero_until_the_shop_opens_on_them(name):
    truth = seasonal_values(1, 230) + 0.1 * np.arange(230)
    truth[:, 4:200:7] = 0
    _, forecast, context = fit_and_predict(find(name).configure(), dataset_of(truth), [182, 210], horizon=14)
    assert (forecast.point[0, 0, 4::7] == 0).all()
    assert np.abs(forecast.point[0, 0] - truth[0, 182:196]).mean() < 2
    assert (forecast.point[1, 0, 4::7] > 10).all()
    assert any("Closed days" in note for note in context.notes)


def test_intermittent_demand_is_not_taken_for_closed_days():
    assert not closed_positions(np.random.default_rng(0).poisson(0.1, (200, 70)).astype(float), 7).any()


@pytest.mark.parametrize("name", ALL)
def test_on_white_noise_the_error_is_just_above_the_floor(name):
    noise = np.random.default_rng(0).normal(size=(2, 700))
    scores = evaluate(name, dataset_of(100 + noise), horizon=100, origins=2, season=7)[0]
    assert 0.99 < scores["mae"] / np.abs(noise[:, -200:]).mean() < 1.2
    assert 0.7 < scores["coverage_80"] < 0.92


@pytest.mark.parametrize("name", SEASONAL)
def test_monthly_airline_passengers_are_forecast_better_than_by_seasonal_naive(name, real_data):
    dataset = dataset_of(pd.read_csv(real_data / "air_passengers.csv").iloc[:, 1], "MS")
    own, naive = (evaluate(n, dataset, horizon=12, origins=2, season=12)[0]["mae"] for n in (name, "seasonal_naive"))
    assert own < naive


@pytest.mark.parametrize("name", ALL)
def test_odd_series_get_finite_forecasts_of_a_sensible_size(name):
    values, steps = seasonal_values(9, 120), np.arange(120)
    values[0], values[1], values[2] = 5, 0, steps
    values[3, :105] = values[4, :97] = values[5, 30:] = values[6, ::7] = values[7, ::2] = np.nan
    values[8] = steps % 7 + 1
    _, forecast, context = fit_and_predict(find(name).configure(), dataset_of(values), [100, 110], horizon=7)
    forecast.check((2, 9, 7), 5)
    assert np.abs(forecast.point if forecast.quantiles is None else forecast.quantiles).max() < 300
    assert forecast.point[:, 0] == pytest.approx(5, abs=1e-3)
    assert name == "croston" or any("Seasonal naive stands in" in note for note in context.notes)


@pytest.mark.parametrize("name", ["sarima", "holt_winters"])
def test_a_history_shorter_than_the_model_needs_is_refused_with_an_alternative(name):
    with pytest.raises(Unsuitable, match="theta"):
        evaluate(name, dataset_of(seasonal_values(1, 20, 12), "MS"), horizon=4, origins=1, season=12)


@pytest.mark.parametrize("name", ALL)
def test_a_forecast_is_the_same_in_any_batch_and_whatever_comes_after_its_origin(name):
    values = seasonal_values(2, 160)
    values[0, [60, 139, 141]] = values[1, :20] = np.nan
    history, origins = history_of(dataset_of(values), horizon=5), np.array([130, 135, 140, 143])
    forecaster = find(name).configure().fit(history.cut(120), Context(1, validation_start=120))
    together = forecaster.predict(history.cut(143), origins)
    for place in (1, 2, 0):
        alone = forecaster.predict(history.cut(origins[place]), origins[[place]])
        assert alone.point[0] == pytest.approx(together.point[place], rel=1e-7)
    changed = replace(history, values=np.where(np.arange(160) < 136, values, -values))
    after = forecaster.predict(changed.cut(143), origins)
    assert after.point[:2] == pytest.approx(together.point[:2], rel=1e-7)
    assert after.point[2:] != pytest.approx(together.point[2:], rel=1e-3)


@pytest.mark.parametrize(("name", "forks"), [("sarima", True), ("holt_winters", True), ("sarima", False)])
def test_worker_processes_give_the_same_forecasts_as_one_process(name, forks, monkeypatch):
    model, dataset = find(name).configure(), dataset_of(seasonal_values(4, 100))
    alone = fit_and_predict(model, dataset, [90], horizon=5)[1]
    monkeypatch.setattr(parallel, "worker_count", lambda seconds: 2)
    monkeypatch.setattr(parallel, "FORKS", forks and parallel.FORKS)
    assert fit_and_predict(model, dataset, [90], horizon=5)[1].quantiles == pytest.approx(alone.quantiles)

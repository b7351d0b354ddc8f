from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tccast.core.dataset import Covariate
from tccast.core.errors import Unsuitable
from tccast.core.model import Context
from tccast.models.catalogue import find
from tccast.models.classical import parallel
from tccast.models.classical.panel import closed_positions
from tests.builders import dataset_of, evaluate, seasonal_values
from tests.models.classical.fitting import fit_and_predict, history_of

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


def test_closed_days_can_be_taken_as_they_are():
    truth = seasonal_values(1, 100)
    truth[:, 4::7] = 0
    _, forecast, context = fit_and_predict(
        find("sarima").configure(settings={"closed_days": False}), dataset_of(truth), [98], 7
    )
    assert forecast.point[0, 0, 4] != 0 and not context.notes


@pytest.mark.parametrize("name", SEASONAL)
@pytest.mark.parametrize(
    ("frequency", "season", "cycles", "is_open"),
    [
        ("D", 7, 20, lambda stamps: stamps.day_of_week < 6),
        ("h", 24, 10, lambda stamps: (stamps.hour >= 8) & (stamps.hour < 18)),
        ("h", 168, 3, lambda stamps: (stamps.hour >= 8) & (stamps.hour < 18) & (stamps.day_of_week < 5)),
    ],
    ids=["sundays", "nights", "nights and weekends"],
)
def test_steps_that_are_always_gaps_do_the_open_ones_no_harm(name, frequency, season, cycles, is_open):
    origin = cycles * season
    dataset = dataset_of(seasonal_values(1, origin + season, min(season, 24), noise=0.5), frequency)
    dataset.values[:, ~is_open(dataset.stamps)] = np.nan
    _, forecast, context = fit_and_predict(find(name).configure(), dataset, [origin], season, season)
    errors = (forecast.point[0] - dataset.values[:, origin:])[0]
    assert np.nanmean(np.abs(errors)) < 0.7  # the noise alone gives 0.4
    assert forecast.quantiles is None or np.ptp(forecast.quantiles[0, 0, ~np.isnan(errors)], axis=1).max() < 3
    assert not any("stands in" in note or "no season" in note for note in context.notes)


@pytest.mark.parametrize("name", SEASONAL)
def test_a_new_product_stays_near_its_values_and_is_named(name):
    values = seasonal_values(3, 200)
    values[1, :-3], values[1, -3:] = np.nan, [28.8, 29.2, 31.4]
    values[2, :-20] = np.nan
    _, forecast, context = fit_and_predict(find(name).configure(), dataset_of(values), [200], horizon=28)
    assert forecast.point[0, 1] == pytest.approx(30, abs=1.5)
    assert forecast.point[0, 2] == pytest.approx(np.tile(values[2, -7:], 4))
    assert any("too short to fit: s1 and s2" in note for note in context.notes)


@pytest.mark.parametrize("name", SEASONAL)
@pytest.mark.parametrize(("count", "value"), [(1, 30), (3, 30), (3, 0), (15, 30)])
def test_a_new_product_has_a_wide_band_even_if_its_values_agree(name, count, value):
    values = seasonal_values(2, 107)
    values[1, : 100 - count], values[1, 100 - count :] = np.nan, value
    forecast = evaluate(name, dataset_of(values), horizon=7, origins=1, season=7)[1].forecast
    assert forecast.point[0, 1] == pytest.approx(value, abs=1e-3)
    assert np.ptp(forecast.quantiles[0, 1], axis=1).min() > 5


@pytest.mark.parametrize("name", SEASONAL)
@pytest.mark.parametrize(("frequency", "season", "steps"), [("MS", 12, 15), ("MS", 12, 22), ("W", 52, 70)])
def test_under_two_cycles_give_a_seasonal_forecast_or_a_skip(name, frequency, season, steps):
    dataset = dataset_of(seasonal_values(1, steps + season // 2, season, noise=0.3), frequency)
    options = {"horizon": season // 2, "origins": 1, "season": season}
    if name == "holt_winters" or (steps == 15 and name != "theta"):
        with pytest.raises(Unsuitable, match="shorter season"):
            evaluate(name, dataset, **options)
    else:
        assert evaluate(name, dataset, **options)[0]["mae"] < 1  # a flat line would miss by 6


@pytest.mark.parametrize("name", SEASONAL)
@pytest.mark.parametrize("level", [1e12, -1e12])
def test_small_movements_far_from_zero_are_forecast(name, level):
    truth = level + 2 * seasonal_values(1, 214, noise=0.5)
    _, forecast, _ = fit_and_predict(find(name).configure(), dataset_of(truth), [200], horizon=14)
    assert np.abs(forecast.point[0] - truth[:, 200:]).mean() < 1.5
    assert forecast.quantiles is None or 1 < np.ptp(forecast.quantiles, axis=-1).mean() < 5


REGRESSIONS = [
    ("prophet", {}),
    ("prophet", {"seasonality": "multiplicative"}),
    ("sarima", {"regressors": True}),
    ("sarima", {"regressors": True, "d": 0, "seasonal_d": 0}),
]


@pytest.mark.parametrize(("name", "settings"), REGRESSIONS)
def test_a_category_that_a_series_has_not_met_gets_the_average_effect_and_is_named(name, settings):
    random = np.random.default_rng(0)
    codes = random.integers(0, 2, (2, 214)).astype(float)
    codes[1, :100:2] = codes[:, 200:] = 2  # only the second series has had radio
    values = 100 + 10 * codes + random.normal(0, 0.5, (2, 214))
    dataset = dataset_of(values, covariates=(Covariate("campaign", "known", codes, ("none", "mail", "radio")),))
    _, forecast, context = fit_and_predict(find(name).configure(settings=settings), dataset, [200], horizon=14)
    assert forecast.point[0] == pytest.approx(np.repeat([[105], [120]], 14, axis=1), abs=1.5)
    assert any("campaign" in note and "'radio'" in note for note in context.notes)


@pytest.mark.parametrize(("name", "settings"), REGRESSIONS)
def test_the_first_change_of_a_series_price_does_not_wreck_its_forecast(name, settings):
    price = np.repeat([[5.0], [9.0]], 214, axis=1)
    price[:, 200:] += 2
    values = np.random.default_rng(0).normal(100, 0.5, (2, 214))
    dataset = dataset_of(values, covariates=(Covariate("price", "known", price),))
    _, forecast, _ = fit_and_predict(find(name).configure(settings=settings), dataset, [200], horizon=14)
    assert forecast.point == pytest.approx(100, abs=1)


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
    with pytest.raises(Unsuitable, match="use Theta"):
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

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tccast.core.dataset import About, Covariate
from tccast.core.options import TaskOptions
from tccast.data.findings import findings
from tccast.data.outliers import find_outliers
from tccast.evaluation.planning import plan
from tccast.evaluation.remarks import inputs_shown
from tccast.models.catalogue import find
from tests.builders import dataset_of, evaluate, seasonal_values
from tests.evaluation.test_backtest import constant_model, run


def sales(steps=250):
    return 60 + seasonal_values(1, steps, noise=5)[0]


def outliers(values, training_steps, **fields):
    return find_outliers(dataset_of(values, **fields), training_steps)[1].tolist()


@pytest.mark.parametrize("model", ["seasonal_naive", "linear", "theta", "holt_winters", "sarima"])
@pytest.mark.parametrize("step", [2, 120, 221, 235])
def test_a_typo_anywhere_stays_out_of_the_forecast_and_is_still_scored(model, step):
    values = sales()
    values[step] = 250_000
    scores, result, _ = evaluate(model, dataset_of(values), horizon=14, origins=2)
    assert 60 < result.forecast.point.min() < result.forecast.quantiles.max() < 160
    assert (scores["mae"] > 8000) == (step >= 222)
    assert scores["mase"] > 0.4  # nor does it swell the scale


def test_an_outlier_is_named_and_can_be_kept():
    values = sales()
    values[235] = 1250
    assert findings(dataset_of(values))[0].startswith("Far outside the usual range: 1,250 on 2020-08-23 in 's0'.")
    assert evaluate("naive", dataset_of(values), horizon=14, origins=1, outliers="keep")[1].forecast.point.min() == 1250


def test_a_dropped_digit_in_a_steady_series_is_an_outlier():
    values = 10_000 + sales()
    values[100] /= 10
    assert outliers(values, 200) == [100]


def test_growth_new_levels_zeros_and_lumpy_demand_are_no_outliers():
    steps, random = np.arange(400), np.random.default_rng(0)
    assert outliers(np.exp(steps / 10), 200) == []
    assert outliers(sales(400) * np.where(steps < 100, 1, 20), 200) == []
    assert outliers(np.where(steps == 50, 0, 10_000 + sales(400)), 200) == []
    assert outliers(random.lognormal(0, 1.2, 400).round() * (random.random(400) < 0.2), 400) == []


def test_a_new_level_after_the_first_origin_is_believed_from_its_third_value():
    assert outliers(sales(400) * np.where(np.arange(400) < 300, 1, 20), 200) == [300, 301]


def test_a_peak_that_recurs_each_year_or_was_announced_is_no_outlier():
    values, flag = sales(800), np.zeros((1, 800))
    values[[100, 330, 696]] = 800
    flag[0, 100] = 1
    assert outliers(values, 800) == [100]
    assert outliers(values, 800, covariates=(Covariate("promotion", "known", flag),)) == []


@given(seed=st.integers(0, 999), origin=st.integers(100, 199))
def test_later_values_never_change_which_earlier_ones_are_outliers(seed, origin):
    random = np.random.default_rng(seed)
    values = sales(200) * np.where(random.random(200) < 0.03, 50, 1)
    poisoned = np.where(np.arange(200) < origin, values, random.normal(0, 1e5, 200))
    assert [step for step in outliers(poisoned, 100) if step < origin] == outliers(values[:origin], 100)


def lowest(values, name="s0", measure="", **options):
    dataset = replace(dataset_of(values, about=About(measure=measure)), series=(name,))
    return run(constant_model(-5.0), dataset, horizon=5, origins=2, **options)[1].forecast.point[:, 0, 0].tolist()


def test_a_rare_return_does_not_lift_the_floor():
    values = sales()
    values[[30, 244]] = -2
    assert lowest(values) == [0, 0]
    values[31] = -2
    assert (lowest(values, "sales"), lowest(values)) == ([0, 0], [-5, -5])


def test_the_floor_lifts_once_a_series_has_stayed_below_zero():
    values = sales()
    values[[242, 243]] = -1
    assert lowest(values) == [0, -5]


@pytest.mark.parametrize("name", ["temperature", "Außentemperatur", "Air (°C)", "avg_temp", "Net profit"])
def test_a_signed_quantity_has_no_floor_before_its_first_negative_value(name):
    assert lowest(sales(), name) == lowest(sales(), "Oslo", measure=name) == [-5, -5]


def test_the_target_column_outweighs_a_key_and_the_option_outweighs_both():
    assert lowest(sales(), "Temp Street", measure="Sales") == lowest(sales(), "temperature", floor="zero") == [0, 0]
    assert lowest(sales(), "sales", floor="none") == [-5, -5]


@pytest.mark.parametrize("model", ["seasonal_naive", "linear", "theta", "holt_winters", "sarima"])
def test_new_products_stay_near_their_values_in_a_wide_band(model):
    week = np.resize([1, 0.9, 0.95, 1, 1.15, 1.5, 0.55], 228)
    values = week * [[100], [120], [316], [30]] * np.random.default_rng(0).normal(1, 0.04, (4, 228))
    values[2, :180], values[3, :197], values[3, 197:200] = np.nan, np.nan, 30
    forecast = evaluate(model, dataset_of(values), horizon=28, origins=1)[1].forecast
    assert forecast.point[0, 2].mean() == pytest.approx(316, rel=0.1)
    assert forecast.point[0, 3] == pytest.approx(30, rel=0.2)
    assert (np.ptp(forecast.quantiles[0, 3], axis=-1) > 15).all()


def test_a_covariate_that_tells_nothing_is_not_listed_as_seen():
    columns = {"flag": np.arange(250) % 2, "constant": np.ones(250), "empty": np.full(250, np.nan)}
    dataset = dataset_of(sales(), covariates=tuple(Covariate(n, "known", v[None] * 1.0) for n, v in columns.items()))
    model = find("lightgbm_covariates").configure()
    assert inputs_shown(model, dataset, plan(dataset, TaskOptions())) == "1 series; calendar; known: flag"

import numpy as np
import pandas as pd
import pytest

import tccast
from tccast.core.dataset import Dataset
from tccast.core.grid import Grid
from tccast.data.findings import findings
from tests.builders import evaluate

DAYS = pd.date_range("2021-01-04", "2024-01-14")


def shop(closed, stamps=DAYS, names=("y",), empty=np.nan, seed=0, **fields):
    values = np.random.default_rng(seed).normal(100, 15, (len(names), len(stamps)))
    grid = Grid(start=str(stamps[0]), frequency=stamps.freqstr)
    return Dataset(names, np.where(closed, empty, values), grid, **fields)


def zeros(dataset, horizon=28, model="theta"):
    """[series, horizon]: where the last origin's forecast and its whole band are 0."""
    forecast = evaluate(model, dataset, horizon=horizon, origins=1)[1].forecast
    assert ((forecast.point == 0) | (forecast.point > 30)).all()
    return (forecast.quantiles[0] == 0).all(axis=-1) & (forecast.point[0] == 0)


@pytest.mark.parametrize("empty", [np.nan, 0])
def test_each_series_is_zero_on_its_own_closed_weekdays(empty):
    closed = np.array([DAYS.day_of_week == 6, DAYS.day_of_week < 2, DAYS.day_of_week > 9])
    np.testing.assert_array_equal(zeros(shop(closed, names=("a", "b", "c"), empty=empty)), closed[:, -28:])


@pytest.mark.parametrize("days", [10, 40])
def test_hours_without_a_row_are_zero(days):
    hours = pd.date_range("2024-01-01", periods=24 * days, freq="h")
    closed = (hours.hour < 8) | (hours.hour > 17)
    np.testing.assert_array_equal(zeros(shop(closed, hours), 48)[0], closed[-48:])


def test_a_late_opening_on_one_weekday_stays_open():
    hours = pd.date_range("2024-01-01", periods=168 * 6, freq="h")
    closed = (hours.hour < 8) | (hours.hour > np.where(hours.day_of_week == 3, 20, 17))
    np.testing.assert_array_equal(zeros(shop(closed, hours), 168, "seasonal_naive")[0], closed[-168:])


def test_open_sundays_before_christmas_do_not_open_the_others():
    closed = (DAYS.day_of_week == 6) & ~((DAYS.month == 12) & (DAYS.day < 25))
    assert zeros(shop(closed), 14)[0].tolist() == (DAYS[-14:].day_of_week == 6).tolist()


@pytest.mark.parametrize("closed_lately", [True, False])
def test_new_opening_hours_replace_the_old(closed_lately):
    closed = (DAYS.day_of_week == 6) & ((DAYS > "2023-09-01") == closed_lately)
    assert zeros(shop(closed)).sum() == (4 if closed_lately else 0)


def test_a_date_that_was_always_closed_is_zero_without_a_country():
    assert DAYS[-28:][zeros(shop((DAYS.month == 12) & (DAYS.day == 25)))[0]].tolist() == [pd.Timestamp("2023-12-25")]


def test_a_moving_holiday_is_zero_only_if_it_was_always_closed():
    days = pd.date_range("2021-01-04", "2023-05-20")
    easter_mondays = days.isin(pd.to_datetime(["2021-04-05", "2022-04-18", "2023-04-10"]))
    found = zeros(shop(easter_mondays, days, country="DE"), 56)[0]
    assert days[-56:][found].tolist() == [pd.Timestamp("2023-04-10")]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("share", [0.05, 0.3, 0.5, 0.9])
def test_values_missing_at_random_close_nothing(share, seed):
    gaps = np.random.default_rng(seed + 9).random(len(DAYS)) < share
    assert not zeros(shop(gaps, seed=seed), model="naive").any()


def test_months_of_closure_stay_a_gap():
    assert not zeros(shop((DAYS > "2023-06-01") & (DAYS < "2023-12-10"))).any()


@pytest.mark.parametrize("name", ["temperature", "Unit price", "sensor 4"])
def test_a_reading_that_is_not_taken_on_sundays_is_not_zero(name):
    assert not zeros(shop(DAYS.day_of_week == 6, names=(name,))).any()


def test_a_steady_series_of_no_name_is_a_reading():
    steady = shop(DAYS.day_of_week == 6)
    steady.values[:] += 1000
    assert not zeros(steady).any()


def test_scored_rows_do_not_decide_what_is_closed():
    sundays = DAYS.day_of_week == 6
    assert zeros(shop(sundays & (DAYS[-28] > DAYS))).sum() == 4
    assert zeros(shop(sundays & (DAYS[-28] <= DAYS))).sum() == 0


def test_a_file_without_sundays_gives_a_forecast_without_sunday_sales():
    frame = pd.DataFrame({"date": DAYS, "sales": shop(False).values[0]})[DAYS.day_of_week < 6]
    run = tccast.compare(frame, ["linear"])
    future = run.forecast()
    assert (future["forecast"] == 0).tolist() == (future["ds"].dt.day_of_week == 6).tolist()
    sentence = "Closed, and so forecast as 0: Sundays ('sales')."
    assert sentence in run.results().remarks()
    assert sentence in findings(run.results().dataset)

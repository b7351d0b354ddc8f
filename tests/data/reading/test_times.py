"""Times of day, week numbers, stamps at the end of a step, and holidays."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tccast.data.reading import Ambiguous

DAYS = pd.date_range("2019-01-01", "2023-12-31")


@pytest.mark.parametrize(
    ("name", "form", "step"),
    [
        ("Heures", "%H:%M", "15min"),
        ("Godzina", "%H:%M:%S", "h"),
        ("Tranche", "%Hh%M", "30min"),
        ("Start", "%I:%M %p", "h"),
        ("Klockslag", "%H.%M", "30min"),
        ("Kellonaika", "%H", "h"),
    ],
)
def test_a_time_of_day_is_told_by_its_cells(load, name, form, step):
    stamps = pd.date_range("2024-06-01", periods=480, freq=step)
    rows = [f"{t:%Y-%m-%d};{t:{form}};{site};{n}\n" for site in "ab" for n, t in enumerate(stamps)]
    dataset = load(f"Date;{name};Site;Consommation\n" + "".join(rows))
    assert dataset.stamps.equals(stamps)
    assert_array_equal(dataset.values, [range(480)] * 2)


def test_opening_times_beside_daily_rows_are_no_part_of_the_time(load):
    rows = [f"{day:%Y-%m-%d},{shop},0{7 + n}:30,{day.day}\n" for n, shop in enumerate("abc") for day in DAYS[:40]]
    dataset = load("date,shop,opens,sales\n" + "".join(rows))
    assert (dataset.grid.frequency, dataset.series) == ("D", ("a", "b", "c"))


def excel_week(day, first):
    return (day.day_of_year - 1 + (day.replace(month=1, day=1).day_of_week - first) % 7) // 7 + 1


WEEKS = {
    "%U": ("SAT", lambda day: (day.year, int(f"{day:%U}"))),
    "%W": ("SUN", lambda day: (day.year, int(f"{day:%W}"))),
    "WEEKNUM": ("SAT", lambda day: (day.year, excel_week(day, 6))),
    "ISO": ("SUN", lambda day: day.isocalendar()[:2]),
}


def by_week(numbering, header, form):
    sales = pd.Series(np.arange(len(DAYS)) % 11 + 1, DAYS)
    last_day, number = WEEKS[numbering]
    rows = sales.groupby([form.format(*number(day)) for day in DAYS], sort=False).sum()
    weekly = sales.groupby(DAYS.to_period(f"W-{last_day}").start_time).sum()
    return header + "\n" + "".join(f"{week},{total}\n" for week, total in rows.items()), weekly


@pytest.mark.parametrize("numbering", WEEKS)
@pytest.mark.parametrize(
    ("header", "form"), [("year,week,sales", "{},{}"), ("period,sales", "{}-W{:02}"), ("yearweek,sales", "{}{:02}")]
)
def test_the_way_of_counting_weeks_is_found(load, numbering, header, form):
    text, weekly = by_week(numbering, header, form)
    dataset = load(text)
    assert_array_equal(dataset.stamps, weekly.index)
    assert_array_equal(dataset.values, [weekly])


@pytest.mark.parametrize(("code", "start"), [("%U", "2019-03-10"), ("%W", "2019-03-11"), ("%V", "2019-03-04")])
def test_a_date_format_names_the_way_of_counting_weeks(load, code, start):
    text = "week,y\n2019 10,1\n2019 11,2\n2019 12,3\n"
    assert load(text, date_format=f"%Y {code}").stamps[0] == pd.Timestamp(start)


def test_the_parts_of_a_week_are_added_only_if_they_are_amounts(load):
    with pytest.raises(Ambiguous, match="crosses New Year"):
        load(by_week("WEEKNUM", "year,week,temperature", "{},{}")[0])


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("zone", "start", "step"),
    [
        ("America/New_York", "2023-10-20", "1h"),
        ("America/New_York", "2023-03-01", "1h"),
        ("Europe/Berlin", "2023-10-25", "15min"),
    ],
)
def test_stamps_can_name_the_end_of_their_step(load, zone, start, step, named):
    starts = pd.date_range(start, periods=700, freq=step, tz=zone)
    table = pd.DataFrame({"Datetime": starts.tz_localize(None) + pd.Timedelta(step), "MW": np.arange(700) // 3})
    dataset = load(table, timezone=zone if named else None)
    assert dataset.stamps.equals(starts + pd.Timedelta(step))
    assert_array_equal(dataset.values, [table["MW"]])


def test_a_country_without_holidays_in_these_years_says_so(load):
    table = pd.DataFrame({"ds": pd.date_range("1700-01-01", periods=30), "y": range(30)})
    dataset = load(table, country="fr")
    assert dataset.country is None
    assert "No public holidays of FR are known for 1700 (`country`)." in dataset.about.notes
    assert load(table.assign(ds=DAYS[:30]), country="fr").country == "FR"


def test_a_day_of_23_hours_has_a_total(load):
    hours = pd.date_range("2023-03-25", periods=71, freq="h", tz="Europe/Berlin").tz_localize(None)
    assert_array_equal(load(pd.DataFrame({"time": hours, "kwh": 1}), resample="D").values, [[24, 23, 24]])


@pytest.mark.parametrize("names", ["År,Vecka", "YEAR,WeekNum", "Year,Week No", "Année,N° semaine", "FY,Fiscal Week"])
def test_a_column_of_week_numbers_has_many_names(load, names):
    text, weekly = by_week("ISO", f"{names},sales", "{},{}")
    assert_array_equal(load(text).stamps, weekly.index)

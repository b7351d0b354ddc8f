"""A known series, written in random spellings, reads back the same."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest

from tccast.data.reading import Ambiguous

DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%Y%m%d", "%d-%b-%Y", "%B %d, %Y", "%a, %d %b %Y"]
CLOCKS = [" %H:%M", " %H:%M:%S", " %I:%M %p", " %H.%M.%S"]
FORMS = {
    "15min": [day + clock for day in DAYS[:5] for clock in CLOCKS] + ["%Y%m%d%H%M", "%Y-%m-%dT%H:%M:%S.000"],
    "h": [day + clock for day in DAYS[:5] for clock in CLOCKS] + ["%Y%m%d%H", "%Y-%m-%dT%H", "%a %b %d %H:%M:%S %Y"],
    "D": [*DAYS, "%Y年%m月%d日", "%Y-%j", "%y-%m-%d", "%d%m%Y", "%y%m%d"],
    "B": DAYS,
    "W-MON": [*DAYS, "%G-W%V", "%GW%V", "%G%V"],
    "MS": [*DAYS, "%Y-%m", "%m/%Y", "%b-%y", "%B %Y", "%YM%m", "%Y%m"],
    "ME": DAYS,
    "QS-JAN": ["%YQ{q}", "Q{q} %Y", "%Y-Q{q}", "{q}Q%y", "%Y-%m-%d"],
    "YS-JAN": ["%Y", "FY%Y", "%Y-%m-%d"],
}
MARKS = [("", "."), (",", "."), (".", ","), (" ", ","), ("\u00a0", ","), ("'", "."), ("", ",")]
SIGNS = [("{}", "-{}"), ("${}", "(${})"), ("{} €", "-{} €"), ("{}%", "-{}%"), ("{}", "{}-"), ("{} p", "-{} e")]


def spelled(value, marks, signs, marker):
    if np.isnan(value):
        return marker
    return signs[int(value < 0)].format(f"{abs(value):,.2f}".translate({ord(","): marks[0], ord("."): marks[1]}))


@pytest.mark.parametrize("seed", range(36))
def test_a_series_in_random_spellings_reads_back(load, seed):
    random = np.random.default_rng(seed)

    def pick(choices):
        return choices[random.integers(len(choices))]

    frequency = list(FORMS)[seed % len(FORMS)]
    start = pd.Timestamp("1975-01-01") + pd.Timedelta(days=int(random.integers(9000)))
    stamps = pd.date_range(start, periods={"15min": 300, "h": 100}.get(frequency, 45), freq=frequency)
    values = random.normal(2000, 3000, (2, len(stamps))).round(2)
    values[:, random.integers(2, 40, 3)] = np.nan
    form, style = pick(FORMS[frequency]), (pick(MARKS), pick(SIGNS), pick(["", "NA", "n/a", "-", "..", "#N/A"]))
    times = [stamp.strftime(form).format(q=stamp.quarter) for stamp in stamps]
    cells = [[spelled(value, *style) for value in row] for row in values]
    order, names = slice(None, None, pick([1, -1])), ["Café", "Nord"]
    layout = pick(["wide", "long", "across"] if frequency in ("MS", "QS-JAN", "YS-JAN") else ["wide", "long"])
    if layout == "wide":
        rows = [["Date", *names], *list(zip(times, *cells, strict=True))[order]]
    elif layout == "long":
        body = [(name, *pair) for name, row in zip(names, cells, strict=True) for pair in zip(times, row, strict=True)]
        rows = [["Shop", "Date", "Sales"], *body[order]]
    else:
        rows = [["Shop", *times[order]], *([name, *row[order]] for name, row in zip(names, cells, strict=True))]
    above, below = pick([[], [["Report"], []], [["# made, today"]]]), pick([[], [[], ["Source: us"]]])
    text = io.StringIO()
    csv.writer(text, delimiter=pick(",;\t|"), quoting=pick([0, 1]), lineterminator=pick(["\n", "\r\n"])).writerows(
        above + rows + below
    )
    data = text.getvalue().encode(pick(["utf-8", "utf-8-sig", "utf-16"] + ["cp1252"] * form.isascii()))
    data = pick([bytes, gzip.compress])(data)
    try:
        dataset = load(data)
    except Ambiguous as question:
        assert question.option == "day_first"
        dataset = load(data, day_first=form.startswith("%d"))
    assert dataset.stamps.equals(stamps)
    np.testing.assert_array_equal(dataset.select(names).values, values)


@pytest.mark.parametrize("scale", [1, 1000, 10**9])
def test_epochs_of_any_unit_are_instants(load, scale):
    dataset = load("timestamp,v\n" + "".join(f"{(1704067200 + 3600 * h) * scale},{h}\n" for h in range(5)))
    assert dataset.stamps.equals(pd.date_range("2024-01-01", periods=5, freq="h", tz="UTC"))


def test_spreadsheet_serials_with_fractions_are_hours(load):
    dataset = load("date,v\n" + "".join(f"{45292 + h / 24:.6f},{h}\n" for h in range(30)))
    assert dataset.stamps.equals(pd.date_range("2024-01-01", periods=30, freq="h"))


def test_two_digit_years_stay_in_one_run(load):
    stamps = pd.date_range("1949-01-01", periods=36, freq="MS")
    assert load("Month,v\n" + "".join(f"{stamp:%b-%y},1\n" for stamp in stamps)).stamps.equals(stamps)


@pytest.mark.parametrize("names", ["janv. févr. mars avr.", "Jan Feb Mär Apr", "enero febrero marzo abril"])
def test_month_names_in_other_languages_are_read(load, names):
    dataset = load("mois;v\n" + "".join(f"{name} 2024;1\n" for name in names.split()))
    assert dataset.stamps.equals(pd.date_range("2024-01-01", periods=4, freq="MS"))


@pytest.mark.parametrize(("form", "frequency"), [("2024-Q{}", "QS-APR"), ("2024M{}", "MS"), ("2024-W{}", "W-MON")])
def test_a_period_is_not_a_number_with_a_unit(load, form, frequency):
    assert load("Date,v\n" + "".join(f"{form.format(part)},1\n" for part in (2, 3, 4))).grid.frequency == frequency

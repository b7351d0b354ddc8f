"""Files that give plausible but wrong series when they are taken at face value."""

import bz2
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tccast.data.reading import Ambiguous, ReadError

DAYS = pd.date_range("2023-01-01", periods=365)
WEEKDAYS = pd.bdate_range("2023-03-06", periods=40)
MONTHS = pd.date_range("2018-04-01", periods=36, freq="MS")
QUARTERS = pd.date_range("2018-01-01", periods=12, freq="QS")
YEARS = pd.date_range("2018-01-01", periods=5, freq="YS")
HOURS = pd.date_range("2023-02-01", periods=48, freq="h")
SPRING = pd.date_range("2023-03-25", periods=71, freq="h", tz="Europe/Berlin")
AUTUMN = pd.date_range("2023-10-28", periods=146, freq="30min", tz="Europe/London")
SUNDAYS = pd.date_range("2014-11-30", periods=10, freq="W-SUN")
ROMAN = ("I", "II", "III", "IV")


def counting(header, stamps, spell):
    """The values count up from 1. `spell` is a format, or gives what stands before a stamp's value."""
    times = [stamp.strftime(spell) if isinstance(spell, str) else spell(stamp) for stamp in stamps]
    return header + "\n" + "".join(f"{time},{value}\n" for value, time in enumerate(times, 1))


def daily(*cells):
    return "date,y\n" + "".join(f'{day:%Y-%m-%d},"{cell}"\n' for day, cell in zip(DAYS, cells, strict=False))


def swapped(day):
    return f"{day:%Y-%d-%m}" if day.day < 13 else f"{day:%d/%m/%Y}"


def fiscal(month):
    first = month.year - (month.month < 4)
    return f"{first}/{(first + 1) % 100},{month:%b}"


def nearest_saturday(day):
    return day + pd.Timedelta(days=(8 - day.day_of_week) % 7 - 3)


def period(stamp, step):
    return f"{stamp:%Y-%m-%d},{(stamp - stamp.normalize()) // pd.Timedelta(step) + 1}"


TIMES = {
    "day and month swapped by a spreadsheet": ("date,v", DAYS, swapped),
    "months that became days of January": ("date,v", MONTHS, "%Y-%d-%m"),
    "local midnights in UTC": ("date,v", WEEKDAYS, lambda t: t.tz_localize("Europe/London").tz_convert("UTC")),
    "fiscal years named for both years": ("year,month,v", MONTHS, fiscal),
    "fiscal years named for their end": ("year,month,v", MONTHS, lambda t: f"{t.year + (t.month > 3)},{t.month}"),
    "calendar years that start in April": ("year,month,v", MONTHS, "%Y,%m"),
    "months under a meaningless name": ("time,label,v", MONTHS, "%Y,%B"),
    "months under their year": ("period,v", MONTHS, lambda t: f"{t:%Y %b}" if t.month in (1, 4) else f"{t:%b}"),
    "Dutch quarters": ("period,v", QUARTERS, lambda t: f"{t.year}KW0{t.quarter}"),
    "Roman quarters": ("year,quarter,v", QUARTERS, lambda t: f"{t.year},{ROMAN[t.quarter - 1]}"),
    "footnotes on years": ("year,v", YEARS, lambda t: f"{t.year}" + {2021: " [r]", 2022: "p"}.get(t.year, "")),
    "weeks from Sunday": ("year,week,v", SUNDAYS, lambda t: f"{t.year},{int(t.strftime('%U')) + (t.year < 2015)}"),
    "compact dates and times": ("<DATE>,<TIME>,v", HOURS, "%Y%m%d,%H%M%S"),
    "fractions of a day": ("date,time,v", HOURS, lambda t: f"{t:%Y-%m-%d},{t.hour / 24}"),
    "a day of 23 hours": ("date,hour,v", SPRING, lambda t: period(t, "1h")),
    "a day of 50 periods": ("date,period,v", AUTUMN, lambda t: period(t, "30min")),
    "order numbers": ("name,created,v", DAYS, lambda t: f"#{1000 + t.day_of_year},{t:%Y-%m-%d}"),
    "names in a comment": ("# STN,YYYYMMDD,v\n", DAYS, "260,%Y%m%d"),
    "units that name the time again": ("TIMESTAMP,v\nTS,degC", HOURS, "%Y-%m-%d %H:%M"),
    "a row of column types": ("site,datetime,v\n5s,20d,14n", DAYS, "A,%Y-%m-%d"),
    "a column of markers": ("region,year,v", YEARS, "X,%Y"),
    "Eurostat's days": ("time,v", DAYS, "%YM%mD%d"),
    "months of four or five weeks": ("date,v", MONTHS + pd.offsets.MonthEnd(), nearest_saturday),
    "twice a month": ("date,v", pd.date_range("2020", periods=12, freq="SMS"), "%Y-%m-%d"),
}  # fmt: skip


@pytest.mark.parametrize("name", TIMES)
def test_each_value_lands_on_its_own_time(load, name):
    stamps = TIMES[name][1]
    dataset = load(counting(*TIMES[name]), target=["v"])
    assert dataset.stamps.equals(stamps)
    assert_array_equal(dataset.values, [np.arange(len(stamps)) + 1])


def test_a_thirteenth_month_is_a_total_and_never_a_week(load):
    rows = "".join(f"{year}{month:02},{month}\n" for year in (2020, 2021) for month in range(1, 14))
    assert_array_equal(load("YYYYMM,v\n" + rows).values, [[*range(1, 13)] * 2])
    with pytest.raises(Ambiguous, match="202013"):
        load("period,v\n" + rows)


def test_a_stated_order_of_day_and_month_is_not_swapped_back(load):
    assert load(counting("date,v", MONTHS, "%d/%m/%Y"), day_first=False).grid.frequency == "D"


def test_empty_rows_for_weekends_and_a_skipped_hour_are_no_gaps(load):
    weekends = "".join(f"{day:%Y-%m-%d},.\n" for day in pd.date_range(*WEEKDAYS[[0, -1]]).difference(WEEKDAYS))
    assert load(counting("date,v", WEEKDAYS, "%Y-%m-%d") + weekends).stamps.equals(WEEKDAYS)
    assert load(counting("time,v", SPRING, "%Y-%m-%d %H:%M") + "2023-03-26 02:00,\n").stamps.equals(SPRING)


@pytest.mark.parametrize("header", ["2020,2021 1),2022p", "Index 2020,Index 2021,Index 2022"])
def test_periods_in_a_header_can_carry_words(load, header):
    dataset = load(f"Region,{header}\nNorth,1,2,3\nSouth,4,5,6\nGrand Total,5,7,9\n")
    assert dataset.stamps.equals(YEARS[2:])
    assert_array_equal(dataset.values, [[1, 2, 3], [4, 5, 6]])


def test_values_that_count_up_like_years_are_not_the_header(load):
    assert load("Region,2020,2021,2022\nA,2001,2002,2003\nB,1999,2005,2010\n").stamps.equals(YEARS[2:])


def test_tables_side_by_side_keep_their_own_dates(load):
    text = "Date,Gold,Date,Oil\n" + "".join(f"2024-01-1{day},1{day},2024-02-2{day},2{day}\n" for day in range(5))
    with pytest.raises(Ambiguous, match="`time`"):
        load(text)
    oil = load(text, target=["Oil"])
    assert (oil.stamps[0], oil.covariates) == (pd.Timestamp("2024-02-20"), ())


def test_a_table_below_and_notes_beside_are_not_data(load):
    below = daily(1, 2, 3, 4, 5, 6) + "\ndate,returns\n2023-01-07,9\n2023-01-08,9\n"
    assert_array_equal(load(below).values, [[1, 2, 3, 4, 5, 6]])
    beside = "date,v,,Mean,5.5\n2022-12-31,0,,Top,9\n" + "".join(f"{day:%Y-%m-%d},1,,,\n" for day in DAYS[:9])
    assert load(beside).series == ("v",)


def test_rows_that_were_saved_as_single_cells_are_split(load):
    assert_array_equal(load('"date,v"\n"2024-01-01,""1,000.5"""\n"2024-01-02,2"\n').values, [[1000.5, 2]])


@pytest.mark.parametrize(
    ("cells", "values"), [(("$5.00", "$ -  ", "($2.00)"), [5, 0, -2]), (("5 CR", "3 DR", "2 CR"), [5, -3, 2])]
)
def test_bookkeeping_signs_are_read(load, cells, values):
    assert_array_equal(load(daily(*cells)).values, [values])


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (daily("12%", "13%", "0.14", "15%"), "missing"),
        (daily("12 CR", "13 CR", "14", "15 CR"), "missing"),
        (daily(*(f"1,{100 + day}" for day in range(40)), "1,23"), "decimal"),
        ("date\tv\n13.01.2024\t1.234\n14.01.2024\t2.345\n", "decimal"),
        ('date,v\n13.01.2024,"1,083"\n14.01.2024,"1,091"\n', "decimal"),
        ("12,5\n11,7\n13,1\n", "delimiter"),
    ],
    ids=["percent", "credit", "slip", "thousands", "fractions", "pairs"],
)
def test_numbers_that_may_be_on_another_scale_are_asked_about(load, text, option):
    with pytest.raises(Ambiguous) as caught:
        load(text)
    assert caught.value.option == option


def test_every_code_for_missing_is_found(load):
    values = load(daily(5, -999, 7, 8, -9999, 6, 9999, 4), sentinels="gap").values
    assert_array_equal(np.flatnonzero(np.isnan(values)), [1, 4, 6])


@pytest.mark.parametrize("late", [-5000.5, 1e6, -200, -0.5])
@pytest.mark.parametrize("order", [1, -1])
def test_late_rows_do_not_change_how_early_ones_are_read(load, late, order):
    table = pd.DataFrame(np.random.default_rng(0).normal([30, 0], 5, (100, 2)).round(2), DAYS[:100], ["y", "heat"])
    table.iloc[[5, 20, 60]] = -200
    table.iloc[70:] = late + np.arange(30)[:, None]
    dataset = load(table[::order].to_csv(sep=";", decimal=","), sentinels="gap")
    expected = table.replace(-200, np.nan)[:70].to_numpy().T
    assert_array_equal(np.vstack([dataset.values, dataset.covariates[0].values])[:, :70], expected)


@pytest.mark.parametrize("codes", [[5], [5, 20], [5, 20, 80, 90], [80]])
def test_a_code_in_a_covariate_is_a_gap_however_often_and_late_it_comes(load, codes):
    table = pd.DataFrame(np.random.default_rng(0).normal(30, 5, (100, 2)).round(2), DAYS[:100], ["y", "heat"])
    table.iloc[codes, 1] = -200
    assert_array_equal(np.flatnonzero(np.isnan(load(table.to_csv()).covariates[0].values)), codes)


def test_a_value_that_is_filled_in_late_is_not_static(load):
    rows = [(day, shop, 1.5, shop * 9.5 if day.day > 7 else None) for shop in (1, 2) for day in DAYS[:9]]
    (outcome,) = load(pd.DataFrame(rows, columns=["ds", "unique_id", "y", "outcome"])).covariates
    assert outcome.role == "past"


@pytest.mark.parametrize("form", ["{}", "{} €"])
def test_a_long_column_is_read_as_exactly_as_a_short_one(load, form):
    values = np.random.default_rng(0).normal(0, 5000, 20_000).round(2)
    cells = [form.format(f"{value:,.2f}".translate({44: ".", 46: ","})) for value in values]
    cells[15_001], cells[15_002], values[15_001:15_003] = "n/a", "(1,50)", (np.nan, -1.5)
    text = "t;y\n" + "".join(f"{step};{cell}\n" for step, cell in enumerate(cells))
    assert_array_equal(load(text).values, [values])
    with pytest.raises(ReadError, match="Row 15003 "):
        load(text.replace("n/a", "about 7"))


def test_a_long_column_of_decimal_commas_is_read_exactly(load):
    values = np.random.default_rng(0).normal(0, 5000, 3000).round(2)
    assert_array_equal(load(pd.DataFrame({"y": values}).to_csv(sep=";", decimal=",")).values, [values])


def test_a_frame_indexed_by_years_is_yearly(load):
    assert load(pd.DataFrame({"v": range(5)}, range(2018, 2023))).stamps.equals(YEARS)


def test_a_sheet_that_describes_the_data_is_passed_over(load):
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook, engine="xlsxwriter") as writer:
        pd.DataFrame({"Position": range(50)}).to_excel(writer, sheet_name="Structure")
        pd.DataFrame({"v": range(5)}, YEARS).to_excel(writer, sheet_name="Sheet 1")
    assert load(workbook.getvalue()).stamps.equals(YEARS)


def ods(text):
    def cell(text):
        if not text[0].isdigit():
            return f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        kind, field = ("date", "date-value") if "-" in text else ("float", "value")
        return f'<table:table-cell office:value-type="{kind}" office:{field}="{text}"/>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, r.split(',')))}</table:table-row>" for r in text.decode().split()
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    return packed.getvalue()


@pytest.mark.parametrize("pack", [ods, bz2.compress, lzma.compress], ids=["ods", "bzip2", "xz"])
def test_other_containers_give_the_same_as_the_text(load, pack):
    text = counting("date,v", DAYS[:9], "%Y-%m-%d")
    assert load(pack(text.encode())).fingerprint == load(text).fingerprint

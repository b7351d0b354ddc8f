import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

_ = np.nan


def frame(steps=6, frequency="D", start="2024-01-01", **columns):
    return pd.DataFrame({"ds": pd.date_range(start, periods=steps, freq=frequency), **columns})


def roles(dataset):
    return {covariate.name: covariate.role for covariate in dataset.covariates}


def test_a_long_table_gets_keys_a_target_and_covariates(load):
    rows = [
        (day, store, item, 10 * store + day.day, "north" if store == 1 else "south", day.day * store % 3 + 0.5)
        for store in (1, 2)
        for item in "ab"
        for day in pd.date_range("2024-01-01", periods=5)
    ]
    dataset = load(pd.DataFrame(rows, columns=["date", "store", "item", "sales", "region", "price"]).to_csv())
    assert dataset.series == ("1 / a", "1 / b", "2 / a", "2 / b")
    assert_array_equal(dataset.values[2], [21, 22, 23, 24, 25])
    assert (roles(dataset), dataset.about.unit) == ({"region": "static", "price": "past"}, "sales")
    assert (dataset.about.measure, load(frame(sales=range(6))).about.measure) == ("sales", "")


def test_with_past_named_other_columns_are_left_out(load):
    table = frame(y=range(6), a=[1, 3, 2, 5, 4, 1], b=[2, 1, 2, 3, 4, 1])
    assert roles(load(table)) == {"a": "past", "b": "past"}
    assert roles(load(table, past=["b"])) == {"b": "past"}


def test_rows_after_the_last_target_are_the_future_of_known_covariates(load):
    table = frame(y=[1, 2, 3, 4, _, _], plan=list("bacabd"), rain=[1, 3, 2, 5, 4, 1])
    dataset = load(table, known=["plan"])
    plan, rain = dataset.covariates
    assert (dataset.steps, rain.values.shape, plan.categories) == (4, (1, 4), tuple("bacd"))
    assert_array_equal(plan.values, [[0, 1, 2, 1, 0, 3]])
    assert load(table[::-1], known=["plan"]).fingerprint == dataset.fingerprint
    assert "Trimmed 2 steps after the last target value." in load(table).about.notes


@pytest.mark.parametrize(("rule", "value"), [("sum", 7), ("mean", 3.5), ("first", 2), ("last", 5)])
def test_duplicates_follow_the_stated_rule(load, rule, value):
    table = frame(y=[1, 2, 5, 4, 5, 6]).assign(ds=pd.to_datetime([f"2024-01-0{d}" for d in (1, 2, 2, 3, 5, 6)]))
    assert_array_equal(load(table, duplicates=rule).values, [[1, value, 4, _, 5, 6]])


def test_absent_rows_are_zero_only_when_asked_and_blank_cells_never(load):
    table = frame(y=[1, 2, _, 4, 5, 6]).drop(index=4)
    assert_array_equal(load(table).values, [[1, 2, _, 4, _, 6]])
    assert_array_equal(load(table, absent="zero").values, [[1, 2, _, 4, 0, 6]])


def test_a_total_of_part_of_a_period_is_never_passed_as_whole(load):
    table = frame(24 * 4, "h", "2024-01-01 12:00", sales=1.0).drop(index=40)
    dataset = load(table, resample="D")
    assert dataset.stamps[0] == pd.Timestamp("2024-01-02")
    assert_array_equal(dataset.values, [[24, _, 24]])
    assert_array_equal(load(table, resample="D", absent="zero").values, [[24, 23, 24]])
    assert_array_equal(load(table, resample="D", duplicates="mean").values, [[1] * 5])


@pytest.mark.parametrize(("step", "totals"), [("W", [7] * 13), ("M", [31, 29, 31])])
def test_days_add_up_to_weeks_and_months(load, step, totals):
    assert_array_equal(load(frame(95, sales=1.0), resample=step).values, [totals])


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/New_York", "Europe/London"])
@pytest.mark.parametrize("start", ["2024-03-08", "2024-10-20"])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z"])
def test_hourly_data_stays_hourly_over_a_clock_change(load, zone, start, form):
    stamps = pd.date_range(start, periods=600, freq="h", tz=zone)
    rows = [f"{stamp:{form}},{name},{hour}\n" for hour, stamp in enumerate(stamps) for name in "ab"]
    dataset = load("time,site,value\n" + "".join(rows[:: 1 if "z" in form else -1]))
    assert_array_equal(dataset.values, [range(600)] * 2)
    assert dataset.grid.local_stamps(600).equals(stamps.tz_localize(None))


def test_drifting_stamps_are_moved_to_their_steps_with_a_note(load):
    table = frame(40, "10min", y=range(40))
    table["ds"] += pd.to_timedelta(np.random.default_rng(0).integers(-9, 9, 40), "s")
    dataset = load(table)
    assert (dataset.grid.frequency, dataset.steps) == ("10min", 40)
    assert any(note.startswith("Moved") for note in dataset.about.notes)


@pytest.mark.parametrize(
    "text",
    ["y\n3\n1\n\n4\n", "3\n1\nNA\n4\n", ",y\n0,3\n1,1\n2,\n3,4\n", "t,y\n0,3\n1,1\n3,4\n"],
)
def test_a_table_without_dates_has_numbered_steps(load, text):
    dataset = load(text)
    assert dataset.grid.frequency is None
    assert_array_equal(dataset.values, [[3, 1, _, 4]])


def test_the_index_of_a_frame_can_hold_the_time_and_the_ids(load):
    assert (
        load(pd.DataFrame({"a": [1, 2, 3]}, pd.period_range("2024Q1", periods=3, freq="Q"))).grid.frequency == "QS-JAN"
    )
    index = pd.MultiIndex.from_product([pd.Categorical(["x", "NA"]), pd.date_range("2024", periods=3)])
    assert load(pd.DataFrame({"v": range(6)}, index)).series == ("x", "NA")


def test_formats_are_told_by_content(load):
    table, workbook, archive = frame(y=[1.234, 2.345, 3.456, 4.567, 5.678, 6.789]), io.BytesIO(), io.BytesIO()
    with pd.ExcelWriter(workbook, engine="xlsxwriter") as writer:
        pd.DataFrame({"About": ["text"]}).to_excel(writer, sheet_name="Notes", index=False)
        table.to_excel(writer, sheet_name="Data", index=False, startrow=2, startcol=1)
        table.assign(y=[1.234, "2,5", "n/a", 4, 5, 6]).to_excel(writer, sheet_name="Mixed", index=False)
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("data/sales.csv", table.to_csv(index=False))
        packed.writestr("readme.txt", "Sales")
    for data in (workbook.getvalue(), archive.getvalue(), table.to_parquet()):
        assert load(data).fingerprint == load(table).fingerprint
    assert_array_equal(load(workbook.getvalue(), sheet="Mixed").values, [[1.234, 2.5, _, 4, 5, 6]])


@pytest.mark.parametrize(("encoding", "name"), [("cp1251", "Продажи магазина"), ("shift_jis", "東京の売上高です")])
def test_a_named_encoding_is_used(load, encoding, name):
    assert load(frame(**{name: range(6)}).to_csv(index=False).encode(encoding), encoding=encoding).series == (name,)

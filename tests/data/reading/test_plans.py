"""Plan files, which give the future of known covariates."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tccast.data.plans import apply_plan

DAYS = pd.date_range("2023-01-02", periods=120, name="date")
ON = np.arange(120) // 5 % 4 == 1


def planned(dataset, plan):
    return apply_plan(dataset, plan.to_csv().encode(), SimpleNamespace(horizon=20)).covariates[0].values


def history(load, offers):
    return load(pd.DataFrame({"Units": DAYS.day, "Offer": offers}, DAYS)[:100].to_csv(), known=["Offer"])


@pytest.mark.parametrize("blank", ["", "-"])
@pytest.mark.parametrize(
    ("on", "off"), [("Yes", ""), ("x", ""), ("1", ""), ("-20%", ""), ("1", "0"), ("Ja", "Nein"), ("0.15", "0")]
)
def test_a_blank_in_a_flag_means_no(load, on, off, blank):
    plan = pd.DataFrame({"Offer": np.where(ON, on, blank)}, DAYS)[100:]
    (values,) = planned(history(load, np.where(ON, on, off)), plan)
    assert_array_equal(values, np.where(ON, values[5], values[0]))


def test_no_is_not_a_new_category_beside_yes_and_blank(load):
    plan = pd.DataFrame({"Offer": np.where(ON, "yes", "No")}, DAYS)[100:]
    assert_array_equal(planned(history(load, np.where(ON, "Yes", "")), plan), [ON])


@pytest.mark.parametrize(
    ("on", "off", "cell"), [("1.99", "2.49", ""), ("tv", "radio", ""), ("1", "0", "x"), ("1", "0", "?")]
)
def test_any_other_cell_without_a_value_is_a_gap(load, on, off, cell):
    plan = pd.DataFrame({"Offer": np.where(ON, on, cell)}, DAYS)[100:]
    assert_array_equal(np.isnan(planned(history(load, np.where(ON, on, off)), plan)[0, 100:]), ~ON[100:])


def test_a_plan_can_name_the_series_by_their_key_columns(load):
    index = pd.MultiIndex.from_product([["north", "south"], ["tea", "jam"], DAYS], names=["store", "item", "date"])
    table = pd.DataFrame({"sales": np.arange(480) ** 2 % 97, "price": np.arange(480) / 4}, index)
    is_past = index.get_level_values("date") < DAYS[100]
    plan = table.loc[~is_past, ["price"]][::-1].swaplevel("store", "item")
    assert_array_equal(planned(load(table[is_past], known=["price"]), plan).ravel(), table["price"])


def test_a_blank_beside_written_zeros_was_forgotten(load):
    plan = pd.DataFrame({"Offer": ON.astype(float)}, DAYS)[100:]
    plan.iloc[2] = np.nan
    assert np.isnan(planned(history(load, ON.astype(int)), plan)[0, 102])

"""Which columns are series, and how flags are read."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

DAYS = pd.date_range("2023-01-02", periods=120, name="date")
ON = np.arange(120) // 5 % 4 == 1


def amounts(*names):
    return pd.DataFrame(np.random.default_rng(0).uniform(40, 160, (120, len(names))), DAYS, names)


@pytest.mark.parametrize("layout", ["wide", "long", "across"])
@pytest.mark.parametrize(("name", "place"), [("Total", 3), ("All stores", 0), ("Gesamt", 1), ("Germany", 0)])
def test_a_total_is_no_series(load, layout, name, place):
    table = amounts("North", "South", "West")
    table.insert(place, name, table.sum(axis=1))
    table = table.round().rename_axis(columns="store")
    shaped = {"wide": table, "long": table.stack().rename("sales").reset_index(), "across": table.T}[layout]
    text = shaped.to_csv(index=layout != "long")
    assert load(text).series == ("North", "South", "West")
    assert load(text, series=[name]).series == (name,)


def test_subtotals_and_totals_within_a_key_are_no_series(load):
    table = amounts("a", "b", "c", "d")
    table.insert(2, "Total north", table["a"] + table["b"])
    table = table.assign(**{"Total south": table["c"] + table["d"], "Grand total": table[list("abcd")].sum(axis=1)})
    assert load(table).series == tuple("abcd")
    shops = amounts("x", "y").assign(Total=lambda shops: shops["x"] + shops["y"]).rename_axis(columns="store")
    long = pd.concat({"tea": shops.stack(), "jam": 3 * shops.stack()}, names=["item"]).rename("sales")
    assert load(long.reset_index()).series == ("tea / x", "tea / y", "jam / x", "jam / y")


def test_a_column_is_kept_unless_it_is_a_total_of_the_others(load):
    assert len(load(amounts("North", "South", "Total")).series) == 3
    accounts = amounts("Cost", "Profit").assign(Revenue=lambda table: table.sum(axis=1))
    assert len(load(accounts).series) == 3
    assert len(load(accounts.rename(columns={"Revenue": "Total"}), target=["Cost", "Profit", "Total"]).series) == 3


@pytest.mark.parametrize("names", [("Absatz", "Aktion", "Preis"), ("Myynti", "Kampanja", "Hinta")])
def test_flags_and_prices_beside_sales_are_covariates(load, names):
    sales, flag, price = names
    table = amounts(sales).assign(**{flag: ON.astype(int), price: np.where(ON, 1.99, 2.49)})
    dataset = load(pd.concat({"Brot": table, "Milch": table}, names=["Artikel"]).reset_index())
    assert (dataset.series, [c.name for c in dataset.covariates]) == (("Brot", "Milch"), [flag, price])


def test_a_price_is_a_covariate_only_beside_sales(load):
    assert load(amounts("Units", "Unit price")).series == ("Units",)
    assert load(amounts("Price", "Volume")).series == ("Price", "Volume")


def test_a_slow_seller_is_not_a_flag(load):
    assert load(pd.DataFrame({"P1": ON * DAYS.day, "P2": ON.astype(int)}, DAYS)).series == ("P1", "P2")


@pytest.mark.parametrize(
    "marks",
    [
        ["Yes"],
        ["x", "X"],
        ["1"],
        ["-20%"],
        ["-10%", "-20%"],
        ["tv", "radio"],
        ["✓"],
        ["*"],
        ["10%", "30%"],
        ["0.1", "0.3"],
    ],
)
@pytest.mark.parametrize("off", ["", "-"])
def test_a_blank_beside_a_mark_means_off_in_the_past_and_the_future(load, marks, off):
    table = amounts("Units").assign(Offer=np.where(ON, np.resize(marks, 120), off))
    table.iloc[100:, 0] = np.nan
    (offer,) = load(table.to_csv(), known=["Offer"]).covariates
    assert_array_equal(offer.values != offer.values[0, 0], [ON])
    guessed = load(table.to_csv())
    assert (guessed.series, len(guessed.covariates)) == (("Units",), 1)


def test_blanks_among_measurements_and_in_an_unwritten_plan_are_gaps(load):
    table = amounts("y", "oil").assign(promo=np.where(ON, "yes", "no"))
    table.loc[~ON, "oil"] = np.nan
    table.loc[DAYS[100:], ["y", "promo"]] = np.nan
    oil, promo = load(table.to_csv(), known=["promo"]).covariates
    assert (np.isnan(oil.values).sum(), promo.values.shape) == (75, (1, 100))


@pytest.mark.parametrize(("cells", "word"), [(np.nan, "empty"), (3, "constant"), ([3] * 118 + [None] * 2, "constant")])
def test_an_empty_or_constant_covariate_is_dropped(load, cells, word):
    dataset = load(amounts("y").assign(promo=cells), known=["promo"])
    assert dataset.covariates == ()
    assert f"Left out covariates that are {word}: 'promo'." in dataset.about.notes


def test_letters_beside_zeros_are_categories(load):
    (holiday,) = load(amounts("y").assign(holiday=np.where(ON, "a", "0")).to_csv()).covariates
    assert_array_equal(holiday.values, [ON])


def test_a_label_that_only_repeats_a_measurement_is_no_key(load):
    table = amounts("traffic").assign(weather=np.resize(["rain", "sun", "snow"], 120))
    dataset = load(pd.concat([table, table[::9].assign(weather="fog")]))
    assert_array_equal(dataset.values, [table["traffic"]])


def test_a_key_in_another_letter_case_is_the_same_series_unless_their_times_overlap(load):
    table = amounts("Brot", "Milch").rename_axis(columns="item").stack().rename("sales").reset_index()
    assert load(table.replace({"Milch": "BROT"})).series == ("Brot", "BROT")
    table.loc[0, "item"] = "BROT"
    assert load(table).series == ("Brot", "Milch")


@pytest.mark.parametrize("name", ["Total", "Suma", "Celkem", "I alt", "Yhteensä"])
def test_a_total_of_two_is_told_by_its_name(load, name):
    table = amounts("North", "South")
    assert_array_equal(load(table.assign(**{name: table.sum(axis=1)})).values, table.T)


@pytest.mark.parametrize("names", [("Unidades", "Precio"), ("Ilość", "Cena"), ("Försäljning", "Pris")])
def test_a_price_beside_sales_is_a_covariate_in_any_language(load, names):
    assert load(amounts(*names)).series == names[:1]


def test_a_code_that_one_column_shows_is_a_gap_in_the_others(load):
    table = amounts("once", "often", "wide", "profit")
    table[["wide", "profit"]] = 10 * (table[["wide", "profit"]] - 100)
    table.loc[DAYS[[5, 9, 70]], ["often", "wide"]] = table.loc[DAYS[90], ["once", "profit"]] = -200
    assert_array_equal(np.isnan(load(table, sentinels="gap").values).sum(axis=1), [1, 3, 3, 0])
    assert np.isnan(load(table, target=["once"]).covariates[1].values).sum() == 3


def test_a_total_is_found_though_its_parts_are_rounded_or_have_gaps(load):
    table = amounts("North", "South", "West").assign(Total=lambda table: table.sum(axis=1))
    assert load((table / 15).round()).series == ("North", "South", "West")
    table.loc[ON, "South"] = np.nan
    assert load(table).series == ("North", "South", "West")

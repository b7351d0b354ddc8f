"""Logs of orders and events: what is zero, what is a gap, and what must not leak."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tccast
from tccast.data.reading import Ambiguous

DAYS = pd.date_range("2021-01-01", "2022-12-31")


def orders(rate, days=DAYS, seed=0):
    """Order lines, of which a day has `rate` on average. The first and last day have one."""
    random = np.random.default_rng(seed)
    counts = random.poisson(rate, len(days))
    counts[[0, -1]] = 1
    lines = {"date": days.repeat(counts), "product": random.choice(list("abcdef"), counts.sum())}
    return pd.DataFrame(lines | {"sales": random.integers(1, 200, counts.sum())})


def per_day(log):
    return log.groupby("date")["sales"].sum().asfreq("D", fill_value=0)


@pytest.mark.parametrize("rate", [0.1, 0.5, 2])
@pytest.mark.parametrize("form", ["numbered lines", "daily sums", "sums by product"])
def test_days_without_an_order_are_zero(load, rate, form):
    log = orders(rate)
    table = {
        "numbered lines": log.assign(OrderNumber=np.arange(len(log)) + 5000),
        "daily sums": log.groupby("date")[["sales"]].sum(),
        "sums by product": log.groupby(["date", "product"]).sum(),
    }[form]
    dataset = load(table)
    assert_array_equal(np.nansum(dataset.values, axis=0), per_day(log))
    assert not np.isnan(dataset.values[:, 365:]).any()


@pytest.mark.parametrize(("name", "missed"), [("temperature", 0.4), ("kwh", 0.4), ("sales", 0.1)])
def test_unread_sensors_and_lost_records_of_steady_sales_are_gaps(load, name, missed):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"date": DAYS, name: random.normal(100, 9, len(DAYS))})[random.random(len(DAYS)) > missed]
    values = load(table).values
    assert (np.isfinite(values).sum(), (values == 0).sum()) == (len(table), 0)


@pytest.mark.parametrize(("rate", "step", "gaps"), [(0.4, "D", 122), (5, "D", 122), (5, "M", 4)])
def test_a_closure_of_months_stays_a_gap(load, rate, step, gaps):
    log = orders(rate).drop(columns="product")
    log = log[~log["date"].between("2022-03-01", "2022-06-30")]
    assert gaps <= np.isnan(load(log, resample=step).values).sum() < 1.2 * gaps
    assert not np.isnan(load(log, resample=step, absent="zero").values).any()


def test_one_shop_can_close_while_a_slow_one_only_waits(load):
    busy, slow = orders(4).assign(product="busy"), orders(0.02).assign(product="slow")
    closing = orders(4, seed=1).assign(product="closing")
    log = pd.concat([busy, slow, closing[~closing["date"].between("2022-03-01", "2022-06-30")]])
    dataset = load(log, id=["product"], resample="D")
    assert_array_equal(np.isnan(dataset.values).sum(axis=1), [0, 0, 122])


def test_rows_stamped_with_months_cover_their_months(load):
    months = pd.date_range("2021-01-01", periods=36, freq="MS")
    table = pd.DataFrame({"month": months.repeat(8).strftime("%Y-%m"), "sales": np.arange(288) ** 2 % 97 + 1})
    assert_array_equal(load(table, resample="M").values, [table.groupby("month")["sales"].sum()])
    assert load(table[:-8], resample="Q").stamps[-1] == pd.Timestamp("2023-07-01")


@pytest.mark.parametrize(("rate", "cut", "months"), [(0.9, 2, 24), (0.9, 12, 22), (30, 2, 22)])
def test_a_period_is_whole_if_its_empty_edge_is_ordinary(load, rate, cut, months):
    assert load(orders(rate, DAYS[cut:-cut]).drop(columns="product"), resample="M").steps == months


def test_a_closed_weekday_leaves_weekly_totals_whole(load):
    days = pd.date_range("2024-01-01", periods=70)
    shops = {"daily": days, "closed on Sundays": days[days.day_of_week < 6].delete(20)}
    table = pd.concat(pd.DataFrame({"date": dates, "shop": name, "sales": 2}) for name, dates in shops.items())
    assert_array_equal(load(table, resample="W").values, [[14] * 10, [12] * 3 + [np.nan] + [12] * 6])


def test_the_question_about_a_log_offers_to_count_its_rows(load):
    log = orders(5).drop(columns="product").rename(columns={"sales": "age"})
    with pytest.raises(Ambiguous, match="duplicates='count'") as caught:
        load(log, resample="D")
    assert "count" in caught.value.choices
    assert_array_equal(load(log, duplicates="count").values, [log.groupby("date").size().asfreq("D", fill_value=0)])


@pytest.mark.parametrize("options", [{}, {"resample": "M"}])
@pytest.mark.parametrize("copied", [slice(40, 41), slice(40, 70), slice(None)])
def test_exact_copies_are_left_out(load, copied, options):
    table = pd.DataFrame({"date": DAYS, "sales": np.random.default_rng(0).integers(80, 130, len(DAYS))})
    dataset = load(pd.concat([table, table[copied]]), **options)
    assert dataset.fingerprint == load(table, **options).fingerprint
    assert any("exact copies" in note for note in dataset.about.notes)


def test_equal_orders_are_not_copies(load):
    log = orders(1).drop(columns="product").assign(sales=1)
    assert_array_equal(load(log, resample="D").values, [per_day(log)])


def shown_ahead(dataset, origin):
    return {c.name: c.values[:, origin:].tolist() for c in dataset.covariates if c.role != "past"}


@pytest.mark.parametrize("step", ["D", "W"])
@pytest.mark.parametrize("rate", [0.7, 40])
def test_nothing_shown_of_the_future_depends_on_which_rows_a_till_has(load, rate, step):
    log = orders(rate).drop(columns="product")
    log["price"] = np.random.default_rng(1).uniform(4, 6, len(log)).round(2)
    poisoned = log[(log["date"] < "2022-10-03") | (log.index % 3 == 0) | (log.index == log.index[-1])]
    one, other = (load(rows, resample=step, target=["sales"], known=["price"]) for rows in (log, poisoned))
    origin = one.stamps.get_loc("2022-10-03")
    assert shown_ahead(one, origin) == shown_ahead(other, origin)
    assert_array_equal(one.covariates[0].values[:, :origin], other.covariates[0].values[:, :origin])


def test_a_plan_that_the_products_share_stays_known_and_gives_nothing_away(load):
    log = orders(12, DAYS[:200])
    log = pd.concat([pd.DataFrame({"date": DAYS[:200], "product": "bread", "sales": 500}), log], ignore_index=True)
    log["promo"] = log["date"].dt.day % 5 // 4
    poisoned = log[(log["date"] < DAYS[150]) | (log.index % 3 == 0) | (log["product"] == "bread")]
    for rows in (log, poisoned):
        dataset = load(rows, resample="D", id=["product"], known=["promo"])
        assert shown_ahead(dataset, 0) == {"promo": [list(DAYS[:200].day % 5 // 4)]}


def test_a_plan_stays_known_if_only_closed_weekdays_lack_it(load):
    days = DAYS[DAYS.day_of_week < 6]
    log = orders(30, days).drop(columns="product")
    log["promo"] = log["date"].dt.day % 5 // 4
    assert load(log, resample="D", known=["promo"]).covariates[0].role == "known"
    assert load(log[log["date"] != days[90]], resample="D", known=["promo"]).covariates[0].role == "past"


@pytest.mark.parametrize("step", ["D", "W"])
def test_poison_in_a_resampled_till_changes_no_earlier_forecast(tmp_path, step):
    log = orders(0.7).drop(columns="product")
    log["price"] = np.random.default_rng(1).uniform(4, 6, len(log)).round(2)

    def backtest(rows):
        rows.to_csv(tmp_path / "till.csv", index=False)
        dataset = tccast.load(tmp_path / "till.csv", resample=step, target=["sales"], known=["price"])
        table = tccast.compare(dataset, models=["lightgbm_covariates"], horizon=7, origins=3).backtests()
        return table[table["model"] == "lightgbm_covariates"]

    before = backtest(log)
    second = sorted(set(before["cutoff"]))[1]
    later = log["date"] >= before.loc[before["cutoff"] == second, "ds"].min()
    poisoned = log.assign(sales=log["sales"].mask(later, 900), price=log["price"].mask(later, 50))
    after = backtest(poisoned[~later | (log.index % 3 == 0) | (log.index == log.index[-1])])
    safe = before["cutoff"] <= second
    assert_array_equal(after.loc[safe, "forecast"], before.loc[safe, "forecast"])
    assert not np.allclose(after.loc[~safe, "forecast"], before.loc[~safe, "forecast"])

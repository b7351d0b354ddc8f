"""The vectorised features against slow, obvious versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tccast.core.dataset import Covariate
from tccast.core.grid import Grid
from tccast.core.history import History, fill_gaps
from tccast.models import sampling
from tccast.models.boosting.effects import Effects
from tccast.models.boosting.features import FeaturePlan, FeatureTable
from tccast.models.boosting.lags import ECHO_CYCLES, Lookback, Totals
from tccast.models.sampling import draw
from tests.builders import seasonal_values

HORIZON = 9


def history_of(values, frequency="D", season=7, **inputs):
    grid = Grid(start="2020-01-01", frequency=frequency) if frequency else Grid()
    return History(tuple(map(str, range(len(values)))), values, np.arange(len(values)), grid, HORIZON, season, **inputs)


def table_of(plan, history, origins):
    rows = np.arange(len(history.series))
    ahead = np.tile(np.arange(HORIZON), (len(rows) * len(origins), 1))
    return FeatureTable.join(list(plan.tables(history, rows.repeat(len(origins)), np.tile(origins, len(rows)), ahead)))


def columns(table):
    return {feature.name: row for feature, row in zip(table.features, table.matrix, strict=True)}


@given(st.integers(0, 30), st.integers(1, 90), st.sampled_from([1, 3, 7]), st.integers(1, 6))
def test_every_statistic_equals_its_plain_loop(start, age, period, count):
    random = np.random.default_rng(age)
    values = random.poisson(2, (2, 130)).astype(float)
    values[1, start + 1 :][random.random(129 - start) < 0.2] = np.nan
    values[1, :start] = np.nan
    totals = Totals(values, values == 0, (period, 21))
    past = Lookback(totals, np.array([[1]]), np.array([[start + age]]), np.arange(HORIZON)[None])
    raw = values[1, start : start + age]
    seen = fill_gaps(raw[None], period)[0]

    cycles = min(age // period, count)
    level = seen[-max(cycles, 1) * period :].mean()
    phases = [[seen[age + h % period - k * period] for k in range(1, cycles + 1)] or [level] for h in range(HORIZON)]
    assert past.level(period, count).item() == pytest.approx(level)
    assert past.shape(period, count)[0] == pytest.approx(np.mean(phases, axis=1) - level)

    recent = [t for t in range(age)[-count:] if t >= period]
    assert past.growth(count, period).item() == pytest.approx(
        np.mean([seen[t] - seen[t - period] for t in recent] or 0)
    )
    changes = [abs(raw[t] - seen[t - period]) for t in range(age)[-20:] if t >= period and not np.isnan(raw[t])]
    expected = np.mean(changes) if len(changes) >= (3 if period > 1 else 1) else np.nan
    assert past.change(period, 20).item() == pytest.approx(expected, nan_ok=True)
    assert past.zero_share(count).item() == pytest.approx(np.mean(raw[-count:] == 0))

    thens = [age - 21 * k for k in range(1, ECHO_CYCLES + 1) if age - 21 * k >= 4]
    moves = [
        [seen[t + h - 1 : t + h + 2].mean() - seen[t - 4 : t].mean() for t in thens] or [0] for h in range(HORIZON)
    ]
    assert np.broadcast_to(past.echo(21, 3, 4), (1, HORIZON))[0] == pytest.approx(np.mean(moves, axis=1))


def panel_with_covariates():
    random = np.random.default_rng(0)
    price, visits = random.normal(size=(3, 800 + HORIZON)), random.normal(size=(1, 800))
    values = seasonal_values(3, 800) + 3 * price[:, :800]
    values[0, :500] = values[1, 745:752] = np.nan
    return history_of(
        values,
        known=(Covariate("price", "known", price),),
        past=(Covariate("visits", "past", visits),),
        static=(Covariate("region", "static", np.array([[0.0], [1], [0]]), ("north", "south")),),
        country="FR",
    )


def test_rows_are_the_same_bit_for_bit_without_later_steps_and_in_small_chunks(monkeypatch):
    history = panel_with_covariates()
    plan = FeaturePlan.choose(history.cut(700))
    whole = table_of(plan, history, [750, 800])
    whole = whole.take(np.flatnonzero(whole.origins == 750))
    monkeypatch.setattr(sampling, "CHUNK_CELLS", 1)
    alone = table_of(plan, history.cut(750), [750])
    np.testing.assert_array_equal(whole.matrix, alone.matrix)
    np.testing.assert_array_equal(whole.base, alone.base)


def test_the_plain_method_has_raw_lags_and_the_calendar_and_nothing_linear():
    history = history_of(values := seasonal_values(1, 100))
    table = table_of(FeaturePlan.choose(history, plain=True), history, [90])
    assert not any(feature.linear for feature in table.features)
    groups = {"latest values", "cycle of 7 steps", "level", "steps ahead", "calendar"}
    assert {feature.group for feature in table.features} == groups
    assert table.base == pytest.approx(values[0, :90].mean())
    found = {name: table.base + table.scale * column for name, column in columns(table).items()}
    assert found["latest values, 2 back"] == pytest.approx(values[0, 88])
    assert found["cycle of 7 steps, 2 back"] == pytest.approx(values[0, 76 + np.arange(HORIZON) % 7])


def test_known_covariates_reach_the_step_and_past_ones_the_origin():
    history = panel_with_covariates()
    found = columns(table_of(FeaturePlan.choose(history), history, [750]))
    price, visits = history.known[0].values, history.past[0].values[0]
    assert found["price: at the step"] == pytest.approx(price[:, 750 : 750 + HORIZON].ravel())
    assert found["visits: latest"] == pytest.approx(visits[749])
    assert found["visits: a horizon before"][:HORIZON] == pytest.approx(visits[750 - HORIZON : 750])
    assert found["region: static"][::HORIZON].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("frequency", "season", "steps", "periods", "calendar"),
    [
        ("h", 24, 700, (24, 168), ("hour", "weekday")),
        ("D", 7, 800, (7, 364), ("weekday", "day", "day_of_year", "month")),
        ("D", 7, 100, (7,), ("weekday", "day")),
        ("MS", 12, 60, (12,), ("month",)),
        (None, 1, 60, (1,), ()),
    ],
)
def test_features_follow_the_frequency_and_the_length(frequency, season, steps, periods, calendar):
    plan = FeaturePlan.choose(history_of(seasonal_values(1, steps), frequency, season))
    assert (plan.periods, plan.calendar) == (periods, calendar)


def test_a_real_effect_is_kept_whole_and_a_chance_one_shrinks_away():
    random = np.random.default_rng(0)
    real, chance = random.integers(0, 2, (2, 40, 300 + HORIZON)).astype(float)
    known = (Covariate("real", "known", real), Covariate("chance", "known", chance))
    slopes = Effects.estimate(history_of(seasonal_values(40) + 6 * real[:, :300], known=known), 7).slopes
    assert slopes[:, 0] == pytest.approx(6 * real.std(), rel=0.1)
    assert np.median(np.abs(slopes[:, 1])) < 0.005


def test_drawn_windows_are_distinct_in_range_and_spread_over_the_season():
    low, high = np.array([5, 9, 0]), np.array([705, 3, 700])
    rows, origins = draw(low, high, 200)
    assert len(set(zip(rows, origins, strict=True))) == 200
    assert ((low[rows] <= origins) & (origins < high[rows])).all()
    assert len(set(origins % 7)) == 7

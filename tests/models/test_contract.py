"""What every model in the catalogue must do. Each scenario is one real run, from a file, of all selected models."""

import numpy as np
import pandas as pd
import pytest

import tccast
from tccast.models.catalogue import BUILT_IN, find
from tests.builders import seasonal_values

STEPS, HORIZON, ORIGINS, STEP = 190, 7, 4, 3
OPTIONS = {"horizon": HORIZON, "origins": ORIGINS, "step": STEP, "lookback": 22, "season": 7}
SECOND_ORIGIN = STEPS - HORIZON - (ORIGINS - 2) * STEP
# The contract does not depend on how long a model trains, or on which weights it loads.
BRIEF = {"steps": 8}
SMALL_WEIGHTS = {"chronos": {"weights": "amazon/chronos-bolt-tiny"}}

pytestmark = pytest.mark.parametrize("name", [listing.name for listing in BUILT_IN])


def panel():
    """Unequal lengths, gaps on both sides of the origins, and covariates of every role and type."""
    random = np.random.default_rng(0)
    values = seasonal_values(3, STEPS)
    values[0, [40, 41, 120, SECOND_ORIGIN - 2, SECOND_ORIGIN - 1, SECOND_ORIGIN + 3]] = np.nan
    values[1, :60] = np.nan
    values[2] -= 45
    frame = long_table(dict(zip("abc", values, strict=True)))
    frame["price"] = random.normal(10, 1, len(frame))
    frame["event"] = random.choice(["none", "fair"], len(frame))
    frame["visits"] = random.normal(100, 10, len(frame))
    frame["weather"] = random.choice(["rain", "sun"], len(frame))
    frame["region"] = frame["shop"].map({"a": "north", "b": "south", "c": "north"})
    frame.loc[frame["day"] == day(SECOND_ORIGIN - 1), "visits"] = np.nan
    return frame


def poisoned(frame):
    """Everything that is not knowable at the second origin is overwritten."""
    frame, random = frame.copy(), np.random.default_rng(1)
    later, beyond = frame["day"] >= day(SECOND_ORIGIN), frame["day"] >= day(SECOND_ORIGIN + HORIZON)
    frame.loc[later, ["y", "visits"]] = random.normal(-500, 900, (later.sum(), 2))
    frame.loc[later, "weather"] = "hail"
    frame.loc[beyond, ["price", "event"]] = [-1e4, "auction"]
    return frame


def awkward_panel():
    random, steps = np.random.default_rng(2), np.arange(STEPS)
    usual = seasonal_values(1, STEPS)[0]
    series = {
        "usual": usual,
        "constant": np.full(STEPS, 5.0),
        "zero": np.zeros(STEPS),
        "intermittent": random.poisson(0.1, STEPS).astype(float),
        "short": np.where(steps >= SECOND_ORIGIN - STEP - 3, usual, np.nan),
        "ended": np.where(steps < 100, usual, np.nan),
    }
    return long_table(series)


def day(step):
    return pd.Timestamp("2022-01-03") + pd.Timedelta(days=step)


def long_table(series):
    days = pd.date_range(day(0), periods=STEPS)
    return pd.concat([pd.DataFrame({"shop": key, "day": days, "y": y}) for key, y in series.items()], ignore_index=True)


@pytest.fixture(scope="module")
def run_all(request, tmp_path_factory):
    items = [item for item in request.session.items if item.module is request.module]
    names = list(dict.fromkeys(item.callspec.params["name"] for item in items))
    settings = {
        name: {key: value for key, value in BRIEF.items() if key in find(name).model_class.model_fields}
        | SMALL_WEIGHTS.get(name, {})
        for name in names
    }

    def run(frame, wanted=lambda name: True, **options):
        chosen = list(filter(wanted, names))
        folder = tmp_path_factory.mktemp("contract")
        frame.to_csv(folder / "data.csv", index=False)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TCCAST_HOME", str(folder))
            finished = tccast.compare(
                folder / "data.csv", chosen, settings={name: settings[name] for name in chosen}, target="y", **options
            )
            return finished.results(), finished.backtests()

    return run


PANEL = {**OPTIONS, "id": "shop", "known": ["price", "event"], "static": "region", "country": "FR"}


@pytest.fixture(scope="module")
def clean(run_all):
    return run_all(panel(), **PANEL)


@pytest.fixture(scope="module")
def dirty(run_all):
    return run_all(poisoned(panel()), **PANEL)


@pytest.fixture(scope="module")
def awkward(run_all):
    return run_all(awkward_panel(), id="shop", **OPTIONS)


@pytest.fixture(scope="module")
def bare(run_all):
    """Numbered steps, no season, one step ahead, and every test window."""
    values = 1e9 + 1e6 * np.random.default_rng(3).normal(size=60).cumsum()
    frame, task = pd.DataFrame({"y": values}), {"horizon": 1, "season": 1}
    # The ensemble takes only the rolling protocol, which is given the same twelve origins.
    ensemble = run_all(frame, lambda name: name == "auto", origins=12, **task)
    others = run_all(frame, lambda name: name != "auto", protocol="paper", **task)
    return lambda name: ensemble if name == "auto" else others


def forecasts(outcome, name):
    state, table = outcome
    row = state.row(name)
    if row.status == "skipped" and find(name).family == "Pretrained" and "hub" in row.reason.lower():
        pytest.skip(row.reason)
    assert row.status == "done", row.reason
    return table[table["model"] == name].set_index(["cutoff", "unique_id", "ds"]).drop(columns="model")


def test_a_panel_with_gaps_gets_finite_ordered_quantiles_for_every_point(clean, name):
    table = forecasts(clean, name)
    assert len(table) == ORIGINS * 3 * HORIZON
    assert np.isfinite(table.drop(columns="y")).all(axis=None)
    assert (table.filter(like="q0").diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)
    assert (table["q0.9"] > table["q0.1"]).any()


def test_poison_after_an_origin_changes_no_forecast_up_to_it(clean, dirty, name):
    before, after = (forecasts(outcome, name).drop(columns="y") for outcome in (clean, dirty))
    safe = before.index.get_level_values("cutoff") < day(SECOND_ORIGIN)
    assert safe.sum() == 2 * 3 * HORIZON
    pd.testing.assert_frame_equal(before[safe], after[safe], rtol=1e-6, atol=1e-6)
    assert not np.allclose(before[~safe], after[~safe]), "later origins must see the newer observations"


def test_every_model_is_scored_on_the_observed_points_only(clean, name):
    observed = forecasts(clean, name)["y"].notna().sum()
    assert clean[0].row(name).results[0].errors.count.sum() == observed < ORIGINS * 3 * HORIZON


def test_constant_zero_short_and_ended_series_do_not_fail_a_panel(awkward, name):
    table = forecasts(awkward, name)
    assert (table.drop(columns="y") >= 0).all(axis=None)
    assert table["forecast"].max() < 300
    assert table.xs("constant", level="unique_id")["forecast"].to_numpy() == pytest.approx(5, abs=2.5)


def test_numbered_steps_without_a_season_are_forecast_in_their_own_units(bare, name):
    table = forecasts(bare(name), name)
    assert len(table) == 12
    assert table["forecast"].to_numpy() == pytest.approx(table["y"].to_numpy(), rel=0.05)

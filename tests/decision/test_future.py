import numpy as np
import pandas as pd
import pytest

import tccast
from tccast.api.future import Future
from tccast.cli.main import main
from tests.builders import dataset_of


def shop(extra_days=0):
    """A promotion adds 50, and a fair 30. With `extra_days`, the file also holds their future."""
    random, days = np.random.default_rng(0), 300 + extra_days
    frame = pd.DataFrame({"ds": pd.date_range("2023-01-01", periods=days), "promo": random.integers(2, size=days)})
    frame["event"] = random.choice(["quiet", "fair"], days)
    frame["y"] = (100 + 50 * frame["promo"] + 30 * (frame["event"] == "fair") + random.normal(size=days)).iloc[:300]
    return frame


def run_on(frame):
    return tccast.compare(frame, "lightgbm_covariates", horizon=4, origins=2, known=["promo", "event"])


def test_the_forecast_starts_after_the_last_value_and_stays_out_of_the_history():
    run = tccast.compare(dataset_of(np.arange(40.0)), "naive", horizon=3)
    table = run.forecast("naive")
    assert table["ds"].dt.strftime("%m-%d").tolist() == ["02-10", "02-11", "02-12"]
    assert table["forecast"].tolist() == [39] * 3
    assert table["y"].isna().all()
    assert (table["q0.9"] > 39).all()
    assert [one.id for one in tccast.Run.all()] == [run.id]


def test_a_series_that_began_after_the_first_origin_is_forecast_too():
    values = np.ones((2, 60))
    values[1, :57] = np.nan
    assert set(tccast.compare(dataset_of(values), "naive", horizon=5).forecast()["unique_id"]) == {"s0", "s1"}


def test_rows_after_the_last_target_value_serve_as_the_plan():
    frame = shop(extra_days=4)
    expected = (100 + 50 * frame["promo"] + 30 * (frame["event"] == "fair")).iloc[300:]
    assert run_on(frame).forecast()["forecast"].to_numpy() == pytest.approx(expected.to_numpy(), abs=5)


def test_a_missing_plan_is_asked_for_and_a_filled_in_template_answers(tmp_path, capsys):
    run, plan, out = run_on(shop()), tmp_path / "plan.csv", tmp_path / "out.parquet"
    assert main(["forecast", run.id, "--out", str(out)]) == 2
    assert "promo and event for every step from 2023-10-28 to 2023-10-31" in capsys.readouterr().err
    assert main(["forecast", run.id, "--template", "--out", str(plan)]) == 0
    filled = pd.read_csv(plan, parse_dates=["ds"]).assign(
        promo=[0.0, 1, 0, 1], event=["quiet", "quiet", "fair", "fair"]
    )
    filled[::-1].to_csv(plan, index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    assert main(["forecast", run.id, "--future", str(plan), "--out", str(out)]) == 0
    assert pd.read_parquet(out)["forecast"].to_numpy() == pytest.approx([100, 150, 130, 180], abs=5)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda plan: plan.head(3), "for every step"),
        (lambda plan: plan.assign(ds=plan["ds"] + pd.Timedelta(days=365)), "No row of the plan falls in the horizon"),
        (lambda plan: plan.assign(event="gala"), "gala"),
        (lambda plan: plan.assign(promo="lots"), "lots"),
        (lambda plan: pd.concat([plan, plan.assign(promo=7)]), "more than once"),
    ],
)
def test_a_faulty_plan_is_refused_with_its_cause(spoil, message):
    run = run_on(shop())
    with pytest.raises(tccast.InputError, match=message):
        run.forecast(future=spoil(Future(run).template(suggest=True)))


def test_one_stores_plan_changes_only_that_store_and_a_misspelt_key_is_refused(tmp_path):
    first = shop(4).assign(store="+A")
    run = run_on(pd.concat([first, first.assign(store="B", promo=1 - first["promo"])]))
    plan = pd.DataFrame({"store": "'+A", "day": pd.date_range("2023-10-28", periods=4), "event": "fair"})
    before, after = (
        table.groupby("unique_id")["forecast"].sum() for table in (run.forecast(), run.forecast(future=plan))
    )
    assert (after["+A"] > before["+A"], after["B"]) == (True, before["B"])
    with pytest.raises(tccast.InputError, match="names none of the series"):
        run.forecast(future=plan.assign(store="a"))


def test_a_users_class_with_settings_forecasts_under_its_own_name():
    class Flat(tccast.Model):
        level: float = 0.0

        def fit(self, history, context):
            return tccast.EachOrigin(lambda seen: np.full((len(seen.targets), seen.horizon), self.level))

    run = tccast.compare("pharmacy", [Flat], settings={"Flat": {"level": 3}}, horizon=2)
    assert run.forecast("Flat")[["model", "forecast"]].to_numpy().tolist() == [["Flat", 3.0]] * 2

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import tccast
from tccast.cli.main import main
from tccast.core.dataset import Covariate
from tccast.data.outlook import ended, far_values
from tccast.runs.suite import Suite
from tccast.workflows.forecasting import Future
from tests.builders import dataset_of, gated, seasonal_values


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
        (lambda plan: plan.assign(promo="lots"), "lots"),
        (lambda plan: pd.concat([plan, plan.assign(promo=7)]), "more than once"),
    ],
)
def test_a_faulty_plan_is_refused_with_its_cause(spoil, message):
    run = run_on(shop())
    with pytest.raises(tccast.InputError, match=message):
        run.forecast(future=spoil(Future(run.results()).template(suggest=True)))


def test_a_planned_value_far_outside_the_history_is_questioned_until_it_is_forced(tmp_path, capsys):
    frame = shop(extra_days=4)
    frame.loc[302, "promo"] = 20
    run, question = run_on(frame), "'promo' is planned at 20, far outside the 0 to 1"
    command = ["forecast", run.id, "--out", str(tmp_path / "out.csv")]
    assert main(command) == 2
    assert question in capsys.readouterr().err
    plan = Future(run.results()).template()
    assert run.forecast(future=plan.assign(promo=1)).attrs["notes"] == []
    with pytest.raises(tccast.InputError, match=question):
        run.forecast(future=plan.assign(promo=20))
    assert len(run.forecast(future=plan, force=True)) == 4
    assert main([*command, "--force"]) == 0
    assert question in capsys.readouterr().out


@pytest.mark.parametrize(
    ("low", "high", "planned", "far"),
    [(-5, 30, 59, True), (-5, 30, 36, False), (0, 1, -1, True), (9.99, 10.49, 8.99, False), (9.99, 10.49, 999, True)],
)
def test_another_unit_is_far_but_a_record_or_a_price_cut_is_not(low, high, planned, far):
    covariate = Covariate("x", "known", np.array([[low, high, np.nan, planned]]))
    assert bool(far_values(dataset_of([1, 2, 3], covariates=(covariate,)))) == far


def test_the_app_asks_about_a_far_value_and_goes_on_at_a_click():
    frame = shop(extra_days=4)
    frame.loc[302, "promo"] = 20

    def page(run_id):
        import tccast.ui.results.future

        run = tccast.Run.open(run_id)
        tccast.ui.results.future.show(run.results())

    def words():
        return " ".join(element.proto.body for element in app.get("html"))

    run = run_on(frame)
    app = AppTest.from_function(page, args=(run.id,), default_timeout=60).run()
    assert "is planned at 20" in words() and "Sum of the point forecasts" not in words()
    app.button(key="future.confirm").click().run()
    for working in Suite.all():
        working.wait()
    app.run()
    assert "Sum of the point forecasts" in words()


def test_a_new_category_is_named_and_forecast_alike_from_the_file_and_from_a_plan():
    frame = shop(extra_days=4)
    known = run_on(frame)
    frame.loc[301:302, "event"] = "gala"
    tables = run_on(frame).forecast(), known.forecast(future=frame.tail(4).drop(columns="y"))
    assert tables[0]["forecast"].tolist() == tables[1]["forecast"].tolist()
    assert all("'event' has never been 'gala'" in table.attrs["notes"][0] for table in tables)


def test_an_ended_product_is_named_and_blocks_nobody(tmp_path, capsys):
    frame = shop(extra_days=4)
    run = run_on(pd.concat([frame.assign(item="a"), frame.assign(item="b"), frame.head(160).assign(item="old")]))
    assert main(["forecast", run.id, "--out", str(tmp_path / "out.csv")]) == 0
    said = capsys.readouterr().out
    assert "ended, and get no forecast: 'old' (last value 2023-06-09)" in said and "not begun" not in said
    assert pd.read_csv(tmp_path / "out.csv")["unique_id"].tolist() == ["a"] * 4 + ["b"] * 4
    plan = Future(run.results()).template()
    plan.loc[6, "promo"] = np.nan
    with pytest.raises(tccast.InputError, match="missing for the series 'b', on 2023-10-30"):
        run.forecast(future=plan)


def test_closed_days_need_no_plan_and_end_no_series():
    frame = shop(extra_days=4)
    frame = frame[frame["ds"].dt.day_of_week != 6]
    table = run_on(frame).forecast("lightgbm_covariates")
    assert (table["forecast"] == 0).tolist() == [False, True, False, False]
    assert not any("ended" in note or "lack" in note for note in table.attrs["notes"])


def test_a_category_in_other_case_is_not_new():
    run = run_on(shop(extra_days=4))
    plan = Future(run.results()).template()
    assert run.forecast(future=plan.assign(event=plan["event"].str.upper())).equals(run.forecast())


def test_a_short_gap_or_a_closure_like_last_years_is_no_end():
    values = np.ones((4, 700))
    values[0, -1] = values[1, -20:] = values[2, -100:] = values[3, -100:] = np.nan
    values[2, 240:330] = np.nan
    assert ended(dataset_of(values)) == ["s3"]
    hours = np.ones((2, 2400))
    hours[0, -62:] = hours[1, -1000:] = np.nan
    assert ended(dataset_of(hours, "h")) == ["s1"]


def test_auto_refits_only_the_members_that_it_used(tmp_path):
    settings = {"auto": {"members": "linear,theta,Gated"}}
    run = tccast.compare(dataset_of(seasonal_values()), ["auto", gated(tmp_path)], settings=settings, detach=True)
    run.job.skip("Gated")
    used = {name for name, weight in run.wait().results().row("auto").results[0].weights.items() if weight}
    (refit,) = Future(run.results(), "auto").suite({"one": None}).proposals.values()
    assert {entry.name for entry in refit.spec.entries} == {"seasonal_naive", "auto", *used}
    assert run.forecast("auto")["forecast"].notna().all()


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

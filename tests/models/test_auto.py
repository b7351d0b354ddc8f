import numpy as np
import pandas as pd
import pytest

import tccast
from tccast.models.auto import choose_weights
from tests.builders import dataset_of, gated, seasonal_values, with_more

DATA = dataset_of(seasonal_values(3, 260))
ASKED = {"horizon": 7, "origins": 3, "settings": {"auto": {"members": "naive,linear,theta"}}}


def weights(run):
    return run.results().row("auto").results[0].header.details["explanation"]["values"]


def test_opposite_errors_are_blended_and_a_poor_member_gets_next_to_nothing():
    noise = np.random.default_rng(0).normal(size=(3, 200, 10))
    chosen = choose_weights(noise + np.reshape([1, -1, 0], (3, 1, 1)) * 2 + [[[0]], [[0]], [[20]]] * noise)
    assert chosen == pytest.approx([0.5, 0.5, 0], abs=0.1)


def test_its_forecast_is_the_weighted_mean_of_its_members_rows_and_it_is_charged_their_time():
    run = tccast.compare(DATA, "auto", **ASKED)
    points = run.backtests().pivot(index=["unique_id", "ds"], columns="model", values="forecast")
    shares = pd.Series(weights(run))
    assert shares["naive"] < 0.1
    assert points["auto"].to_numpy() == pytest.approx((points[shares.index] @ shares).to_numpy())
    assert run.table()["seconds"]["auto"] > run.table()["seconds"][shares.index].sum()


def test_its_weights_do_not_depend_on_the_scored_origins():
    poisoned = DATA.values.copy()
    poisoned[:, -21:] = poisoned[:, -22, None]  # naive is now perfect on every scored point
    assert weights(tccast.compare(dataset_of(poisoned), "auto", **ASKED)) == weights(
        tccast.compare(DATA, "auto", **ASKED)
    )


def test_a_refit_weighs_the_members_by_the_origins_that_have_passed_too():
    values = seasonal_values(3, 400)
    values[:, 280:] = 50 + np.random.default_rng(0).normal(size=(3, 120)).cumsum(axis=1) / 10
    asked = {"horizon": 7, "origins": 17, "season": 7, "settings": {"auto": {"members": "naive,seasonal_naive"}}}
    once, again = (weights(tccast.compare(dataset_of(values), "auto", fits=fits, **asked))["naive"] for fits in (1, 4))
    assert once < 0.1 and again > once


def test_members_that_are_already_fitted_are_reused():
    earlier = tccast.compare(DATA, "linear", horizon=7, origins=3).table()
    assert tccast.compare(DATA, "auto", **ASKED).table()["seconds"]["linear"] == earlier["seconds"]["linear"]


def test_a_member_that_overruns_the_time_limit_is_left_out_until_the_run_is_resumed(tmp_path):
    run = tccast.compare(DATA, ["auto", gated(tmp_path)], time_limit=5, settings={"auto": {"members": "linear,Gated"}})
    assert run.table()["status"][["auto", "Gated"]].tolist() == ["done", "skipped"]
    assert "No result from Gated (skipped)." in run.verdict().cautions
    run.resume().cancel()
    assert weights(run) == {"linear": 1.0}
    (tmp_path / "open").touch()
    assert weights(run.resume().wait()).keys() == {"linear", "Gated"}


def test_an_ensemble_added_later_gets_validation_forecasts_from_a_member_that_had_none():
    run = tccast.compare(DATA, "sarima", horizon=7, origins=3)
    for name in ("chronos2", "lightgbm"):  # the default members that this test can do without
        with_more(run, [name]).job.skip(name)
        run.wait()
    assert "sarima" in weights(with_more(run, ["auto"]).wait())


def test_a_model_added_to_a_finished_run_is_scored_beside_the_kept_rows():
    run = tccast.compare(DATA, "linear", horizon=7, origins=3)
    before = run.table()
    after = with_more(run, ["naive"]).wait().table()
    assert after.loc[before.index, :"notes"].equals(before.loc[:, :"notes"])
    assert after["mae"]["naive"] == tccast.compare(DATA, "naive", horizon=7, origins=3).table()["mae"]["naive"]


def test_the_paper_protocol_is_refused_before_anything_is_queued():
    with pytest.raises(tccast.InputError, match="rolling"):
        tccast.compare(DATA, "auto", protocol="paper")

"""A run that is changed or deleted from two places, or whose models change under it, shows no stale number."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import tccast
from tccast.data.options import ReadOptions
from tccast.results.recipe import Recipe
from tccast.runs.store.uploads import Upload
from tccast.runs.store.workspace import PACKAGE
from tccast.workflows.comparing import propose
from tccast.workflows.forecasting import Future
from tccast.workflows.loading import read_file
from tccast.workflows.sweep import Sweep
from tests.builders import dataset_of, gated, scripted, seasonal_values, until, with_more

DATA = dataset_of(seasonal_values(2, 150))
PLUG_IN = """
import numpy as np, tccast, level
class Flat(tccast.Model):
    def fit(self, history, context):
        return tccast.EachOrigin(lambda seen: np.full((1, seen.horizon), level.LEVEL))
"""


def test_an_older_view_of_a_run_undoes_no_change():
    first = tccast.compare(DATA, "naive")
    second, third = tccast.Run.open(first.id), tccast.Run.open(first.id)
    assert second.results().spec.title == third.results().spec.title == "data"
    with_more(first, ["theta"]).wait()
    second.rename("Renamed")
    with_more(third, ["croston"]).wait()
    first.resume()
    run = tccast.Run.open(first.id)
    assert run.results().spec.title == first.results().spec.title == "Renamed"
    assert run.table()["mae"].equals(tccast.compare(DATA, "naive,theta,croston").table()["mae"])


def test_simultaneous_changes_lose_none_that_was_accepted():
    run = tccast.compare(DATA, "naive")

    def change(name):
        view = tccast.Run.open(run.id)
        try:
            with_more(view, [name])
        except tccast.InputError:  # another's model is at work
            return None
        finally:
            view.rename(name)
        return name

    with ThreadPoolExecutor(3) as pool:
        accepted = set(filter(None, pool.map(change, ["theta", "croston", "linear"])))
    table = run.wait().table()
    assert accepted and set(table.index) == {"naive", "seasonal_naive", *accepted}
    assert set(table["status"]) == {"done"}


def test_a_result_in_another_models_slot_is_not_accepted():
    run = tccast.compare(DATA, "naive,theta")
    before = run.table()["mae"]
    naive, theta = (run.results().row(name).results[0].path for name in ("naive", "theta"))
    shutil.copy(naive, theta)
    assert not run.results().row("theta").done
    assert run.resume().wait().table()["mae"].equals(before)


def test_auto_is_weighed_again_after_a_cancel_that_came_between_it_and_its_member(tmp_path):
    (early := tmp_path / "early").mkdir()
    member, later = gated(early), scripted("Later", lambda: until((tmp_path / "open").exists))
    run = tccast.compare(DATA, ["auto", member, later], settings={"auto": {"members": "linear,Gated"}}, detach=True)
    for name in ("Gated", "Later"):
        run.job.skip(name)
    assert run.wait().results().row("auto").results[0].weights.keys() == {"linear"}
    (early / "open").touch()
    run.resume()
    until(lambda: run.results().row("Gated").done)
    run.cancel()
    assert run.results().row("auto").status == "cancelled"
    (tmp_path / "open").touch()
    assert run.resume().wait().results().row("auto").results[0].weights.keys() == {"linear", "Gated"}


@pytest.fixture
def plug_in(tmp_path):
    """Runs a script where the model `flat` is installed. It forecasts a level that another module holds."""
    (tmp_path / "flat.py").write_text(PLUG_IN)
    (tmp_path / "level.py").write_text("LEVEL = 1.0")
    (metadata := tmp_path / "flat-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: flat\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[tccast.models]\nflat = flat:Flat")
    return lambda script: subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()


def test_an_edited_plug_in_forecasts_afresh(plug_in, tmp_path):
    script = """
import tccast, tccast.workflows.forecasting
run = (tccast.Run.all() or [tccast.compare("pharmacy", "flat")])[0]
print(tccast.workflows.forecasting.Future(run.results(), "flat").suite({"forecast": None}).standing().status)
print(run.forecast("flat")["forecast"][0])
"""
    assert plug_in(script) == ["None", "1.0"]
    (tmp_path / "level.py").write_text("LEVEL = 20.0")
    assert plug_in(script) == ["done", "20.0"]
    (tmp_path / "flat.py").write_text(PLUG_IN.replace("level.LEVEL", "300.0"))
    assert plug_in(script) == ["None", "300.0"]  # the app, which only looks, is not shown the old one either


def test_other_weights_in_a_chronos_folder_are_not_answered_from_the_cache(tmp_path):
    def result_name():
        folder = (
            propose(Recipe(models=["chronos"], settings={"chronos": {"weights": str(tmp_path)}}), DATA).save().folder
        )
        return folder.result_path(folder.units[-1]).name

    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_bytes(b"first")
    before = result_name()
    assert result_name() == before
    (tmp_path / "model.safetensors").write_bytes(b"other")
    assert result_name() != before


def stored(workspace):
    return {name: len(list(workspace.glob(f"{name}/*"))) for name in ("runs", "suites", "datasets", "uploads")}


def test_the_last_run_on_a_data_set_takes_all_that_was_made_from_it_and_nothing_else(workspace):
    other = tccast.compare(DATA, "naive")
    other.forecast()
    before = stored(workspace)
    sales = pd.DataFrame({"ds": pd.date_range("2024-01-01", periods=200), "promo": np.arange(200) % 5 // 4})
    upload = Upload.of_file(sales.assign(y=seasonal_values(1, 200)[0]).to_csv(index=False).encode(), "sales.csv")
    dataset = read_file(upload.path, ReadOptions(known=("promo",)), "sales.csv").dataset
    first, last = (tccast.compare(dataset, name, horizon=7) for name in ("naive", "lightgbm_covariates"))
    plan = Future(last.results(), "lightgbm_covariates").template(suggest=True)
    last.forecast("lightgbm_covariates", plan.to_csv(index=False).encode())
    Sweep(Recipe(models=["linear"]), dataset, (7, 14)).suite.start().wait()
    everything = stored(workspace)
    first.delete()
    assert stored(workspace) == everything | {"runs": everything["runs"] - 1}
    last.delete()
    assert [one.title for one in Upload.all()] == ["sales.csv"]  # it stays listed until it is deleted itself
    upload.delete()
    assert stored(workspace) == before
    assert Future(other.results()).suite({"forecast": None}).standing().status == "done"


def test_deleting_keeps_the_data_of_a_run_that_cannot_be_read(workspace):
    newer, deleted = (tccast.compare(DATA, "naive") for _ in range(2))
    newer.job.folder.spec_path.write_text(json.dumps({"format": 99, "data": DATA.fingerprint}))
    deleted.delete()
    assert stored(workspace)["datasets"] == 1
    tccast.Run.open(newer.id).delete()
    assert stored(workspace)["datasets"] == 0


def test_a_run_that_another_tab_has_deleted_says_so_and_stays_deleted():
    run = tccast.compare(DATA, "naive")
    page = AppTest.from_file(PACKAGE.parent / "app.py", default_timeout=60).switch_page("pages/History.py").run()
    tccast.Run.open(run.id).delete()
    for change in (run.delete, run.resume, lambda: run.rename("x"), lambda: with_more(run, ["theta"])):
        with pytest.raises(tccast.InputError, match="has been deleted"):
            change()
    page.button(key=f"delete.{run.id}").click().run()
    assert not page.exception
    assert any("has been deleted" in element.proto.body for element in page.get("html"))
    assert tccast.Run.all() == []

"""Background runs, with real processes."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from itertools import count, takewhile
from pathlib import Path

import numpy as np
import psutil
import pytest

import tccast
from tccast.runs.store import provenance
from tccast.runs.store.folder import RunFolder
from tests.builders import alive, dataset_of, gated, scripted, seasonal_values, until

DATA = dataset_of(seasonal_values(2, 120))


def hold(folder):
    """A run whose last model is under way, and its processes from that model's up to the runner."""
    run = tccast.compare(DATA, ["naive", gated(folder)], detach=True)
    until((folder / "pid").exists)
    process = psutil.Process(int((folder / "pid").read_text()))
    return run, [process, *takewhile(lambda parent: parent.pid != os.getpid(), process.parents())]


@pytest.fixture
def held(tmp_path):
    run, processes = hold(tmp_path)
    yield run, processes
    run.job.cancel()


def statuses(run):
    return {row.entry.name: row.status for row in run.results().rows}


def test_rows_land_while_later_models_still_run(held, tmp_path):
    run, _ = held
    assert statuses(tccast.Run.open(run.id)) == {"naive": "done", "seasonal_naive": "done", "Gated": "running"}
    (tmp_path / "open").touch()
    assert run.wait().status == "done"


def test_cancel_ends_every_process_and_keeps_finished_rows(held):
    run, processes = held
    run.cancel()
    assert run.status == "cancelled"
    assert statuses(run) == {"naive": "done", "seasonal_naive": "done", "Gated": "cancelled"}
    until(lambda: not any(map(alive, processes)))


def test_killing_any_process_leaves_a_true_status_and_no_process(tmp_path):
    outcomes = []
    for victim in count():
        (folder := tmp_path / str(victim)).mkdir()
        run, processes = hold(folder)
        processes[victim].kill()
        until(lambda run=run, processes=processes: not any(map(alive, processes)) and not run.results().active)
        found = statuses(run)
        outcomes.append(found.pop("Gated"))
        assert found == {"naive": "done", "seasonal_naive": "done"}
        if victim == len(processes) - 1:
            break
    # The model's own process fails its row, the runner leaves it undone, and those between do either.
    assert (outcomes[0], outcomes[-1], set(outcomes)) == ("failed", "interrupted", {"failed", "interrupted"})


def test_runs_take_the_machine_in_order_of_arrival(held, tmp_path):
    log = tmp_path / "order"

    def signing(name):
        return scripted(name, lambda: log.write_text((log.read_text() if log.exists() else "") + name))

    later = [tccast.compare(DATA, [signing(name)], detach=True) for name in "ABC"]
    assert [run.status for run in later] == ["queued"] * 3
    later[1].cancel()
    (tmp_path / "open").touch()
    assert [run.wait().status for run in later] == ["done", "cancelled", "done"]
    assert list(dict.fromkeys(log.read_text())) == ["A", "C"]


def test_a_model_that_crashes_or_raises_takes_only_its_own_row_down():
    models = [scripted("Crash", lambda: os._exit(7)), scripted("Raise", lambda: 1 / 0), scripted("Fine", lambda: None)]
    table = tccast.compare(DATA, models).table()
    assert table["status"].to_dict() == {"seasonal_naive": "done", "Fine": "done", "Crash": "failed", "Raise": "failed"}
    assert "exit code 7" in table.loc["Crash", "reason"]
    assert "division by zero" in table.loc["Raise", "reason"]


def test_an_equal_comparison_is_answered_from_the_cache_without_a_job():
    first = tccast.compare(DATA, ["linear"], horizon=5)
    again = tccast.compare(DATA, ["linear"], horizon=5, detach=True)
    assert again.table().equals(first.table())
    assert not again.job.runner.log.exists()


@pytest.mark.parametrize(
    "change",
    [
        {"horizon": 6},
        {"data": dataset_of(DATA.values + np.eye(2, 120))},
        {"settings": {"linear": {"scope": "scored"}}},
    ],
)
def test_other_data_task_or_settings_are_not_answered_from_the_cache(change):
    asked = {"data": DATA, "models": ["linear"], "horizon": 5}
    tccast.compare(**asked)
    assert tccast.compare(**asked | change).job.runner.log.exists()


def test_a_result_is_not_reused_once_other_gpus_are_visible(monkeypatch):
    tccast.compare(DATA, ["naive"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "7")
    assert tccast.compare(DATA, ["naive"]).job.runner.log.exists()


def test_a_change_of_the_engines_source_empties_the_cache(tmp_path):
    copy = shutil.copytree(provenance.PACKAGE, tmp_path / "tccast", ignore=shutil.ignore_patterns("__pycache__"))
    script = "import tccast; print(tccast.compare('pharmacy', ['naive']).job.runner.log.exists())"

    def is_computed():
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "True\n"

    assert is_computed()
    assert not is_computed()
    with (copy / "evaluation" / "metrics.py").open("a") as file:
        file.write("# changed\n")
    assert is_computed()


def test_a_run_whose_id_is_taken_gets_another(monkeypatch):
    first = tccast.compare(DATA, ["naive"])
    suffixes = iter([first.id[-4:], "other"])
    monkeypatch.setattr("secrets.token_hex", lambda size: next(suffixes, "draft"))
    assert RunFolder.create(first.results().spec, DATA).path.name == first.id[:-4] + "other"
    assert first.status == "done"


def test_a_truncated_result_is_not_shown_and_resume_redoes_only_that():
    run = tccast.compare(DATA, ["naive", "linear"])
    before = run.table()["mae"]
    *kept, damaged = (row.results[0].path for row in run.results().rows)
    written = [path.stat().st_mtime_ns for path in kept]
    damaged.write_bytes(damaged.read_bytes()[:500])
    until(lambda: statuses(run)["linear"] == "interrupted")
    assert run.resume().wait().table()["mae"].equals(before)
    assert [path.stat().st_mtime_ns for path in kept] == written


def test_a_run_outlives_the_process_that_started_it():
    script = "import tccast; print(tccast.compare('pharmacy', ['linear'], detach=True).id)"
    run_id = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.strip()
    assert tccast.Run.open(run_id).wait().status == "done"


def test_a_model_can_appear_twice_with_different_settings():
    settings = {"linear@alone": {"scope": "scored"}}
    table = tccast.compare(DATA, "linear,linear@alone", settings=settings, score="s1").table()
    assert table.loc[["linear", "linear@alone"], "saw"].tolist() == ["2 series", "1 series"]
    assert table.loc["linear", "mae"] != table.loc["linear@alone", "mae"]


def test_the_long_table_lines_forecasts_up_with_their_dates():
    run = tccast.compare(dataset_of(np.arange(40.0)), ["naive"], horizon=3, origins=2)
    table = run.backtests().query("model == 'naive'")
    assert list(table.columns[:7]) == ["model", "unique_id", "cutoff", "ds", "y", "forecast", "q0.1"]
    assert table["y"].tolist() == [34, 35, 36, 37, 38, 39]
    assert table["forecast"].tolist() == [33] * 3 + [36] * 3
    assert (table["ds"] - table["cutoff"]).dt.days.tolist() == [1, 2, 3] * 2


@pytest.mark.parametrize("run_id", ["..", "../datasets", "20270101-000000-abcd", str(Path.home())])
def test_a_run_id_cannot_name_another_folder(run_id):
    with pytest.raises(tccast.InputError, match="There is no run"):
        tccast.Run.open(run_id)


def test_spawned_processes_as_on_windows_and_macos_give_the_forked_numbers(tmp_path, monkeypatch):
    models = ["holt_winters", "lightgbm", scripted("Own", lambda: print(multiprocessing.current_process()))]
    forked = tccast.compare(DATA, models).backtests()
    (tmp_path / "sitecustomize.py").write_text("import tccast.core.processes as chosen; chosen.START_METHOD = 'spawn'")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.setenv("TCCAST_HOME", str(tmp_path / "spawned"))
    run = tccast.compare(DATA, models)
    assert run.backtests().equals(forked)
    until(lambda: "SpawnProcess" in run.job.runner.log.read_text())

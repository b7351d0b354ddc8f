"""Whatever goes wrong, finished results stay, the status is true, and resume gives the undisturbed numbers."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import tccast
from tccast.cli.main import main
from tccast.core.processes import child_process
from tccast.results.recipe import Recipe
from tccast.runs.deleting import free_space
from tccast.runs.jobs.runner import Runner
from tccast.runs.suite import Suite
from tccast.runs.workers import comparison
from tccast.workflows.comparing import propose
from tests.builders import alive, dataset_of, gated, scripted, seasonal_values, until, with_more

DATA = dataset_of(seasonal_values(2, 150))
MODELS = ["linear", "theta", "lightgbm"]
FORMAT_1 = Path(__file__).parent / "format_1"


def processes_of(workspace):
    """Forked children keep the runner's command line and environment."""
    found = psutil.process_iter(["cmdline", "ppid", "environ"])
    return [
        one
        for one in found
        if "tccast.runs.jobs.serving" in (one.info["cmdline"] or ())
        and (one.info["environ"] or {}).get("TCCAST_HOME") == str(workspace)
        and alive(one)
    ]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TCCAST_HOME", str(tmp_path_factory.mktemp("undisturbed")))
        return tccast.compare(DATA, MODELS).backtests()


@pytest.mark.parametrize("finished", [0, 1, 3])
@pytest.mark.parametrize("fault", ["cancel", "kill the runner", "kill everything"])
def test_a_fault_just_as_a_result_lands_loses_nothing(workspace, undisturbed, fault, finished):
    run = tccast.compare(DATA, MODELS, detach=True)
    until(lambda: len(list(run.job.folder.path.glob("results/[0-9]*.npz"))) >= finished)
    kept = {row.results[0].path: row.results[0].path.stat().st_mtime_ns for row in run.results().ranked}
    victims = sorted(processes_of(workspace), key=lambda one: one.info["ppid"] != os.getpid())  # the runner first
    assert victims or finished
    if fault == "cancel":
        run.cancel()
    else:
        subprocess.run(["kill", "-9", *(str(one.pid) for one in victims[: 1 if fault == "kill the runner" else None])])
    # A dying process drops out of the list a moment before the system frees its locks.
    until(lambda: not processes_of(workspace) and not run.results().active)
    assert run.status in ("cancelled" if fault == "cancel" else "interrupted", "done")
    assert run.resume().wait().backtests().equals(undisturbed)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept


def test_a_killed_runner_in_the_queue_holds_nobody_up(workspace, tmp_path):
    first = tccast.compare(DATA, [gated(tmp_path)], detach=True)
    second, third = (tccast.compare(DATA, [name], detach=True) for name in ("naive", "linear"))
    next(one for one in processes_of(workspace) if any(second.id in file.path for file in one.open_files())).kill()
    (tmp_path / "open").touch()
    assert [run.wait().status for run in (first, third, second)] == ["done", "done", "interrupted"]


@pytest.mark.parametrize("room", [50_000, 1_000])
def test_a_full_disk_saves_no_partial_result_and_resume_finishes(workspace, room):
    """A cap on the size of files fails a write midway, as a full disk does."""
    script = f"""
import resource, sys, tccast
from tccast.runs.store.datasets import save_dataset
from tccast.cli.main import main
save_dataset(tccast.load("pharmacy"))
resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
sys.exit(main("compare pharmacy --models linear --origins 100 --step 1".split()))
"""
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert done.returncode == 1
    assert "File too large" in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert not list(workspace.glob("runs/*/results/*.npz"))
    assert [run.resume().wait().status for run in tccast.Run.all()] == (["done"] if room > 1_000 else [])


def test_nan_and_memory_errors_fail_their_own_rows_with_the_cause():
    class Blank(tccast.Model):
        def fit(self, history, context):
            return tccast.EachOrigin(lambda seen: np.full((2, seen.horizon), np.nan))

    table = tccast.compare(DATA, [Blank, scripted("Greedy", lambda: np.ones(2**50)), "linear"]).table()
    assert table["status"].to_dict() == {
        "linear": "done",
        "seasonal_naive": "done",
        "Blank": "failed",
        "Greedy": "failed",
    }
    assert "NaN" in table["reason"]["Blank"]
    assert "ran out of memory" in table["reason"]["Greedy"]


def test_a_model_that_leaves_the_machine_too_little_memory_is_ended():
    folder = tccast.compare(DATA, "naive").job.folder
    folder.result(unit := folder.units[0]).path.unlink()
    comparison._isolated(folder, [unit], time.time() + 60, child_process(time.sleep, 600), reserve=2**60)
    assert "ran out of memory" in folder.stop(unit).reason


def test_a_model_that_hangs_can_be_skipped_while_the_others_go_on(workspace, tmp_path):
    run = tccast.compare(DATA, [gated(tmp_path), scripted("Later", lambda: None)], detach=True)
    until((tmp_path / "pid").exists)
    assert main(["cancel", run.id, "--model", "Gated"]) == 0
    assert run.wait().table()["status"][["Gated", "Later"]].tolist() == ["skipped", "done"]
    until(lambda: not processes_of(workspace))


def test_simultaneous_starts_all_finish_and_identical_ones_are_computed_once():
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda number: tccast.compare(DATA, "linear", horizon=4 + number % 2), range(8)))
    assert {run.status for run in runs} == {"done"}
    assert len({run.id for run in runs}) == 8
    assert len({run.table()["seconds"]["linear"] for run in runs}) == 2


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("damage", [flip_a_bit, lambda path: path.write_bytes(path.read_bytes()[:100])])
def test_a_damaged_data_set_is_named_and_loading_the_data_again_mends_it(workspace, capsys, damage):
    run = tccast.compare("pharmacy", "naive")
    damage(*workspace.glob("datasets/*.npz"))
    assert main(["show", run.id]) == 2
    assert "missing or damaged" in capsys.readouterr().err
    assert tccast.Run.open(run.id).job.listing()["status"] == "done"
    assert set(tccast.compare("pharmacy", "linear").table()["status"]) == {"done"}
    assert main(["show", run.id]) == 0


def test_a_flipped_bit_in_a_result_is_neither_shown_nor_reused():
    run = tccast.compare(DATA, "naive")
    forecasts = run.backtests()
    flip_a_bit(run.results().row("naive").results[0].path)
    assert not run.results().row("naive").done
    assert tccast.compare(DATA, "naive").backtests().equals(forecasts)


def test_a_model_that_cannot_be_pickled_is_refused_before_there_is_a_run():
    with pytest.raises(tccast.InputError, match=r"Locked cannot be sent.*lock"):
        tccast.compare(DATA, [scripted("Locked", threading.Lock().acquire)])
    assert tccast.Run.all() == []


@pytest.mark.parametrize(
    "waiting",
    ["forecast RUN --model naive --out out.csv", "sweep pharmacy", "study ablation pharmacy --horizons 7", "profile"],
)
def test_killing_whoever_waits_for_unlisted_work_ends_that_work(workspace, tmp_path, waiting):
    run = tccast.compare(DATA, ["naive", gated(tmp_path)], detach=True)  # holds the others in the queue
    until((tmp_path / "pid").exists)
    command = [sys.executable, "-m", "tccast", *waiting.replace("RUN", run.id).split()]
    with subprocess.Popen(command, cwd=tmp_path) as waiter:
        (mark,) = until(lambda: list(workspace.rglob("*.waiter")))
        assert Runner(mark.parent).status == "queued"
        waiter.kill()
    until(lambda: Runner(mark.parent).status == "cancelled", seconds=30)
    run.cancel()


def test_a_forecast_at_work_is_listed_and_can_be_cancelled_or_killed(workspace, tmp_path, capsys):
    (tmp_path / "open").touch()
    script = f"""
import pathlib, tccast
from tests.builders import with_more, gated
run = tccast.compare("pharmacy", [gated(folder := pathlib.Path({str(tmp_path)!r}))], origins=1)
(folder / "open").unlink(), (folder / "pid").unlink(), (folder / "scored").touch()
try:
    run.forecast("Gated")
except tccast.InputError:
    (folder / "pid").unlink(), (folder / "cancelled").touch()
    run.forecast("Gated")
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[2]) as waiter:
        until(lambda: (tmp_path / "scored").exists() and (tmp_path / "pid").exists())
        main(["runs", "--json"])
        _, forecast = json.loads(capsys.readouterr().out)
        assert (forecast["title"][:11], forecast["status"]) == ("Forecast of", "running")
        main(["cancel", forecast["run"]])
        until(lambda: (tmp_path / "cancelled").exists() and (tmp_path / "pid").exists())
        waiter.kill()
    until(lambda: not processes_of(workspace), seconds=30)


def test_a_read_only_workspace_can_be_shown_and_exported(workspace, tmp_path):
    run = tccast.compare(DATA, "naive")
    for path in (workspace, *workspace.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)
    # Root ignores modes unless it gives up that right.
    bound = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []

    def call(*words):
        return subprocess.run([*bound, sys.executable, "-m", "tccast", *words], capture_output=True, text=True)

    assert run.verdict().text in call("show", run.id).stdout
    assert call("export", run.id, "--out", tmp_path / "run.zip").returncode == 0
    assert "cannot be written to" in call("delete", run.id).stderr


@pytest.mark.parametrize(
    ("shape", "options", "limit"),
    [
        ((1, 40_000), {"horizon": 10_001}, "10,000 steps in the horizon"),
        ((1, 40_000), {"lookback": 20_001}, "20,000 steps in the lookback"),
        ((1, 1_200_000), {"origins": 1_100_000, "step": 1}, "1,000,000 origins"),
        ((300, 5_000), {"origins": 1_000, "step": 1, "horizon": 200}, "50,000,000 forecast values"),
        (
            (1, 40_000),
            {"lookback": 20_000, "settings": {"lstm": {"width": 4096, "batch": 4096}}},
            "80% of this machine",
        ),
    ],
)
def test_a_task_past_a_limit_is_refused_by_name(shape, options, limit):
    with pytest.raises(tccast.InputError, match=limit):
        tccast.compare(dataset_of(np.ones(shape), None), "lstm", season=1, **options)
    assert tccast.Run.all() == []


def test_a_run_saved_in_format_1_opens_whole(workspace):
    shutil.copytree(FORMAT_1, workspace)
    (run,) = tccast.Run.all()
    table, forecasts = run.table(), run.backtests()
    assert (run.results().spec.title, run.status, run.results().dataset.covariates[0].categories) == (
        "Format 1",
        "done",
        ("open", "shut"),
    )
    assert table["status"].to_dict() == dict.fromkeys(["auto", "naive", "seasonal_naive"], "done") | {"lstm": "skipped"}
    naive = forecasts[forecasts["model"] == "naive"]
    assert naive["y"].tolist() == [20, 21, 22, 23] and naive["forecast"].tolist() == [19, 19, 21, 21]
    assert table["mae"]["naive"] == 1.5
    assert len(run.plot().data) > 2


def test_a_format_1_run_survives_a_zip_and_a_new_model_takes_no_result_that_was_left_in_its_slot(workspace, tmp_path):
    shutil.copytree(FORMAT_1, workspace)
    (run,) = tccast.Run.all()
    table, naive = run.table(), run.results().row("naive").results[0].path
    run.export(tmp_path / "run.zip")
    assert tccast.Run.from_zip(tmp_path / "run.zip").table().equals(table)
    shutil.copy(naive, naive.with_name("4-0.orphan.npz"))
    added = with_more(run, ["croston"]).wait().table()
    assert added.loc[table.index, ["status", "mae", "seconds"]].equals(table[["status", "mae", "seconds"]])
    assert added["mae"]["croston"] != table["mae"]["naive"]


def test_a_run_from_a_newer_tccast_gets_a_clear_message(workspace, capsys):
    shutil.copytree(FORMAT_1, workspace)
    (spec,) = workspace.glob("runs/*/spec.json")
    spec.write_text(json.dumps({"format": 99}))
    assert main(["show", spec.parent.name]) == 2
    assert "newer tccast (format 99). Upgrade" in capsys.readouterr().err
    assert main(["runs"]) == 0


def test_a_pickle_in_a_result_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    run = tccast.compare(DATA, "naive")
    path = run.results().row("naive").results[0].path
    with np.load(path) as stored:
        header, arrays = stored["header.json"], {name: stored[name] for name in stored if name != "header.json"}
    np.savez(path, **arrays | {"count": np.array([Trap()])})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("header.json", header)
    assert not run.results().row("naive").done
    assert not (tmp_path / "sprung").exists()


def test_freeing_space_keeps_runs_and_unfinished_suites(workspace):
    kept = tccast.compare(DATA, "naive")
    kept.forecast()
    unfinished = Suite.of(
        "study", "One", {"one": propose(Recipe(models=["lstm"]), dataset_of(seasonal_values()))}
    ).start()
    unfinished.cancel()
    tccast.compare("pharmacy", "naive").delete()
    free_space()
    assert (len(list(workspace.glob("runs/*"))), len(list(workspace.glob("datasets/*")))) == (2, 2)
    assert unfinished.standing().status == "cancelled"

"""A runner that stands by does the next job, and never outlives or outdates its starter."""

import subprocess
import sys

import psutil

import tccast
from tccast.runs.jobs import launching
from tests.builders import alive, dataset_of, scripted, seasonal_values, until

DATA = dataset_of(seasonal_values(1, 100))


def new_spare(monkeypatch):
    """No fixture: pytest changes the environment between set-up and test."""
    monkeypatch.setattr(launching, "_spares", [])
    launching.stand_by()
    launching.stand_by()
    ((_, process),) = launching._spares
    return process


def compare_and_find_the_runner(tmp_path):
    def report():
        import os

        (tmp_path / "runner").write_text(str(os.getsid(0)))
        raise ValueError("for the log")

    run = tccast.compare(DATA, ["naive", scripted("Reporting", report)])
    assert run.results().row("naive").done
    assert "for the log" in run.job.runner.log.read_text()
    return int((tmp_path / "runner").read_text())


def test_the_spare_does_the_next_job_and_writes_to_its_log(tmp_path, monkeypatch):
    spare = new_spare(monkeypatch)
    assert compare_and_find_the_runner(tmp_path) == spare.pid


def test_a_spare_from_another_workspace_is_ended_and_not_used(tmp_path, monkeypatch):
    spare = new_spare(monkeypatch)
    monkeypatch.setenv("TCCAST_HOME", str(tmp_path / "other"))
    assert compare_and_find_the_runner(tmp_path) != spare.pid
    assert spare.poll() is not None


def test_a_spare_that_was_killed_is_replaced(tmp_path, monkeypatch):
    spare = new_spare(monkeypatch)
    spare.kill()
    spare.wait()
    assert compare_and_find_the_runner(tmp_path) != spare.pid


def test_an_unused_spare_ends_with_its_starter():
    script = (
        "from tccast.runs.jobs import launching as l; l.stand_by(); print(l._spares[0][1].pid, flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as starter:
        waiting = psutil.Process(int(starter.stdout.readline()))
        starter.kill()
    until(lambda: not alive(waiting))

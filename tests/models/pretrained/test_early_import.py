"""The `chronos` package is imported beside the earlier models, in a process of its own."""

import sys

import psutil
import pytest

import tccast
from tests.builders import alive, dataset_of, gated, scripted, seasonal_values, until

DATA = dataset_of(seasonal_values(1, 100))


@pytest.fixture
def held(tmp_path, monkeypatch):
    """A run that is held in its first model, with a stand-in for the package; and the process that imported that."""
    draft, note = tmp_path / "importer.draft", tmp_path / "importer"
    (tmp_path / "chronos.py").write_text(
        f"import os, pathlib\npathlib.Path({str(draft)!r}).write_text(str(os.getpid()))\n"
        f"os.replace({str(draft)!r}, {str(note)!r})"
    )
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])

    def without_it():
        assert "chronos" not in sys.modules

    late = scripted("Late", (tmp_path / "fitted").touch)
    late.libraries = ("chronos",)
    run = tccast.compare(DATA, [gated(tmp_path), scripted("Other", without_it), late], detach=True)
    until(lambda: note.exists() and (tmp_path / "pid").exists())
    yield run, psutil.Process(int(note.read_text()))
    (tmp_path / "open").touch()
    run.wait()


def test_the_import_goes_on_during_earlier_models_and_the_fit_waits_for_its_turn(held, tmp_path):
    run, _ = held
    assert not (tmp_path / "fitted").exists()
    (tmp_path / "open").touch()
    assert {row.status for row in run.wait().results().rows} == {"done"}


def test_skipping_an_earlier_model_spares_the_waiting_process(held):
    run, _ = held
    run.job.skip("Other")
    run.job.skip("Gated")
    assert run.wait().results().row("Late").status == "done"


def test_a_cancelled_run_leaves_no_waiting_process(held):
    run, importer = held
    run.cancel()
    until(lambda: not alive(importer))


def test_the_death_of_the_waiting_process_takes_only_its_own_row(held, tmp_path):
    run, importer = held
    importer.kill()
    (tmp_path / "open").touch()
    assert [row.entry.name for row in run.wait().results().rows if row.status != "done"] == ["Late"]

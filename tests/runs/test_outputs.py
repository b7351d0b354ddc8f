"""A file is replaced only if tccast wrote it and nobody has edited it since."""

from pathlib import Path

import pandas as pd
import pytest

import tccast
from tccast.cli.main import main
from tccast.runs.store.outputs import Output
from tests.builders import seasonal_values

WRITERS = ["export", "forecast", "forecast --template"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales = pd.DataFrame({"ds": pd.date_range("2024-01-01", periods=90), "y": seasonal_values(1, 90)[0]})
    sales.to_csv("sales.csv", index=False)
    return tccast.compare("sales.csv", "naive")


def write(command, run, name, *flags):
    return main([*command.split(), run.id, "--out", name, *flags])


@pytest.mark.parametrize("command", WRITERS)
def test_the_input_and_strangers_files_are_kept_and_no_work_is_done(run, workspace, capsys, command):
    Path("link.csv").symlink_to("sales.csv")
    Path("notes.csv").write_text("mine")
    for name, reason in [("sales.csv", "is an input"), ("link.csv", "is an input"), ("notes.csv", "already exists")]:
        before = Path(name).read_bytes()
        assert write(command, run, name) == 2
        assert reason in capsys.readouterr().err
        assert Path(name).read_bytes() == before
    assert not list(workspace.glob("suites/*"))
    assert write(command, run, "notes.csv", "--force") == 0
    assert "ds" in pd.read_csv("notes.csv")


@pytest.mark.parametrize("command", WRITERS)
def test_an_earlier_output_is_replaced_until_it_is_edited(run, capsys, command):
    assert [write(command, run, "out.csv") for _ in range(2)] == [0, 0]
    Path("out.csv").write_text(edited := Path("out.csv").read_text().replace("2024", "2025"))
    assert write(command, run, "out.csv") == 2
    assert "was edited since" in capsys.readouterr().err
    assert Path("out.csv").read_text() == edited


def test_an_output_that_became_a_plan_or_another_runs_data_is_kept(run, capsys):
    assert write("forecast --template", run, "plan.csv") == 0
    assert write("forecast", run, "plan.csv", "--future", "plan.csv") == 2
    assert "is an input" in capsys.readouterr().err
    Output("made.csv", [".csv"]).write(Path("sales.csv").read_bytes())
    tccast.compare("made.csv", "naive")
    with pytest.raises(tccast.InputError, match="force=True"):
        run.export("made.csv")


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    file = Output(tmp_path / "out.csv", [".csv"])
    file.path.write_text("mine")
    with pytest.raises(tccast.InputError, match="already exists"):
        file.write(b"theirs")
    assert file.path.read_text() == "mine"


def test_a_replaced_file_keeps_its_mode_and_its_link_and_the_home_folder_is_understood(run, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    (private := tmp_path / "private.zip").touch(0o600)
    (home / "link.zip").symlink_to(private)
    run.export("~/link.zip", force=True)
    assert (home / "link.zip").is_symlink()
    assert private.stat().st_mode & 0o777 == 0o600
    assert tccast.Run.from_zip("~/link.zip").table().equals(run.table())

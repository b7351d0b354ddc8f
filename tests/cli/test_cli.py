import json
import subprocess
import sys

import pytest

import tccast
from tccast.cli.main import main

MODEL_KEYS = {"model", "status", "reason", "mae", "mse", "rmse", "mase", "smape", "wape", "coverage_80", "seconds"}
MODEL_KEYS |= {"rmsse", "bias", "chance_best"}


@pytest.fixture
def cli(capsys):
    def call(line):
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return call


def test_compare_prints_one_document_that_show_and_runs_find_again(cli):
    document = cli("compare pharmacy --models linear --horizon 14 --origins 3 --set linear.scope=scored")
    assert (document["status"], document["origins"]) == ("done", 3)
    assert [model["model"] for model in document["models"]] == ["seasonal_naive", "linear"]
    assert all(model.keys() > MODEL_KEYS and model["peak_mb"] > 0 for model in document["models"])
    assert document["noise_floor_mae"] < min(model["mae"] for model in document["models"])
    assert document["verdict"].startswith("Use ") and document["recommended"] in ("linear", "seasonal_naive")
    assert cli(f"show {document['run']}") == document
    assert [(run["run"], run["best"]) for run in cli("runs")] == [(document["run"], document["best"])]


def test_a_detached_run_can_be_cancelled_and_resumed(cli):
    run = cli("compare pharmacy --models lstm --set lstm.steps=5 --detach")["run"]
    assert cli(f"cancel {run}")["status"] == "cancelled"
    assert cli(f"resume {run}")["status"] == "done"


def test_inspect_reports_the_grid_and_each_series(cli, tmp_path):
    (tmp_path / "two.csv").write_text("date,a,b\n2024-01-01,1,5\n2024-01-02,,6\n2024-01-03,2.5,7\n2024-01-04,1,1\n")
    report = cli(f"inspect {tmp_path / 'two.csv'}")
    assert (report["frequency"], report["start"][:10], report["steps"]) == ("D", "2024-01-01", 4)
    assert report["series"] == [{"name": "a", "observed": 3, "sum": 4.5}, {"name": "b", "observed": 4, "sum": 19}]


def test_profile_measures_each_model_at_each_length(cli):
    document = cli("profile --models informer,tcct_3 --lengths 48,96 --batch 2 --device cpu")
    points = {(point["model"], point["length"]): point for point in document["points"]}
    assert (document["device"], len(points)) == ("cpu", 4)
    assert points["tcct_3", 96]["gflop"] > points["tcct_3", 48]["gflop"] > 0
    assert all(point["step_ms"] > 0 and point["peak_mb"] > 0 and point["parameters"] for point in points.values())


@pytest.mark.parametrize(
    ("line", "expected"),
    [("datasets", "CC BY-ND"), ("models", "tcct_3"), ("models lstm", "dropout"), ("inspect pharmacy", "Simulated")],
)
def test_listings_are_readable(capsys, line, expected):
    assert main(line.split()) == 0
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare pharmacy --horizon 5000", "horizon of 5000 is too long"),
        ("compare pharmacy --horizon 0", "horizon cannot be '0'"),
        ("compare pharmacy --horizon soon", "horizon cannot be 'soon'"),
        ("compare pharmacy --models lstn", "Did you mean 'lstm'"),
        ("compare pharmacy --models lstm,lstm", "chosen twice"),
        ("compare pharmacy --set lstm.widht=3", "Did you mean 'width'"),
        ("compare pharmacy --set lstm.width=-3", "lstm.width cannot be '-3'"),
        ("compare pharmacy --models naive --set lstm.width=3", "model in the settings"),
        ("compare pharmacy --set width", "MODEL.KEY=VALUE"),
        ("compare nowhere.csv", "neither a file nor a built-in"),
        ("compare pharmacy --effort huge", "invalid choice"),
        ("profile --models lstm", "Unknown TCCT preset"),
        ("show 7", "There is no run"),
    ],
)
def test_bad_input_gets_one_message_and_queues_nothing(capsys, line, message):
    assert main(line.split()) == 2
    out, error = capsys.readouterr()
    assert message in error
    assert (out, error.count("\n"), tccast.Run.all()) == ("", 1, [])


def test_the_interfaces_load_no_model_library():
    script = """
import importlib, pkgutil, sys, tccast.cli.commands, tccast.ui
from tccast.results.recipe import Recipe
from tccast.workflows.comparing import propose
from tccast.models.catalogue import catalogue
for module in pkgutil.walk_packages(tccast.ui.__path__, "tccast.ui."):
    importlib.import_module(module.name)
propose(Recipe(source="pharmacy", models=list(catalogue())))
print(sorted({"torch", "lightgbm", "statsmodels", "prophet"} & sys.modules.keys()))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_the_engine_runs_without_the_apps_packages():
    script = """
import sys
sys.modules["streamlit"] = sys.modules["plotly"] = None
from tccast.cli.main import main
sys.exit(main(["compare", "pharmacy", "--models", "naive"]))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_sweep_in_which_every_model_is_skipped_says_why(capsys):
    assert main(["sweep", "pharmacy", "--models=lstm", "--device=cuda:99", "--lookbacks=7,14"]) == 2
    assert "no device 'cuda:99'" in capsys.readouterr().err

"""The lessons and examples, with the networks cut to a few steps."""

from dataclasses import replace

import pytest

import tccast
from tccast.api import preparing
from tccast.cli.main import main
from tccast.core.options import RunOptions
from tccast.models.catalogue import find
from tccast.runs.suite import Suite
from tccast.teaching import examples
from tccast.teaching.lessons import LESSONS


def brief(comparison):
    networks = [name for name in comparison.models if find(name.partition("@")[0]).is_network]
    settings = {name: {**comparison.settings.get(name, {}), "steps": 2} for name in networks}
    return replace(comparison, settings={**comparison.settings, **settings})


@pytest.mark.parametrize("name", ["loss", "stores", "history"])
def test_a_lesson_scores_every_case_on_the_same_days_and_concludes_from_them(name):
    lesson = LESSONS[name]
    state = Suite({case: brief(one) for case, one in lesson.comparisons().items()}).start().wait()
    table = lesson.table(state)
    assert state.problems == []
    assert table[table["model"] == "seasonal_naive"]["mae"].nunique() == 1
    assert "MAE" in lesson.conclusion(state)


def test_the_modules_table_has_its_ten_rows_each_shown_what_the_module_shows_it():
    run = brief(examples.EXAMPLES["module"].comparison(RunOptions())).start().wait()
    if "hub" in (reason := run.state().row("chronos").reason or ""):
        pytest.skip(reason)
    table, saw = examples.module_table(run.state()), run.table()["saw"]
    assert set(table.index) == set(examples.MODULE_ROWS)
    assert table["module_rank"]["lightgbm_covariates"] == 1
    assert table["last_window_mae"]["naive"] != table["mae"]["naive"]
    assert [name for name in saw.index if "200 series" in saw[name]] == ["temporal_transformer"]
    assert [name for name in saw.index if "promotion" in saw[name]] == ["lightgbm_covariates"]
    assert (table["mae"] > run.noise_floor()).all()
    assert "Transformer (200 stores) ranks" in examples.ranking_differences(table)[0]


def test_prepare_goes_on_past_a_failure_and_leaves_results_that_open_at_once(monkeypatch, capsys):
    def offline():
        raise tccast.InputError("No network.")

    monkeypatch.setattr(preparing, "Comparison", lambda data, *models: examples.Comparison(data, ["linear"]))
    steps = dict(preparing.preparations())
    assert {f"Lesson: {lesson.title}" for lesson in LESSONS.values()} < steps.keys()
    chosen = [("Data", offline), ("Default", steps["The default comparison"])]
    monkeypatch.setattr("tccast.cli.commands.preparations", lambda: chosen)
    assert main(["prepare"]) == 1
    assert "Data is not ready. No network.\n1 of 2 are ready" in capsys.readouterr().out
    assert tccast.Run.all() == []
    assert not tccast.compare("pharmacy", "linear").job.log.exists()

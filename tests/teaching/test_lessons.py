"""The lessons and examples, with the networks cut to a few steps."""

from dataclasses import replace

import pytest

import tccast
from tccast.api import preparing
from tccast.cli.main import main
from tccast.models.catalogue import find
from tccast.teaching import examples
from tccast.teaching.lessons import LESSONS
from tccast.workflows.comparing import propose


def brief(recipe):
    for name in recipe.models:
        if find(name.partition("@")[0]).is_network:
            recipe = recipe.with_settings(name, steps=2)
    return recipe


def below_or_above(value, reference):
    return f"{100 * abs(value - reference) / reference:.0f}% {'below' if value < reference else 'above'}"


def loss_words(mae):
    return [f"test MAE is {mae['lstm@mae']['one store']:.2f}; trained on MSE it is {mae['lstm@mse']['one store']:.2f}"]


def stores_words(mae):
    alone, together = mae["temporal_transformer"][["1 store", "200 stores"]]
    against = below_or_above(together, mae["lightgbm"]["200 stores"])
    return [f"from {alone:.2f} alone to {together:.2f} with 200 stores", f"{against} single-store LightGBM"]


def history_words(mae):
    first, last = (
        below_or_above(min(row["lstm"], row["temporal_transformer"]), row["lightgbm"])
        for row in (mae.loc["1 year"], mae.loc["4 years"])
    )
    return [f"{first} LightGBM's with 1 year", f"{last} it with 4 years"]


@pytest.mark.parametrize(
    ("name", "words"), [("loss", loss_words), ("stores", stores_words), ("history", history_words)]
)
def test_a_lesson_scores_every_case_on_the_same_days_and_concludes_from_them(name, words):
    lesson = replace(LESSONS[name], recipe=brief(LESSONS[name].recipe))
    results = lesson.suite().finish().results()
    mae = results.table().pivot(index="case", columns="model", values="mae")
    assert results.standing.problems == ()
    assert mae["seasonal_naive"].nunique() == 1
    assert [phrase for phrase in words(mae) if phrase not in lesson.conclusion(results)] == []


def test_the_modules_table_has_its_ten_rows_each_shown_what_the_module_shows_it():
    run = tccast.Run(propose(brief(examples.EXAMPLES["module"])).start()).wait()
    if "hub" in (reason := run.results().row("chronos").reason or ""):
        pytest.skip(reason)
    table, saw = examples.module_table(run.results()), run.table()["saw"]
    assert set(table.index) == set(examples.MODULE_ROWS)
    assert table["module_rank"]["lightgbm_covariates"] == 1
    assert table["last_window_mae"]["naive"] != table["mae"]["naive"]
    assert [name for name in saw.index if "200 series" in saw[name]] == ["temporal_transformer"]
    assert [name for name in saw.index if "promotion" in saw[name]] == ["lightgbm_covariates"]
    assert (table["mae"] > run.results().noise_floor()).all()
    assert "Transformer (200 stores) ranks" in examples.ranking_differences(table)[0]


def test_prepare_goes_on_past_a_failure_and_leaves_results_that_open_at_once(monkeypatch, capsys):
    def offline():
        raise tccast.InputError("No network.")

    monkeypatch.setattr(preparing, "propose", lambda recipe: propose(recipe.with_models(["linear"])))
    steps = dict(preparing.preparations())
    assert {f"Lesson: {lesson.title}" for lesson in LESSONS.values()} < steps.keys()
    chosen = [("Data", offline), ("Default", steps["The default comparison"])]
    monkeypatch.setattr("tccast.cli.commands.preparations", lambda: chosen)
    assert main(["prepare"]) == 1
    assert "Data is not ready. No network.\n1 of 2 are ready" in capsys.readouterr().out
    assert tccast.Run.all() == []
    assert not tccast.compare("pharmacy", "linear").job.runner.log.exists()

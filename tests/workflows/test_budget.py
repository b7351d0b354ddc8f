"""Default origins and default models."""

import json
import subprocess
import sys

import numpy as np
import pytest

from tccast.core.dataset import Covariate
from tccast.core.options import TaskOptions
from tccast.results.recipe import Recipe
from tccast.workflows.comparing import propose
from tests.builders import dataset_of, seasonal_values


def task_for(dataset, models=("linear",), **options):
    return propose(Recipe(models=models, task=TaskOptions(**options)), dataset).spec.task


def default_models(dataset):
    return {entry.name: entry for entry in propose(Recipe(), dataset).spec.entries}


@pytest.mark.parametrize(("frequency", "steps"), [("30min", 3 * 17_520), ("h", 3 * 8_760), ("D", 1_200)])
def test_origins_cross_a_whole_year_and_every_weekday_at_one_time_of_day(frequency, steps):
    dataset = dataset_of(seasonal_values(1, steps), frequency)
    stamps = dataset.stamps[task_for(dataset).origins]
    assert (stamps.month.nunique(), stamps.day_of_week.nunique(), len(set(stamps.time))) == (12, 7, 1)


@pytest.mark.parametrize(
    ("frequency", "steps", "season", "fewest"), [("MS", 84, 12, 20), ("MS", 36, 12, 7), ("QS", 12, 4, 3)]
)
def test_origins_overlap_where_the_history_is_short_and_leave_two_seasons(frequency, steps, season, fewest):
    task = task_for(dataset_of(seasonal_values(1, steps, season), frequency))
    assert task.origin_count >= fewest and task.step < task.horizon and task.first_origin >= 2 * season
    assert task.fit_count > 1


def test_explicit_origins_or_step_mean_a_single_fit_and_no_overlap_of_our_own():
    dataset = dataset_of(seasonal_values(1, 1_200))
    by_count, by_step = task_for(dataset, origins=5), task_for(dataset, step=10)
    assert (by_count.origin_count, by_count.step, by_count.fit_count) == (5, 28, 1)
    assert (by_step.origin_count, by_step.step, by_step.fit_count) == (12, 10, 1)


def test_slow_models_get_fewer_origins_over_the_same_year_and_the_recipe_repeats_them():
    dataset = dataset_of(seasonal_values(30, 1_200))
    quick, slow = task_for(dataset), propose(Recipe(models=("chronos2",)), dataset)
    assert 3 <= slow.spec.task.origin_count < quick.origin_count / 2 and slow.seconds < 35
    assert slow.spec.task.first_origin - quick.first_origin < 40
    assert propose(slow.spec.recipe, dataset).spec.task == slow.spec.task


def test_short_series_in_a_panel_still_have_a_history_at_the_first_origin():
    values = seasonal_values(8, 144, 12)
    values[1:, :84] = np.nan
    task = task_for(dataset_of(values, "MS"))
    assert len(task.targets) == 8 and task.first_origin >= 84 + 24


def test_new_products_do_not_shorten_the_test():
    values = seasonal_values(4, 400)
    values[2:, :380] = np.nan
    assert task_for(dataset_of(values)).first_origin == task_for(dataset_of(values[:2])).first_origin


def test_under_three_years_of_weeks_leave_holt_winters_its_two_seasons():
    proposal = propose(Recipe(models=("holt_winters",)), dataset_of(seasonal_values(3, 143, 52), "W"))
    assert (proposal.spec.task.season, proposal.objections) == (52, {})


def test_the_default_models_follow_the_data():
    values = seasonal_values(2, 400)
    usual = default_models(dataset_of(values))
    assert set(usual) == {"naive", "seasonal_naive", "theta", "auto", "linear", "sarima", "lightgbm", "chronos2"}
    assert "croston" in default_models(dataset_of(np.random.default_rng(0).poisson(0.3, (2, 400))))
    planned = default_models(dataset_of(values, covariates=(Covariate("promo", "known", np.arange(400.0)[None] % 2),)))
    assert "promo" in planned["lightgbm_covariates"].saw and "promo" in planned["chronos2"].saw


def test_a_large_panel_does_without_members_that_would_take_minutes():
    spec = propose(Recipe(), dataset_of(seasonal_values(12_000, 300))).spec
    entries = {entry.name: entry for entry in spec.entries}
    assert spec.task.origin_count <= 12 and spec.task.fits == 1
    assert entries["auto"].members == ("linear", "lightgbm")
    assert not {"chronos", "chronos2", "sarima"} & set(entries)


def test_a_download_is_announced_and_without_a_network_the_run_completes(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [sys.executable, "-m", "tccast", "compare", "pharmacy", "--origins=4", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    summary = json.loads(done.stdout)
    assert "Chronos-2 will first download its weights (478 MB)." in done.stderr
    assert [model["model"] for model in summary["models"] if model["status"] != "done"] == ["chronos2"]
    assert summary["recommended"] and "No result from Chronos-2 (skipped)." in summary["cautions"]

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tccast.core.dataset import Covariate
from tccast.core.errors import Unsuitable
from tccast.core.options import TaskOptions
from tccast.evaluation.backtest import backtest, context_for
from tccast.evaluation.planning import plan
from tccast.models.boosting.learning import LinearStart
from tccast.models.boosting.model import Boosting
from tests.builders import dataset_of, evaluate, seasonal_values

TASK = {"horizon": 14, "origins": 3, "season": 7}


def mae(name, dataset, settings=None, **options):
    return evaluate(name, dataset, settings, **TASK | options)[0]["mae"]


@pytest.mark.parametrize("categories", [(), ("a", "b", "c")])
def test_a_perfect_covariate_gives_a_perfect_fit_only_when_known_and_used(categories):
    random = np.random.default_rng(0)
    driver = random.integers(0, 3, (2, 400)).astype(float) if categories else random.normal(size=(2, 400))
    values = 100 + [[10], [-20]] * (driver % 2 if categories else driver)
    known, past = (dataset_of(values, covariates=(Covariate("x", r, driver, categories),)) for r in ("known", "past"))
    scores, _, context = evaluate("lightgbm_covariates", known, **TASK)
    assert scores["mae"] < 0.01
    assert context.details["explanation"]["values"]["x"] > 0.95
    assert mae("lightgbm_covariates", past) > 4
    assert mae("lightgbm", known) > 4


def test_a_known_covariate_with_a_curved_effect_is_learnt():
    driver = np.random.default_rng(0).uniform(-2, 2, (4, 500))
    dataset = dataset_of(seasonal_values(4, 500) + 10 * driver**2, covariates=(Covariate("x", "known", driver),))
    assert mae("lightgbm_covariates", dataset) < 0.35 * mae("lightgbm", dataset)


def test_a_past_covariate_that_leads_the_series_helps():
    driver = np.random.default_rng(0).normal(size=(3, 503))
    dataset = dataset_of(50 + 10 * driver[:, :500], covariates=(Covariate("x", "past", driver[:, 3:]),))
    task = {"horizon": 3, "origins": 20}
    assert mae("lightgbm_covariates", dataset, **task) < 0.4 * mae("lightgbm", dataset, **task)


def test_closed_days_get_almost_nothing_and_promotions_their_lift():
    random, steps = np.random.default_rng(0), np.arange(500)
    promotion = (random.random((1, 500)) < 0.3).astype(float)
    is_open = ((steps % 7 != 6) & (random.random((12, 500)) > 0.04)).astype(float)
    mean = random.uniform(50, 5000, (12, 1)) * (1 + random.uniform(0.2, 0.8, (12, 1)) * promotion) * is_open
    values = mean * random.normal(1, 0.05, mean.shape)
    covariates = (Covariate("promotion", "known", promotion), Covariate("open", "known", is_open))
    scores, result, _ = evaluate("lightgbm_covariates", dataset_of(values, covariates=covariates), **TASK)
    point = np.hstack(list(result.forecast.point))
    assert (point / mean.mean(axis=1, keepdims=True))[is_open[:, -42:] == 0].mean() < 0.02
    assert scores["mae"] < 1.3 * np.abs(values - mean)[:, -42:].mean()


def test_public_holidays_are_learnt_from_the_country():
    import holidays

    dataset = dataset_of(seasonal_values(2, 880))  # the test days are in May
    french = holidays.country_holidays("FR")
    dataset = replace(dataset, values=dataset.values + 40 * np.array([day in french for day in dataset.stamps]))
    assert mae("lightgbm", replace(dataset, country="FR")) < 1.2 < 2 < mae("lightgbm", dataset)


def test_a_short_monthly_series_is_followed_above_all_that_was_seen():
    months = np.arange(84)
    values = (100 + 3 * months) * (1 + 0.2 * np.sin(2 * np.pi * months / 12))
    dataset = dataset_of(values + np.random.default_rng(0).normal(0, 2, 84), "MS")
    assert evaluate("lightgbm", dataset, horizon=12, origins=2, season=12)[0]["mase"] < 0.25


def test_plain_trees_learn_a_season_and_a_covariate_but_cannot_follow_a_trend():
    driver = np.random.default_rng(0).integers(0, 2, (1, 500)).astype(float)
    dataset = dataset_of(seasonal_values(3, 500) + 8 * driver, covariates=(Covariate("x", "known", driver),))
    assert mae("lightgbm_covariates", dataset, {"plain": True}) < 1.3 < 3 < mae("lightgbm", dataset, {"plain": True})
    rising = dataset_of(seasonal_values(3, 300) + np.arange(300))
    assert mae("lightgbm", rising) < 1.3 < 5 < mae("lightgbm", rising, {"plain": True})


def test_squared_loss_forecasts_the_mean_of_sparse_sales_and_absolute_loss_the_median():
    dataset = dataset_of(np.random.default_rng(0).poisson(0.3, (10, 400)))
    median, mean = (
        evaluate("lightgbm", dataset, {"loss": k}, **TASK)[1].forecast.point for k in ("absolute", "squared")
    )
    assert median.mean() < 0.05
    assert mean.mean() == pytest.approx(0.3, abs=0.05)


def test_a_seed_repeats_and_another_seed_differs():
    dataset = dataset_of(seasonal_values(3, 300))
    first, again, other = (evaluate("lightgbm", dataset, seed=s, **TASK)[1].forecast.point for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_fit_reports_losses_keeps_to_its_rows_and_explains_itself():
    dataset, seen = dataset_of(seasonal_values(10, 300)), []
    task = plan(dataset, TaskOptions(**TASK))
    context = replace(context_for(task), report=seen.append)
    backtest(Boosting(rows=2000), dataset, task, context)
    fractions = [progress.fraction for progress in seen]
    assert fractions == sorted(fractions)
    assert sum(bool(progress.train_loss and progress.validation_loss) for progress in seen) > 1
    assert 1500 < context.details["training_rows"] <= 2000
    assert sum(context.details["explanation"]["values"].values()) == pytest.approx(1)


def test_two_values_are_refused_up_front():
    with pytest.raises(Unsuitable, match="3 values"):
        evaluate("lightgbm", dataset_of([np.nan] * 20 + [1, 2, 3]), horizon=1, origins=1, season=1)


def test_settings_load_no_model_library_and_a_fit_loads_no_torch():
    script = """
import sys
import tccast.models.boosting.model, tccast.models.pretrained.chronos, tccast.models.linear
assert not {"lightgbm", "torch", "scipy", "huggingface_hub"} & set(sys.modules)
from tests.builders import *
evaluate("lightgbm", dataset_of(seasonal_values()), season=7)
assert "lightgbm" in sys.modules and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[3])


@pytest.mark.parametrize(("protocol", "expected"), [("rolling", [1000, 3000]), ("paper", [3000])])
def test_only_a_fit_that_is_not_the_last_learns_from_fewer_rows(protocol, expected, monkeypatch):
    sizes, fit = [], LinearStart.fit
    monkeypatch.setattr("tccast.models.boosting.model.REHEARSAL_ROWS", 500)
    monkeypatch.setattr(LinearStart, "fit", lambda rows, horizon: sizes.append(len(rows.table)) or fit(rows, horizon))
    options = {"origins": 12} if protocol == "rolling" else {"protocol": protocol}
    details = evaluate("lightgbm", dataset_of(seasonal_values(4, 900)), {"rows": 3000}, horizon=14, **options)[
        2
    ].details
    assert sizes == pytest.approx(expected, rel=0.05)
    assert details["explanation"]["values"]


def test_the_loss_follows_the_metric_unless_it_is_set():
    random = np.random.default_rng(0)
    dataset = dataset_of((random.random((20, 600)) < 0.15) * random.integers(1, 9, (20, 600)))
    assert abs(evaluate("lightgbm", dataset, metric="rmsse")[0]["bias"]) < 0.1
    assert evaluate("lightgbm", dataset, metric="mase")[0]["bias"] < -0.6
    assert evaluate("lightgbm", dataset, {"loss": "absolute"}, metric="rmsse")[0]["bias"] < -0.6

"""Under the rolling protocol, a network goes on to learn the validation block."""

from dataclasses import replace

import numpy as np
import pytest

from tccast.core.dataset import Covariate
from tests.builders import dataset_of, evaluate, seasonal_values
from tests.models.neural.preparing import fit, next_steps, prepared

NAMES = ["lstm", "temporal_transformer", "tft", "patchtst", "tcct_3"]
WEEK = np.array([0, 0, 0, 0, 5, 20, -25.0])


def noisy(values):
    return values + np.random.default_rng(0).normal(size=values.shape)


def errors_before_and_after(rehearsal, history, truth):
    return [np.abs(next_steps(one, history) - truth).mean(axis=1) for one in (rehearsal, rehearsal.extend(history))]


@pytest.mark.parametrize("name", NAMES)
def test_a_pattern_that_begins_in_the_block_is_learnt(name):
    steps = np.arange(497)
    truth = 50 + np.where(steps >= 420, WEEK[steps % 7], 0)
    before, after = errors_before_and_after(*fit(name, noisy(truth[:490]), block=70), truth[490:])
    assert after < 2.5 < 4 < before


def test_a_series_that_begins_in_the_block_is_learnt():
    steps = np.arange(497)
    truth = 50 + np.stack([0 * steps, WEEK[steps % 7]])
    values = noisy(truth[:, :490])
    values[1, :420] = np.nan
    before, after = errors_before_and_after(*fit("tft", values, block=70), truth[:, 490:])
    assert after[1] < 2.5 < 4 < before[1]


@pytest.mark.parametrize("categories", [(), ("none", "fair")], ids=["flag", "category"])
def test_a_covariate_that_first_acts_in_the_block_is_learnt(categories):
    steps = np.arange(497)
    on = ((steps >= 420) & (np.random.default_rng(1).random(497) < 0.4)).astype(float)
    truth, known = 50 + 30 * on, (Covariate("event", "known", on[None], categories),)
    rehearsal, history = fit("lstm", noisy(truth[:490]), {"covariates": True}, block=70, inputs={"known": known})
    before, after = errors_before_and_after(rehearsal, history, truth[490:])
    assert after < 4 < 8 < before


@pytest.mark.parametrize("name", ["lstm", "patchtst"])
def test_extending_leaves_the_rehearsal_as_it_was(name):
    values = seasonal_values(2, 200) + np.arange(200)
    rehearsal, history = fit(name, values, {"steps": 10}, aim="mean", extends=True)
    before = next_steps(rehearsal, history)
    assert not np.allclose(next_steps(rehearsal.extend(history), history), before)
    assert np.array_equal(next_steps(rehearsal, history), before)


def test_a_rehearsal_of_the_mean_knows_nothing_of_the_block():
    values = seasonal_values(2, 200)
    other = np.where(np.arange(200) < 140, values, 999)
    (one, history), (two, _) = (fit("lstm", v, {"steps": None, "epochs": 1}, aim="mean") for v in (values, other))
    assert np.array_equal(next_steps(one, history), next_steps(two, history))


@pytest.mark.parametrize("protocol, added", [("rolling", 10), ("paper", None)])
def test_only_the_rolling_protocol_extends(protocol, added):
    settings = {"steps": 20, "patience": 100}
    _, _, context = evaluate("lstm", dataset_of(seasonal_values()), settings, horizon=7, protocol=protocol)
    assert (context.details["steps"], context.details.get("extension_steps")) == (20, added)


def test_the_bar_and_the_loss_curve_run_on_through_the_extension():
    reports = []
    settings = {"steps": 20, "patience": 100}
    rehearsal, history = fit("lstm", seasonal_values(), settings, extends=True, report=reports.append)
    assert reports[-1].fraction == pytest.approx(20 / 30)
    rehearsal.extend(history)
    assert [report.fraction for report in reports] == pytest.approx([report.step / 30 for report in reports])
    assert reports[-1].step == 30


def test_the_estimate_counts_the_extension():
    model, history, context = prepared("lstm")
    seconds = [model.estimate_seconds(history, replace(context, extends=extends)) for extends in (False, True)]
    assert seconds[1] / seconds[0] == pytest.approx(1.5, abs=0.02)

"""Windows, budgets and the training loop."""

import copy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from tccast.core.dataset import Covariate
from tccast.core.errors import Unsuitable
from tccast.core.grid import Grid
from tccast.core.history import History
from tccast.core.model import Context
from tccast.models.catalogue import find
from tccast.models.neural.budget import Budget
from tccast.models.neural.encoding import Encoding
from tccast.models.neural.models import Lstm
from tccast.models.neural.step import TrainingStep, synthetic_batch
from tccast.models.neural.trainer import Training
from tccast.models.neural.windows import DeviceWindows
from tccast.nets.inputs import Shape
from tests.builders import seasonal_values

CPU = torch.device("cpu")
LOOKBACK, HORIZON, SPLIT = 14, 5, 80


class Tiny(Lstm):
    width: int = 8
    layers: int = 1
    steps: int | None = 10
    reads: str = "univariate"

    @property
    def layout(self):
        return self.reads


def history_of(values=None, targets=(0, 1, 2), **fields):
    values = seasonal_values(3, 100) if values is None else values
    grid = Grid(start="2020-01-01", frequency="D")
    return History(tuple("abc"), values, np.array(targets), grid, HORIZON, 7, **fields)


def windows_of(model, history):
    return DeviceWindows(Encoding(model, history, SPLIT), history, LOOKBACK, model.normalise, CPU)


def fitted(model, history, **terms):
    context = Context(**{"lookback": LOOKBACK, "validation_start": SPLIT, "device": "cpu", **terms})
    return model.fit(history, context), context


def same_weights(one, other):
    return all(map(torch.equal, one.network.parameters(), other.network.parameters()))


def test_a_gathered_window_is_a_slice_scaled_by_the_training_rows():
    price = Covariate("price", "known", np.arange(315.0).reshape(3, 105))
    history = history_of(known=(price,))
    windows = windows_of(Tiny(normalise=False, covariates=True), history)
    batch = windows.gather(windows.place(np.array([[1, 77]])), end=SPLIT)
    series, prices = history.values[1], price.values[:, :SPLIT]
    scores = (series - series[:SPLIT].mean()) / series[:SPLIT].std()
    assert batch.inputs.values.flatten().numpy() == pytest.approx(scores[63:77], abs=1e-5)
    assert batch.truth.flatten().numpy() == pytest.approx(scores[77:82], abs=1e-5)
    assert batch.inputs.known.flatten().numpy() * prices.std() + prices.mean() == pytest.approx(price.values[1, 63:82])
    assert batch.observed.flatten().tolist() == [1, 1, 1, 0, 0]


@pytest.mark.parametrize("loss", ["mae", "mse", "quantile"])
def test_a_filled_in_value_is_never_a_target(loss):
    values = seasonal_values(3, 100)
    values[0, 42] = np.nan
    model = Tiny(loss=loss)
    windows = windows_of(model, history_of(values))
    batch = windows.gather(windows.place(np.array([[0, 40]])), end=SPLIT)
    step = TrainingStep(model, model.build(windows.shape(1)).eval(), torch.float32)
    moved = [batch._replace(truth=batch.truth + 9 * torch.eye(HORIZON)[ahead, :, None]) for ahead in range(HORIZON)]
    assert [bool(step.summed_loss(other) == step.summed_loss(batch)) for other in moved] == [0, 0, 1, 0, 0]


def test_training_windows_lie_inside_each_series_and_before_the_validation_block():
    values = seasonal_values(3, 100)
    values[1, :70], values[2, 50:] = np.nan, np.nan
    pairs = windows_of(Tiny(), history_of(values)).pairs(1, SPLIT)
    origins = [pairs[pairs[:, 0] == row, 1] for row in range(3)]
    assert [(row.min(), row.max()) for row in origins] == [(14, 79), (75, 79), (14, 49)]


def test_the_validation_block_changes_no_gradient():
    values = seasonal_values(3, 100)
    other = np.where(np.arange(100) < SPLIT, values, -999)
    model = Tiny(steps=None, epochs=1)
    assert same_weights(fitted(model, history_of(values))[0], fitted(model, history_of(other))[0])


def test_a_seed_repeats_its_weights_and_leaves_the_callers_generator_alone():
    state = torch.get_rng_state()
    first, again, other = (fitted(Tiny(), history_of(), seed=seed)[0] for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_training_stops_when_patience_runs_out_and_restores_the_best_weights(monkeypatch):
    losses, seen, reports = iter([3.0, 1.0, 2.0, 2.0, 0.0]), [], []
    monkeypatch.setattr(Training, "_validate", lambda self: seen.append(copy.deepcopy(self.step)) or next(losses))
    forecaster, context = fitted(Tiny(steps=20, patience=2), history_of(), report=reports.append)
    assert [(report.step, report.validation_loss) for report in reports] == [(2, 3), (4, 1), (6, 2), (8, 2)]
    assert all(report.train_loss > 0 for report in reports)
    assert (context.details["steps"], context.details["best_step"]) == (8, 4)
    assert [same_weights(forecaster, check) for check in seen] == [False, True, False, False]


def test_a_validation_block_shorter_than_the_horizon_is_still_used():
    assert fitted(Tiny(), history_of(), validation_start=98)[1].details["validation_loss"] > 0


def test_an_empty_validation_block_keeps_the_last_weights_and_says_so():
    _, context = fitted(Tiny(), history_of(), validation_start=100)
    assert context.details["best_step"] == 10
    assert any("did not stop early" in note for note in context.notes)


@pytest.mark.parametrize("normalise", [False, True])
def test_window_normalisation_is_stated(normalise):
    _, context = fitted(Tiny(normalise=normalise), history_of())
    assert context.details["window_normalisation"] == any("normalised" in note for note in context.notes) == normalise


def test_constant_zero_and_just_begun_series_are_forecast_at_their_own_level():
    values = np.stack([np.full(100, 0.002), np.zeros(100), np.full(100, np.nan)])
    values[2, 90:] = 1e9 + 1e3 * np.arange(10)
    history = history_of(values)
    point = fitted(Tiny(), history)[0].predict(history, np.array([100])).point[0]
    assert point == pytest.approx(np.repeat([[0.002], [0], [1e9]], HORIZON, axis=1), rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("reads, sizes", [("univariate", (1, 1)), ("multivariate", (3, 3)), ("many_to_one", (3, 2))])
def test_each_layout_forecasts_the_scored_series_in_their_order_and_units(reads, sizes):
    history = history_of(seasonal_values(3, 100) + np.array([[0], [1e3], [1e4]]), targets=(2, 0))
    shape = windows_of(Tiny(reads=reads), history).shape(1)
    forecast = fitted(Tiny(reads=reads, loss="quantile"), history)[0].predict(history, np.array([90, 100]))
    forecast.check((2, 2, HORIZON), levels=5)
    assert (shape.channels, shape.outputs) == sizes
    assert np.abs(forecast.point - history.values[[2, 0]].mean(axis=1)[:, None]).max() < 30


def test_a_channel_that_starts_after_an_origin_does_not_leak_into_it():
    values = seasonal_values(3, 110)
    values[2, :105] = np.nan
    history = history_of(values, targets=(0,))
    forecaster, _ = fitted(Tiny(reads="many_to_one", normalise=False), history.cut(100))
    together = forecaster.predict(history, np.array([100, 110])).point[0]
    assert together == pytest.approx(forecaster.predict(history.cut(100), np.array([100])).point[0], rel=1e-6)


def test_the_budget_is_capped_by_epochs_on_small_data_and_grows_on_large():
    model = Tiny(steps=300, epochs=30, growth=5)
    assert [Budget(model, windows, 32).steps for windows in (64, 5000, 40_000, 10**7)] == [60, 300, 600, 1500]


def test_the_halving_schedule_halves_once_an_epoch():
    budget = Budget(Tiny(steps=None, epochs=6, schedule="halving", learning_rate=1e-4), 320, 32)
    assert (budget.steps, budget.check_every) == (60, 10)
    assert [budget.learning_rate(step) for step in (0, 9, 10, 59)] == [1e-4, 1e-4, 5e-5, 1e-4 / 32]


@pytest.mark.parametrize("name", ["lstm", "temporal_transformer"])
def test_the_paper_effort_is_the_course_recipe(name):
    model = find(name).configure("paper")
    assert (model.steps, model.epochs, model.learning_rate, model.schedule) == (None, 30, 1e-3, "constant")
    assert (model.loss, model.normalise, model.uses) == ("mae", False, frozenset())


def test_the_step_updates_weights_as_torchs_own_optimiser_does():
    model, shape = Tiny(dropout=0, weight_decay=0.1, clip=None), Shape(LOOKBACK, HORIZON)
    step, batch = TrainingStep(model, model.build(shape), torch.float32), synthetic_batch(shape, 4, CPU)
    plain = copy.deepcopy(step.network)
    optimiser = torch.optim.AdamW(plain.parameters(), lr=0.01, weight_decay=0.1)
    for _ in range(3):
        step(batch, 0.01)
        optimiser.zero_grad()
        (plain(batch.inputs) - batch.truth).abs().mean().backward()
        optimiser.step()
    torch.testing.assert_close(step.network.state_dict(), plain.state_dict(), atol=1e-4, rtol=0)


def test_a_history_shorter_than_one_window_is_refused_up_front():
    context = Context(lookback=76, validation_start=SPLIT)
    assert "takes 81 steps" in Tiny().objection(history_of(), context)
    assert Tiny().objection(history_of(), replace(context, lookback=75)) is None


def test_a_loss_that_is_not_finite_is_reported_not_forecast_from(monkeypatch):
    monkeypatch.setattr(TrainingStep, "__call__", lambda *_: torch.tensor(torch.nan))
    with pytest.raises(Unsuitable, match="diverged"):
        fitted(Tiny(), history_of())


def test_settings_import_no_torch_and_training_imports_no_dynamo():
    script = """
import sys
from tccast.models.neural import models
assert "torch" not in sys.modules
from tests.builders import dataset_of, evaluate, seasonal_values
evaluate("tft", dataset_of(seasonal_values()), {"steps": 2}, horizon=7)
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[3])

import numpy as np
import pytest

from tccast.core.errors import Unsuitable
from tccast.core.grid import Grid
from tccast.core.history import History, fill_gaps
from tccast.core.model import Context
from tccast.models import linear, sampling
from tccast.models.linear import Linear
from tests.builders import dataset_of, evaluate, seasonal_values

LOOKBACK, HORIZON = 14, 5


def history_of(values):
    return History(tuple(map(str, range(len(values)))), values, np.arange(len(values)), Grid(), HORIZON, 7)


def plain_ridge(values, penalty, most_share=1):
    """One system for each step of the horizon, without the windows that have a gap there."""
    inputs, outputs = [], []
    for raw, filled in zip(values, fill_gaps(values, 7), strict=True):
        for origin in range(LOOKBACK, len(raw) - HORIZON + 1):
            past = filled[origin - LOOKBACK : origin]
            inputs.append(np.append(past - past.mean(), past.std()) / np.nanstd(raw))
            outputs.append((raw[origin : origin + HORIZON] - past.mean()) / np.nanstd(raw))
    inputs = np.array(inputs)
    ridge = penalty * (inputs**2).sum(axis=0).mean() * np.eye(LOOKBACK + 1)
    steps = [(inputs[~np.isnan(y)], y[~np.isnan(y)]) for y in np.transpose(outputs)]
    means = [np.isin(np.arange(LOOKBACK + 1), [step, step + 7]) / 2 for step in range(HORIZON)]
    seasonal = np.concatenate([x @ mean for (x, _), mean in zip(steps, means, strict=True)])
    share = min(most_share, seasonal @ np.concatenate([y for _, y in steps]) / (seasonal @ seasonal))
    pulled = [x.T @ y + ridge @ (share * mean) for (x, y), mean in zip(steps, means, strict=True)]
    return np.column_stack([np.linalg.solve(x.T @ x + ridge, b) for (x, _), b in zip(steps, pulled, strict=True)])


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_weights_equal_a_plain_ridge_before_and_after_extending(gaps, monkeypatch):
    monkeypatch.setattr(sampling, "CHUNK_CELLS", 450)
    values = seasonal_values(3, 200) * [[1], [100], [0.01]]
    values[:, 1:140][np.random.default_rng(0).random((3, 139)) < gaps] = np.nan
    history = history_of(values)
    fitted = Linear(penalty=0.01).fit(history, Context(LOOKBACK, 150, aim="mean"))
    np.testing.assert_allclose(fitted.weights, plain_ridge(values[:, :150], 0.01), atol=1e-3)
    np.testing.assert_allclose(fitted.extend(history).weights, plain_ridge(values, 0.01), atol=1e-3)


def test_the_plain_setting_shrinks_towards_zero_and_ignores_the_aim():
    history = history_of(values := seasonal_values(3, 200))
    fitted = Linear(penalty=1, plain=True).fit(history, Context(LOOKBACK, 150, aim="median"))
    np.testing.assert_allclose(fitted.weights, plain_ridge(values[:, :150], 1, most_share=0), atol=1e-4)
    np.testing.assert_allclose(fitted.extend(history).weights, plain_ridge(values, 1, most_share=0), atol=1e-4)


def test_the_validation_block_picks_a_strong_penalty_for_noise_and_a_weak_one_for_a_clean_cycle():
    noise, cycle = np.random.default_rng(0).normal(size=(3, 300)), seasonal_values(season=9, noise=0)
    strong, weak = (Linear().fit(history_of(values), Context(LOOKBACK, 240)).penalty for values in (noise, cycle))
    assert weak < 1e-3 and strong >= 1


def test_a_trend_and_a_season_are_continued():
    dataset = dataset_of(seasonal_values(noise=0) + 0.5 * np.arange(300))
    assert evaluate("linear", dataset, horizon=14, season=7)[0]["mae"] < 0.01


def test_a_large_panel_is_sampled_down_to_the_memory_bound(monkeypatch):
    monkeypatch.setattr(linear, "TRAINING_CELLS", 19_000)
    windows = linear._training(history_of(seasonal_values(100, 300)), LOOKBACK)
    assert len(windows.inputs) == 1000


def test_less_than_a_horizon_to_learn_from_is_refused_up_front():
    with pytest.raises(Unsuitable, match="shorter horizon"):
        evaluate("linear", dataset_of(seasonal_values(1, 40)), horizon=20, origins=1, season=7)

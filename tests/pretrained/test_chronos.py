"""With the real weights, and against the `chronos` package's own pipelines."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import tccast
from tccast.core.dataset import About, Covariate
from tccast.core.errors import Unsuitable
from tccast.core.history import History
from tccast.core.model import Context
from tccast.core.options import TaskOptions
from tccast.core.task import LEVELS
from tccast.evaluation.backtest import backtest, context_for
from tccast.evaluation.planning import plan
from tccast.models.chronos import Chronos2, ChronosBolt
from tccast.models.chronos_weights import CONFIG, WEIGHTS, locate
from tccast.nets.chronos import BoltNet, Checkpoint, Chronos2Net
from tests.builders import dataset_of, evaluate, seasonal_values

NAMES = {ChronosBolt: "amazon/chronos-bolt-tiny", Chronos2: "amazon/chronos-2"}
both = pytest.mark.parametrize("kind", NAMES)


def folder(kind):
    try:
        return locate(NAMES[kind], lambda share: None)
    except Unsuitable as reason:
        pytest.skip(str(reason))


@cache
def stock(kind):
    from chronos import BaseChronosPipeline

    return BaseChronosPipeline.from_pretrained(folder(kind), dtype=torch.float32)


def stock_quantiles(kind, inputs, horizon):
    quantiles = stock(kind).predict_quantiles(inputs, prediction_length=horizon, quantile_levels=list(LEVELS))[0]
    return np.sort(np.stack([one.numpy().reshape(horizon, -1) for one in quantiles]))


def forecast(kind, values, horizon, known=(), past=(), origins=None, device="cpu", **settings):
    folder(kind)
    dataset = dataset_of(values)
    rows = np.arange(len(dataset.series))
    history = History(dataset.series, dataset.values, rows, dataset.grid, horizon, 7, known, past)
    model = kind(**{"weights": NAMES[kind], "precision": "float32", **settings})
    forecaster = model.fit(history, Context(14, history.steps, device=device))
    return forecaster.predict(history, np.array(origins or [history.steps]))


def with_gaps(steps=150):
    values = seasonal_values(3, steps)
    values[0, :40] = values[1, 60:100] = values[2, -3:] = np.nan
    return values


@both
def test_series_with_gaps_get_the_stock_pipelines_quantiles(kind):
    values = with_gaps(300)
    expected = stock_quantiles(kind, list(torch.tensor(values, dtype=torch.float32)), 20)
    ours = forecast(kind, values, 20)
    np.testing.assert_allclose(ours.quantiles[0], expected, atol=2e-3)
    np.testing.assert_allclose(ours.point[0], expected[..., 2], atol=2e-3)


@pytest.mark.filterwarnings("ignore:We recommend keeping")
def test_bolt_with_its_longest_context_and_a_long_horizon_matches_the_stock_pipeline():
    values = seasonal_values(1, 2100)
    expected = stock_quantiles(ChronosBolt, torch.tensor(values, dtype=torch.float32), 140)
    np.testing.assert_allclose(forecast(ChronosBolt, values, 140, context=2048).quantiles[0], expected, atol=5e-3)


def test_numeric_and_categorical_covariates_give_the_stock_pipelines_quantiles():
    random = np.random.default_rng(0)
    price, weather, codes = random.normal(size=(3, 170)), random.normal(size=(1, 150)), random.integers(0, 3, (3, 170))
    values = with_gaps() + 5 * price[:, :150] + 4 * (codes[:, :150] == 1)
    labels = np.array(["a", "b", "c"])[codes]
    inputs = [
        {
            "target": values[row],
            "past_covariates": {"weather": weather[0], "price": price[row, :150], "offer": labels[row, :150]},
            "future_covariates": {"price": price[row, 150:], "offer": labels[row, 150:]},
        }
        for row in range(3)
    ]
    known = (Covariate("price", "known", price), Covariate("offer", "known", codes.astype(float), ("a", "b", "c")))
    ours = forecast(Chronos2, values, 20, known, (Covariate("weather", "past", weather),))
    np.testing.assert_allclose(ours.quantiles[0], stock_quantiles(Chronos2, inputs, 20), atol=2e-3)


@both
def test_bfloat16_stays_close_to_float32(kind):
    exact, fast = (forecast(kind, with_gaps(), 14, precision=name).point for name in ("float32", "bfloat16"))
    assert 0 < np.abs(exact - fast).mean() < 0.15  # the noise is 1 and the season 10


@both
def test_an_origin_gets_the_same_forecast_alone_as_among_later_ones(kind):
    together = forecast(kind, with_gaps(), 7, origins=[110, 130, 150], precision="auto")
    alone = forecast(kind, with_gaps()[:, :110], 7, precision="auto")
    np.testing.assert_array_equal(together.quantiles[0], alone.quantiles[0])


def test_a_series_gets_the_same_forecast_alone_as_in_a_panel():
    values = with_gaps()
    together, alone = forecast(Chronos2, values, 7), forecast(Chronos2, values[1], 7)
    np.testing.assert_allclose(together.point[:, 1], alone.point[:, 0], atol=1e-3)


def test_chronos2_follows_the_season_beyond_its_reach():
    values = seasonal_values(1, 1230, noise=0.1)
    point = forecast(Chronos2, values[:, :200], 1030, context=200).point[0]
    assert point.shape == (1, 1030)
    assert np.abs(point - values[:, 200:])[:, -6:].mean() < 6  # a flat line would miss by 6.4


def test_a_perfect_covariate_helps_only_when_declared_known():
    folder(Chronos2)
    driver = np.random.default_rng(0).normal(size=(1, 300))
    errors = {}
    for role in ("known", "past"):
        dataset = dataset_of(50 + 10 * driver, covariates=(Covariate("driver", role, driver),))
        errors[role] = evaluate("chronos2", dataset, horizon=14, origins=2, season=7)[0]["mae"]
    assert errors["known"] < 1.5 < 6 < errors["past"]


@pytest.mark.parametrize("name", ["chronos", "chronos2"])
def test_white_noise_is_forecast_at_its_floor(name):
    weights = folder(ChronosBolt if name == "chronos" else Chronos2)
    values = np.random.default_rng(0).normal(100, 10, (2, 300))
    error = evaluate(name, dataset_of(values), {"weights": str(weights)}, horizon=28, origins=3, season=1)[0]["mae"]
    assert 0.98 < error / np.abs(values[:, -84:] - 100).mean() < 1.1


@pytest.mark.parametrize("name", ["chronos", "chronos2"])
def test_the_real_pharmacy_is_forecast_well(name, real_data):
    settings = {"weights": str(folder(ChronosBolt if name == "chronos" else Chronos2))}
    dataset = tccast.load(real_data / "salesdaily.csv")
    assert evaluate(name, dataset, settings, horizon=28, origins=6, season=7)[0]["mase"] <= 0.8


def test_constant_empty_and_far_from_zero_series_keep_their_values():
    wave = seasonal_values(1, 157, noise=0)[0]
    values = np.array([np.full(150, 5.0), np.full(150, np.nan), 1e9 + wave[:150]])
    point = forecast(ChronosBolt, values, 7).point[0]
    np.testing.assert_array_equal(point[:2], [[5] * 7, [0] * 7])
    np.testing.assert_allclose(point[2] - 1e9, wave[150:], atol=2)


def test_levels_outside_bolts_own_are_conformal_and_say_so():
    dataset = dataset_of(seasonal_values(1, 200))
    task = plan(dataset, TaskOptions(horizon=7, origins=1)).model_copy(update={"levels": (0.025, 0.1, 0.9, 0.975)})
    context = context_for(task)
    quantiles = backtest(ChronosBolt(weights=str(folder(ChronosBolt))), dataset, task, context).forecast.quantiles
    assert (np.diff(quantiles) > 0).all()
    assert "conformal" in context.notes[0]


def test_progress_never_goes_back():
    dataset, seen = dataset_of(seasonal_values(2, 100)), []
    task = plan(dataset, TaskOptions(horizon=7, origins=3))
    context = replace(context_for(task), report=lambda progress: seen.append(progress.fraction))
    backtest(ChronosBolt(weights=str(folder(ChronosBolt))), dataset, task, context)
    assert len(seen) > 3 and seen == sorted(seen) and seen[-1] == 1


def test_weights_of_the_other_model_are_refused():
    with pytest.raises(Unsuitable, match="needs weights like amazon/chronos-2"):
        forecast(Chronos2, with_gaps(), 7, weights=str(folder(ChronosBolt)))


def test_a_truncated_file_is_called_damaged(tmp_path):
    (tmp_path / CONFIG).write_bytes((folder(ChronosBolt) / CONFIG).read_bytes())
    (tmp_path / WEIGHTS).write_bytes((folder(ChronosBolt) / WEIGHTS).read_bytes()[:50_000])
    with pytest.raises(Unsuitable, match="damaged"):
        forecast(ChronosBolt, with_gaps(), 7, weights=str(tmp_path))


@pytest.mark.parametrize(("kind", "members"), [(ChronosBolt, 1), (Chronos2, 1), (Chronos2, 3)])
def test_every_tensor_follows_the_device(kind, members):
    config = json.loads((folder(kind) / CONFIG).read_bytes())
    saved = Checkpoint(config, load_file(folder(kind) / WEIGHTS), torch.device("meta"), torch.bfloat16)
    net = BoltNet(saved) if kind is ChronosBolt else Chronos2Net(saved, covariates=members > 1)
    quantiles = net(torch.empty(2, members, 50, device="meta"), torch.empty(2, members, 9, device="meta"))
    assert quantiles.is_meta and quantiles.shape == (2, 9, len(net.levels))


@both
@pytest.mark.gpu
def test_a_gpu_gives_the_cpus_forecast(kind):
    on_gpu, on_cpu = (forecast(kind, with_gaps(), 14, device=device).point for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.02)


@pytest.mark.parametrize(
    ("about", "words"),
    [(About(key="etth1"), "is public"), (About(key="pharmacy-real"), "is public"), (About(), "such as M4")],
)
def test_data_that_may_be_public_is_flagged(about, words):
    assert words in Chronos2().caution(dataset_of([1, 2, 3], about=about))


def test_simulated_data_is_not_flagged():
    assert Chronos2().caution(dataset_of([1, 2, 3], about=About(key="pharmacy", simulated=True))) is None

"""With the real weights, and against the `chronos` package's own pipelines."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import tccast
from tccast.core.dataset import About, Covariate
from tccast.core.errors import Unsuitable
from tccast.core.history import History
from tccast.core.model import Context
from tccast.core.options import TaskOptions
from tccast.core.task import LEVELS
from tccast.evaluation.backtest import backtest, context_for
from tccast.evaluation.planning import plan
from tccast.models.pretrained.chronos import Chronos2, ChronosBolt
from tccast.models.pretrained.weights import CONFIG, WEIGHTS, locate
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


def forecast(kind, values, horizon, known=(), past=(), origins=None, device="cpu", aim="median", **settings):
    folder(kind)
    dataset = dataset_of(values)
    rows = np.arange(len(dataset.series))
    history = History(dataset.series, dataset.values, rows, dataset.grid, horizon, 7, known, past)
    model = kind(**{"weights": NAMES[kind], "precision": "float32", **settings})
    forecaster = model.fit(history, Context(14, history.steps, device=device, aim=aim))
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


@pytest.mark.filterwarnings("ignore:We recommend keeping")
def test_chronos2_beyond_its_reach_matches_the_stock_pipeline():
    values = seasonal_values(1, 100)
    expected = stock_quantiles(Chronos2, list(torch.tensor(values, dtype=torch.float32)), 1030)
    np.testing.assert_allclose(forecast(Chronos2, values, 1030).quantiles[0], expected, atol=0.02)


@both
def test_in_bfloat16_poison_after_an_origin_changes_no_bit_of_its_forecast(kind):
    def run(poison):
        values, random = with_gaps(), np.random.default_rng(0)
        price, weather = random.normal(size=(2, 3, 157))
        offer = random.integers(0, 2, (3, 157)).astype(float)
        if poison:
            values[:, 110:] = weather[:, 110:] = price[:, 117:] = -1e6
            offer[:, 117:] = 2
        known = (Covariate("price", "known", price), Covariate("offer", "known", offer, ("a", "b", "c")))
        past = (Covariate("weather", "past", weather[:, :150]),)
        return forecast(kind, values, 7, known, past, origins=[110, 150], precision="bfloat16", aim="mean")

    clean, dirty = run(poison=False), run(poison=True)
    np.testing.assert_array_equal(clean.quantiles[0], dirty.quantiles[0])
    np.testing.assert_array_equal(clean.point[0], dirty.point[0])
    assert np.abs(clean.point[1] - dirty.point[1]).min() > 1


@both
def test_aiming_at_the_mean_gets_the_real_pharmacys_totals_about_right(kind, real_data):
    values = tccast.load(real_data / "salesdaily.csv").values[:, :-560]
    origins = list(range(values.shape[1] - 560, values.shape[1], 56))
    points = forecast(kind, values, 56, origins=origins, context=256, precision="auto", aim="mean").point
    forecasts, actuals = points.sum(axis=(0, 2)), values[:, origins[0] :].sum(axis=1)
    assert forecasts.sum() == pytest.approx(actuals.sum(), rel=0.05)
    assert forecasts[5] == pytest.approx(actuals[5], rel=0.2)  # N05C, whose median is zero


@both
@pytest.mark.parametrize("rate", [0.03, 0.15, 0.3])
def test_intermittent_demand_has_a_median_of_zero_but_a_mean_near_its_rate(kind, rate):
    values = (np.random.default_rng(0).random((12, 300)) < rate).astype(float)
    median, mean = (forecast(kind, values, 14, precision="auto", aim=aim).point for aim in ("median", "mean"))
    assert median.mean() < 0.4 * rate
    assert mean.mean() == pytest.approx(rate, rel=0.3) and mean.min() >= 0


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


@both
@pytest.mark.parametrize("aim", ["median", "mean"])
def test_constant_empty_and_far_from_zero_series_keep_their_values(kind, aim):
    wave = 2 * seasonal_values(1, 157, noise=0)[0]
    values = np.array([np.full(150, 5.0), np.full(150, np.nan), 1e12 + wave[:150]])
    result = forecast(kind, values, 7, precision="auto", aim=aim)
    np.testing.assert_array_equal(result.point[0, :2], [[5] * 7, [0] * 7])
    np.testing.assert_allclose(result.point[0, 2] - 1e12, wave[150:], atol=4)
    assert np.ptp(result.quantiles[0, 2], axis=1).min() > 0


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


def test_a_file_that_lacks_a_tensor_is_not_filled_up_at_random(tmp_path):
    (tmp_path / CONFIG).write_bytes((folder(ChronosBolt) / CONFIG).read_bytes())
    tensors = load_file(folder(ChronosBolt) / WEIGHTS)
    del tensors["output_patch_embedding.output_layer.weight"]
    save_file(tensors, tmp_path / WEIGHTS)
    with pytest.raises(Unsuitable, match="damaged"):
        forecast(ChronosBolt, with_gaps(), 7, weights=str(tmp_path))


@pytest.mark.parametrize(
    "config", ["", "[]", "{}", '{"architectures": ["ChronosBoltModelForForecasting"], "d_model": 8}']
)
def test_a_damaged_configuration_is_called_that(config, tmp_path):
    (tmp_path / CONFIG).write_text(config)
    (tmp_path / WEIGHTS).symlink_to(folder(ChronosBolt) / WEIGHTS)
    with pytest.raises(Unsuitable, match="damaged"):
        forecast(ChronosBolt, with_gaps(), 7, weights=str(tmp_path))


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

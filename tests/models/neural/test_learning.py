"""What the networks learn, and what they cannot. Short windows keep these quick."""

import numpy as np
import pytest

from tccast.core.dataset import Covariate
from tests.builders import dataset_of, evaluate, seasonal_values

NAMES = ["lstm", "temporal_transformer", "tft", "patchtst"]
SHORT = {"horizon": 4, "lookback": 14, "season": 7, "origins": 30}
BRIEF = {"steps": 80}


def driven(role):
    """A series that is nothing but its covariate."""
    driver = np.random.default_rng(0).normal(size=(1, 600))
    return dataset_of(50 + 10 * driver, frequency=None, covariates=(Covariate("driver", role, driver),))


@pytest.mark.parametrize("name", NAMES)
def test_a_season_is_forecast_better_than_by_repeating_it(name):
    dataset = dataset_of(seasonal_values(noise=2, steps=400))
    assert evaluate(name, dataset, **SHORT)[0]["mae"] < evaluate("seasonal_naive", dataset, **SHORT)[0]["mae"]


@pytest.mark.parametrize("name", NAMES)
def test_white_noise_is_forecast_at_its_floor(name):
    noise = np.random.default_rng(0).normal(size=(3, 400))
    scores, _, _ = evaluate(name, dataset_of(50 + noise), BRIEF, **SHORT)
    assert 0.99 < scores["mae"] / np.abs(noise[:, -120:]).mean() < 1.2


@pytest.mark.parametrize("name", NAMES[:3])
def test_a_perfect_covariate_gives_a_near_perfect_fit_only_if_it_is_known_in_advance(name):
    settings = BRIEF if name == "tft" else {**BRIEF, "covariates": True}
    known, past = (evaluate(name, driven(role), settings, **SHORT)[0]["mae"] for role in ("known", "past"))
    assert known < 1 < 7 < past


def test_the_tft_has_calibrated_quantiles_and_credits_the_covariate_that_matters():
    driver, decoy, noise = np.random.default_rng(0).normal(size=(3, 1, 2000))
    covariates = (Covariate("decoy", "known", decoy), Covariate("driver", "known", driver))
    dataset = dataset_of(50 + 10 * driver + 3 * noise, frequency=None, covariates=covariates)
    scores, _, context = evaluate("tft", dataset, {"steps": 150}, **SHORT | {"origins": 100})
    shares = context.details["explanation"]["values"]
    assert 0.7 < scores["coverage_80"] < 0.92
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["driver (horizon)"] > 2 * shares["decoy (horizon)"]


def test_the_temporal_transformer_forecasts_a_short_series_better_for_having_seen_a_panel():
    values = seasonal_values(40, 160, noise=4)
    values[0, :65] = np.nan
    options = {**SHORT, "origins": 10, "score": ("s0",)}
    alone, pooled = (
        evaluate("temporal_transformer", dataset_of(values), {**BRIEF, "scope": scope}, **options)[0]["mae"]
        for scope in ("scored", "panel")
    )
    assert pooled < alone

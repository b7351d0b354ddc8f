import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.holtwinters import ExponentialSmoothing

from tccast.core.errors import Unsuitable
from tccast.models.classical.holt_winters import HoltWinters
from tccast.models.classical.winters_choice import estimate
from tccast.models.classical.winters_estimation import STARTS, Additive, estimate_additive
from tccast.models.classical.winters_recursion import LEVEL, SEASON, SHARES, TREND, Recursion, share_bounds, weights
from tests.builders import dataset_of, evaluate
from tests.models.classical.fitting import fit_and_predict

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels")

FORMS = ["additive", "multiplicative"]


def series(form, steps=160, seed=0, season=7):
    random = np.random.default_rng(seed)
    level = 1 + 0.01 * np.arange(steps) + random.normal(0, 0.02, steps).cumsum()
    drift = random.normal(0, 0.01, (steps // season + 1, season)).cumsum(axis=0).ravel()[:steps]
    cycle = 0.3 * np.sin(2 * np.pi * np.arange(steps) / season) + drift
    return (level + cycle if form == "additive" else level * (1 + cycle)) + random.normal(0, 0.02, steps)


def reference(values, form, damped, season=7, **options):
    return ETSModel(pd.Series(values), "add", "add", damped, form, season, **options)


def filtered(values, form, parameters):
    """statsmodels at our parameters."""
    first = {"initial_level": parameters[LEVEL], "initial_trend": parameters[TREND]}
    model = reference(values, form, True, initialization_method="known", initial_seasonal=parameters[SEASON], **first)
    return model.smooth(weights(parameters[SHARES], 7))


@pytest.mark.parametrize("damped", [False, True])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("steps", [70, 160])
def test_the_estimate_reaches_statsmodels_likelihood(form, damped, steps):
    values = series(form, steps)
    fit = estimate(values[None], 7, form, damped)[0][FORMS.index(form)]
    likelihood = -len(values) / 2 * (np.log(2 * np.pi * fit.loss / len(values)) + 1)
    assert likelihood > reference(values, form, damped).fit(disp=False).llf - 0.1


@pytest.mark.parametrize(("season", "steps"), [(7, 160), (12, 84), (24, 480)])
def test_the_default_settings_give_the_forecast_and_band_of_statsmodels_own_fit(season, steps):
    values = series("additive", steps, season=season)
    _, forecast, context = fit_and_predict(HoltWinters(), dataset_of(values), [steps], 2 * season, season)
    result = reference(values, "additive", False, season).fit(disp=False)
    expected = result.get_prediction(steps, steps + 2 * season - 1)
    width = np.ptp(expected.pred_int(alpha=0.2).to_numpy(), axis=1)
    assert np.abs(forecast.point[0, 0] - expected.predicted_mean.to_numpy()).max() < 0.05 * width.min()
    assert np.ptp(forecast.quantiles[0, 0], axis=1) == pytest.approx(width * unbiased(steps, season), rel=0.02)
    assert not context.notes


def unbiased(steps, season):
    """statsmodels divides the squared errors by their number. The textbook first takes off the parameters."""
    return np.sqrt(steps / (steps - season - 5))


@pytest.mark.parametrize("form", FORMS)
def test_forecasts_and_intervals_from_later_origins_are_statsmodels_filtered_ones(form):
    values, origins = series(form), [120, 131]
    forecaster, forecast, _ = fit_and_predict(
        HoltWinters(seasonality=form, damped=True), dataset_of(values), origins, horizon=16
    )
    fit, scale = forecaster.inner.fits[0][FORMS.index(form)], forecaster.inner.scale.item()
    deviation = np.sqrt(filtered(values[: origins[0]] / scale, form, fit.parameters).mse) * unbiased(origins[0], 7)
    for place, origin in enumerate(origins):
        result = filtered(values[:origin] / scale, form, fit.parameters)
        assert forecast.point[place, 0] / scale == pytest.approx(result.forecast(16).to_numpy())
        if form == "additive":
            low, high = result.get_prediction(origin, origin + 15).pred_int(alpha=0.2).to_numpy().T
        else:  # it has no formula, so statsmodels simulates
            shocks = np.random.default_rng(0).normal(0, np.sqrt(result.mse), (16, 20_000))
            low, high = np.quantile(result.simulate(16, "end", 20_000, random_errors=shocks), [0.1, 0.9], axis=1)
        width = np.ptp(forecast.quantiles[place, 0], axis=1) / scale
        expected = (high - low) * deviation / np.sqrt(result.mse)
        assert width == pytest.approx(expected, rel=1e-5 if form == "additive" else 0.04)


@pytest.mark.parametrize("form", FORMS)
def test_with_gaps_and_a_late_start_the_estimated_error_is_that_of_the_plain_recursion(form):
    values = series(form)
    values[[*range(10), 12, 50, 51, 52, 90, 159]] = np.nan
    fit = estimate(values[None], 7, form, True)[0][FORMS.index(form)]
    errors = [error for _, error in Recursion(fit.parameters[:, None], form != "additive").errors(values[None])]
    assert np.square(errors).sum() == pytest.approx(fit.loss)
    assert fit.variance < 1.5 * estimate(series(form)[None], 7, form, True)[0][FORMS.index(form)].variance


def test_short_series_estimated_in_step_reach_the_peaks_of_their_own_searches():
    values = np.array([series("additive", 80, seed) for seed in range(6)])
    values[1, :9] = values[2, 30:33] = np.nan
    bounds = share_bounds(7, damped=False)
    alone = [min(Additive(row, 7).peak(start, bounds)[1] for start in np.clip(STARTS, *bounds.T)) for row in values]
    assert estimate_additive(values, 7, bounds)[1].min(axis=1) == pytest.approx(alone, rel=0.005)


def test_a_short_series_far_from_zero_is_forecast_as_it_would_be_near_zero():
    values, model = series("additive", 80), HoltWinters()
    near, far = (fit_and_predict(model, dataset_of(values + shift), [80], 7)[1].point - shift for shift in (0, 1e8))
    assert far == pytest.approx(near, abs=1e-3)


def test_a_gap_before_the_origin_forecasts_as_a_longer_horizon_would():
    values = series("additive")
    values[120:125] = np.nan
    _, forecast, _ = fit_and_predict(HoltWinters(), dataset_of(values), [120, 125], horizon=12)
    assert forecast.quantiles[1, 0, :7] == pytest.approx(forecast.quantiles[0, 0, 5:])


def test_the_automatic_form_follows_the_training_data_and_is_additive_unless_it_is_positive():
    growing = series("multiplicative", steps=400)
    forms = estimate(np.array([series("additive", steps=400), growing, growing - growing.min()]), 7, "auto", True)
    assert [multiplicative is not None for _, multiplicative in forms] == [False, True, False]


def test_a_multiplicative_series_that_falls_to_zero_is_followed_down_with_a_note():
    values = series("multiplicative", steps=300)
    values[205:] = 0
    _, forecast, context = fit_and_predict(
        HoltWinters(seasonality="multiplicative"), dataset_of(values), [200, 290], horizon=7
    )
    assert abs(forecast.point[1].mean()) < 0.05 < 2 < forecast.point[0].mean()
    assert "turns additive" in context.notes[-1]


def test_a_multiplicative_season_on_signed_data_is_refused():
    with pytest.raises(Unsuitable, match="positive"):
        evaluate("holt_winters", dataset_of(series("additive") - 2), {"seasonality": "multiplicative"}, season=7)


@pytest.mark.parametrize("season", [1, 4, 7, 12, 24])
def test_all_allowed_weights_forget_old_errors(season):
    for shares in np.random.default_rng(0).uniform([0, 0, 0, 0.8], [1, 1, season > 1, 1], (50, 4)):
        parameters = np.r_[shares, np.zeros(2 + season)][:, None]
        impulse = np.eye(1, 400)
        assert max(abs(error[0]) for _, error in Recursion(parameters, False).errors(impulse)) < 2.01


def test_on_smooth_data_with_a_drifting_season_the_horizon_beats_the_likelihood_as_a_criterion():
    random = np.random.default_rng(0)
    smooth_noise = lfilter([1], [1, -1.6, 0.68], random.normal(0, 0.3, (4, 960)))
    dataset = dataset_of(50 + np.linspace(5, 20, 960) * np.sin(np.arange(960) * np.pi / 12) + smooth_noise, "h")
    by_horizon, by_likelihood = (
        evaluate("holt_winters", dataset, {"criterion": criterion, "steady_trend": False}, season=24)
        for criterion in ("horizon", "likelihood")
    )
    assert by_horizon[0]["mae"] < 0.8 * by_likelihood[0]["mae"]
    assert "not the most likely" in by_horizon[2].notes[0]


def test_where_the_model_is_right_the_likeliest_weights_are_kept():
    assert not estimate(series("additive", steps=500)[None], 7, "additive", False, horizon=14)[0][0].from_grid


def test_settings_stored_by_the_first_release_still_validate():
    stored = {"seasonality": "auto", "damped": False, "criterion": "horizon", "training_steps": 20000}
    assert HoltWinters(**stored).model_dump().items() >= stored.items()


def test_a_falling_temperature_is_forecast_below_zero():
    steps = np.arange(218)
    truth = 22.5 - 0.113 * steps
    values = (truth + np.random.default_rng(0).normal(0, 0.2, 218))[:190]
    assert values.min() > 0
    _, forecast, _ = fit_and_predict(HoltWinters(), dataset_of(values), [190], horizon=28)
    assert forecast.point[0, 0, -1] == pytest.approx(-2, abs=0.3)


def test_a_trend_that_follows_the_last_values_over_a_long_horizon_is_pointed_out():
    smooth = lfilter([1], [1, -1.9, 0.92], np.random.default_rng(0).normal(0, 0.1, 480))
    dataset = dataset_of(50 + 10 * np.sin(np.arange(480) * np.pi / 12) + smooth, "h")
    model = HoltWinters(steady_trend=False)
    long, short = (fit_and_predict(model, dataset, [480], horizon, season=24)[2].notes for horizon in (48, 2))
    assert "criterion" in long[0] and not short


def test_on_smooth_hours_the_highest_peak_is_statsmodels_wild_one_and_the_default_takes_the_next(real_data):
    values = pd.read_parquet(real_data / "m4_hourly.parquet").query("unique_id == 'H1'")["y"].to_numpy()[:-48]
    values = values / values.mean()
    origin = len(values) - 48
    (_, steady, context), (_, highest, _) = (
        fit_and_predict(HoltWinters(steady_trend=on), dataset_of(values, "h"), [origin], 48, 24) for on in (True, False)
    )
    expected = ExponentialSmoothing(values[:origin], trend="add", seasonal="add", seasonal_periods=24).fit()
    assert highest.point[0, 0] == pytest.approx(expected.forecast(48), abs=0.02)
    assert np.abs(steady.point - values[origin:]).mean() < 0.5 * np.abs(highest.point - values[origin:]).mean()
    assert "next peak" in context.notes[0]


def test_a_year_that_has_come_only_once_gives_way_to_the_week():
    dataset = dataset_of(series("additive", 500))
    _, forecast, context = fit_and_predict(HoltWinters(), dataset, [500], 14, season=364, seasons=(7, 364))
    assert forecast.point == pytest.approx(fit_and_predict(HoltWinters(), dataset, [500], 14, season=7)[1].point)
    assert "cycle of 7 steps" in context.notes[0]

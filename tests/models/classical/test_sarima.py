import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.statespace.sarimax import SARIMAX

from tccast.core.dataset import Covariate
from tccast.core.errors import Unsuitable
from tccast.core.model import Context
from tccast.models.classical.arima_likelihood import Likelihood, Orders
from tccast.models.classical.sarima import Sarima
from tests.builders import dataset_of, evaluate, seasonal_values
from tests.models.classical.fitting import fit_and_predict, history_of

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels")

ORDERS = [((1, 1, 1), (0, 1, 1, 7)), ((2, 0, 1), (1, 1, 0, 4)), ((0, 2, 2), (0, 0, 0, 1)), ((1, 1, 0), (1, 0, 1, 4))]


def series(gaps=(), steps=160, seed=0):
    shocks = np.random.default_rng(seed).normal(size=steps)
    values = seasonal_values(1, steps, seed=seed)[0] / 5 + lfilter([1, -0.5], [1, -1.3, 0.3], shocks)
    values[list(gaps)] = np.nan
    return values


def reference(values, order, seasonal, **options):
    return SARIMAX(values, order=order, seasonal_order=seasonal if seasonal[3] > 1 else None, **options)


def parameters(orders, angles):
    """The angles as statsmodels' coefficients."""
    sizes = [orders.p, orders.q, orders.seasonal_p, orders.seasonal_q]
    blocks = np.split(angles, np.cumsum(sizes)[:-1])
    polynomials = [Orders(len(block), 0, 0, 0, 0, 0, 1).polynomials(block)[0][1:] for block in blocks]
    return np.concatenate([sign * block for sign, block in zip((-1, 1, -1, 1), polynomials, strict=True)])


@pytest.mark.parametrize("gaps", [(), (30, 31, 32, 77, 84, 150)])
@pytest.mark.parametrize(("order", "seasonal"), ORDERS)
def test_the_likelihood_is_that_of_statsmodels_kalman_filter(order, seasonal, gaps):
    values, orders = series(gaps), Orders(*order, *seasonal)
    angles = np.random.default_rng(1).uniform(-0.9, 0.9, len(orders.starts()[0]))
    fit = Likelihood(values, np.zeros((len(values), 0)), orders).at(*orders.polynomials(angles))
    expected = reference(values, order, seasonal).loglike(np.append(parameters(orders, angles), fit.variance))
    assert fit.log_likelihood == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("gaps", [(), (30, 31, 77, 84)])
@pytest.mark.parametrize(("order", "seasonal"), ORDERS[:3])
def test_the_estimate_reaches_statsmodels_likelihood(order, seasonal, gaps):
    values = series(gaps, seed=2)
    fit = Likelihood(values, np.zeros((len(values), 0)), Orders(*order, *seasonal)).maximise()
    assert fit.log_likelihood > reference(values, order, seasonal).fit(disp=False).llf - 0.02


def test_a_root_near_one_in_real_sales_is_not_left_at_its_least_squares_value(real_data):
    values = np.loadtxt(real_data / "salesdaily.csv", delimiter=",", skiprows=1, usecols=1, max_rows=700)
    fit = Likelihood(values, np.zeros((700, 0)), Orders(1, 1, 1, 0, 1, 1, 7)).maximise()
    expected = reference(values, *ORDERS[0]).fit(disp=False)
    assert fit.log_likelihood > expected.llf - 0.02
    assert fit.ma[1] == pytest.approx(expected.params[1], abs=0.01)


@pytest.mark.parametrize("gaps", [(), (*range(9), 40, 41, 125, 138, 139)])
def test_forecasts_and_intervals_from_later_origins_are_statsmodels_filtered_ones(gaps):
    values, origins = series(gaps), [120, 127, 140, 141]
    forecaster, forecast, _ = fit_and_predict(Sarima(), dataset_of([values, series(seed=5)]), origins, horizon=10)
    fit, scale = forecaster.inner.fits[0], forecaster.inner.scale[0, 0]
    estimate = [-fit.ar[1], fit.ma[1], fit.ma[7], fit.variance * scale**2]
    for place, origin in enumerate(origins):
        expected = reference(values[9 * bool(gaps) : origin], *ORDERS[0]).filter(estimate).get_forecast(10)
        assert forecast.point[place, 0] == pytest.approx(expected.predicted_mean, abs=1e-3)
        assert forecast.quantiles[place, 0][:, [0, -1]] == pytest.approx(expected.conf_int(alpha=0.2), abs=1e-3)


def test_without_differencing_the_mean_is_estimated_and_forecasts_match_statsmodels():
    values = 50 + lfilter([1], [1, -0.7], np.random.default_rng(0).normal(size=150))
    _, forecast, _ = fit_and_predict(Sarima(d=0, q=0), dataset_of(values), [140], horizon=10, season=1)
    expected = SARIMAX(values[:140], np.ones(140), order=(1, 0, 0)).fit(disp=False).forecast(10, exog=np.ones(10))
    assert forecast.point[0, 0] == pytest.approx(expected, abs=0.01)


def test_regressors_are_used_only_when_asked_for():
    promotion = np.random.default_rng(0).integers(0, 2, (1, 300)).astype(float)
    covariate = Covariate("promotion", "known", promotion, ("no", "yes"))
    dataset = dataset_of(seasonal_values(2, noise=0.1) + 20 * promotion, covariates=(covariate,))
    assert (Sarima().uses, Sarima(regressors=True).uses) == (set(), {"known", "holidays"})
    assert evaluate("sarima", dataset, {"regressors": True}, season=7)[0]["mae"] < 0.15
    assert evaluate("sarima", dataset, season=7)[0]["mae"] > 5


@pytest.mark.parametrize(
    ("season", "seasons", "steps", "used"),
    [(364, (7, 364), 800, 7), (336, (48, 336), 800, 48), (8736, (24, 168, 8736), 800, 168), (168, (24, 168), 172, 24)],
)
def test_a_season_that_cannot_be_fitted_gives_way_to_the_longest_cycle_that_can(season, seasons, steps, used):
    dataset = dataset_of(seasonal_values(1, steps, used), "h")
    assert Sarima().objection(history_of(dataset, 10, season, seasons), Context(1, 1)) is None
    _, forecast, context = fit_and_predict(Sarima(), dataset, [steps], 10, season, seasons)
    assert forecast.quantiles == pytest.approx(fit_and_predict(Sarima(), dataset, [steps], 10, used)[1].quantiles)
    assert context.notes == [f"It cannot fit the run's season of {season}, so it uses the cycle of {used} steps."]


def test_a_season_that_can_be_fitted_is_kept_though_the_data_has_a_longer_cycle():
    dataset = dataset_of(seasonal_values(1, 800, 24), "h")
    forecaster, _, context = fit_and_predict(Sarima(), dataset, [800], 10, 24, (24, 168))
    assert forecaster.inner.orders.season == 24 and not context.notes


def test_a_long_season_is_estimated_on_fewer_steps_unless_their_number_is_set():
    assert [Sarima().most_steps(season) for season in (1, 24, 48, 168)] == [20_000, 20_000, 20_000, 3543]
    assert Sarima(training_steps=20_000).most_steps(168) == 20_000
    context = fit_and_predict(Sarima(), dataset_of(seasonal_values(1, 5000, 168), "h"), [5000], 10, 168)[2]
    assert context.notes == ["Estimated on the latest 3,543 steps."]


def test_a_season_of_365_with_no_shorter_cycle_is_refused_with_an_alternative():
    with pytest.raises(Unsuitable, match="use Theta"):
        evaluate("sarima", dataset_of(seasonal_values(1, 1500, season=365), frequency=None), season=365)

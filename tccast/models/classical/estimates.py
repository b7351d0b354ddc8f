"""What a classical model learnt about one series, in the textbook's terms and the data's units."""

import math
from dataclasses import dataclass

import numpy as np

from tccast.core.history import History
from tccast.core.series import observed_counts
from tccast.models.classical.arima import ArimaForecaster
from tccast.models.classical.arima_likelihood import Likelihood
from tccast.models.classical.holt_winters import WintersForecaster
from tccast.models.classical.panel import PanelForecaster, observed_span
from tccast.models.classical.theta import ThetaForecaster
from tccast.models.classical.winters_recursion import SHARES, Recursion, weights


@dataclass(frozen=True)
class Estimates:
    form: str
    coefficients: dict[str, float]
    aicc: float | None = None
    arma_terms: int = 0  # each takes a degree of freedom from a test of the residuals


def estimates(forecaster: PanelForecaster, history: History) -> Estimates | None:
    """Of a forecaster that was fitted on `history`, which has one series."""
    inner, screened = forecaster.inner, forecaster.screen.apply(history)
    if isinstance(inner, ArimaForecaster):
        return _arima(inner, screened.values[0])
    if isinstance(inner, WintersForecaster):
        return _winters(inner, screened)
    if isinstance(inner, ThetaForecaster):
        pattern = inner.pattern_of(screened.values)
        form = f"Theta {'with' if pattern.seasonal[0] else 'without'} a seasonal adjustment"
        return Estimates(form, {"alpha (level)": inner.weights[0].item(), "drift per step": pattern.drift.item()})
    return None


def _aicc(log_likelihood: float, parameters: int, count: int) -> float | None:
    if count <= parameters + 1:
        return None
    return -2 * log_likelihood + 2 * parameters * count / (count - parameters - 1)


def _arima(forecaster: ArimaForecaster, values: np.ndarray) -> Estimates:
    (fit,), orders, scale = forecaster.fits, forecaster.orders, forecaster.scale.item()
    form = f"ARIMA({orders.p},{orders.d},{orders.q})"
    if orders.season > 1:
        form += f"({orders.seasonal_p},{orders.seasonal_d},{orders.seasonal_q})[{orders.season}]"
    found = _terms("AR", -fit.ar, orders.p, orders.season) | _terms("MA", fit.ma, orders.q, orders.season)
    if not orders.d + orders.seasonal_d:
        found["mean"] = forecaster.mean.item() + scale * fit.coefficients[-1]
    found["error variance"] = fit.variance * scale**2
    values = values[observed_span(values)]
    count = Likelihood(values, np.zeros((len(values), 0)), orders).count
    terms = orders.p + orders.q + orders.seasonal_p + orders.seasonal_q
    aicc = _aicc(fit.log_likelihood - count * math.log(scale), terms + len(fit.coefficients) + 1, count)
    return Estimates(form, found, aicc, terms)


def _terms(kind: str, product: np.ndarray, order: int, season: int) -> dict[str, float]:
    """The two factors of a polynomial can be read off it, unless the plain one reaches a season back."""
    if order >= season > 1 and len(product) > order + 1:
        return {f"{kind} lag {lag}, multiplied out": product[lag] for lag in range(1, len(product)) if product[lag]}
    plain = {f"{kind} lag {lag}": product[lag] for lag in range(1, order + 1)}
    return plain | {
        f"seasonal {kind} lag {lag}": product[lag] for lag in range(season, len(product), season) if lag > order
    }


def _winters(forecaster: WintersForecaster, history: History) -> Estimates:
    ((additive, multiplicative),), scale, season = forecaster.fits, forecaster.scale.item(), history.season
    fit, count = multiplicative or additive, int(observed_counts(history.values[0]))
    alpha, beta, gamma, phi = map(float, weights(fit.parameters[SHARES], season))
    found = {"alpha (level)": alpha, "beta (trend)": beta}
    if season > 1:
        found["gamma (season)"] = gamma
    if phi < 1:
        found["phi (damping)"] = phi
    form = f"ETS(A,{'Ad' if phi < 1 else 'A'},{'N' if season == 1 else 'M' if multiplicative else 'A'})"
    errors = Recursion(fit.parameters[:, None], multiplicative is not None).errors(history.values / scale)
    variance = scale**2 * sum(error.item() ** 2 for _, error in errors) / count
    aicc = None
    if variance > 0 and not fit.from_grid:  # weights from the grid are no peak of the likelihood
        # Besides the weights: the first level and trend, all but one point of the season, and the variance.
        aicc = _aicc(-count / 2 * (math.log(2 * math.pi * variance) + 1), len(found) + season + 2, count)
    return Estimates(form, found | {"error variance": variance}, aicc)

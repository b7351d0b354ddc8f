"""A weighted mean of other models of the run, with members and weights chosen on validation origins."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError, Unsuitable
from tccast.core.forecast import Forecast
from tccast.core.history import History, fair_outcomes
from tccast.core.model import Context, Forecaster, Member, Model
from tccast.models.catalogue import title_of

ROUNDS = 20  # weights are multiples of one over this, before they are averaged
RESAMPLES = 60
MOST_POINTS = 10_000


class Auto(Model):
    members: str = Field(
        "linear,sarima,lightgbm,chronos2",
        description="The models to choose from, with commas. lightgbm takes the covariates if there are any.",
    )

    def member_names(self, dataset: Dataset) -> tuple[str, ...]:
        names = [name.strip() for name in self.members.split(",") if name.strip()]
        if not names or any(name.partition("@")[0] == "auto" for name in names):
            raise InputError("`auto.members` must name other models, as in linear,lightgbm.")
        swaps = {"lightgbm": "lightgbm_covariates"} if dataset.covariates else {}
        return tuple(dict.fromkeys(swaps.get(name, name) for name in names))

    def fit(self, history: History, context: Context) -> Forecaster:
        members = dict(context.members)
        if not members:
            raise Unsuitable("None of its members has validation forecasts. See their rows, or raise `time_limit`.")
        errors = _scaled_errors(history, list(members.values()))
        chosen = choose_weights(errors, power=2 if context.aim == "mean" else 1)
        weights = dict(zip(members, chosen, strict=True))
        shares = {name: float(weight) for name, weight in sorted(weights.items(), key=lambda item: -item[1])}
        context.details["explanation"] = {"title": "Weights, chosen on earlier origins", "values": shares}
        context.notes.clear()  # an earlier fit's weights
        context.note("Weights: " + ", ".join(f"{title_of(name)} {share:.0%}" for name, share in shares.items()) + ".")
        return Blend(
            [(members[name], share) for name, share in shares.items() if share > 0], _narrowing(errors, chosen)
        )


@dataclass(frozen=True)
class Blend(Forecaster):
    parts: list[tuple[Member, float]]
    narrowing: float  # of the members' mean band

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        forecasts = [(one.forecast.take(np.searchsorted(one.origins, origins)), weight) for one, weight in self.parts]
        point = np.sum([weight * forecast.point for forecast, weight in forecasts], axis=0)
        quantiles = [(weight, one.quantiles) for one, weight in forecasts if one.quantiles is not None]
        if len(quantiles) < len(forecasts):
            raise Unsuitable("A member has no band, so the ensemble has none. The history is too short for it.")
        band = np.sum([weight * values for weight, values in quantiles], axis=0)
        return Forecast(point, point[..., None] + self.narrowing * (band - point[..., None]))


def choose_weights(errors: np.ndarray, power: int = 1) -> np.ndarray:
    """Weights that minimise a power of errors [members, windows, horizon], which are 0 where unobserved.

    Members are added greedily, with replacement (Caruana et al. 2004). A few windows make that choice noisy, so it is
    averaged over resamples of the windows, each offered a random majority of the members.
    """
    random, (count, windows, horizon) = np.random.default_rng(0), errors.shape
    picks = np.zeros(count)
    for _ in range(RESAMPLES):
        offered = random.permutation(count)[: count // 2 + 1]
        sample = errors[:, random.integers(windows, size=min(windows, MOST_POINTS // horizon + 1))][offered]
        total = np.zeros(sample.shape[1:])
        for _ in range(ROUNDS):
            best = (np.abs(total + sample) ** power).sum(axis=(1, 2)).argmin()
            total += sample[best]
            picks[offered[best]] += 1
    return picks / picks.sum()


def _narrowing(errors: np.ndarray, weights: np.ndarray) -> float:
    """A blend errs less than its members. Only half of that gain is trusted, as the weights were chosen on it."""
    apart = weights @ np.abs(errors).mean(axis=(1, 2))
    return float((1 + np.abs(np.tensordot(weights, errors, 1)).mean() / apart) / 2) if apart else 1.0


def _scaled_errors(history: History, members: list[Member]) -> np.ndarray:
    """On the validation origins, and on every later one whose horizon has passed.

    Each series is in units of its members' typical error, so that no series decides alone.
    """
    passed = np.flatnonzero(members[0].origins + history.horizon <= history.steps)
    origins = np.append(members[0].rehearsal_origins, members[0].origins[passed])
    truth = fair_outcomes(history.values[history.targets], origins, history.horizon)
    points = (np.concatenate([member.rehearsal, member.forecast.point[passed]]) for member in members)
    errors = np.nan_to_num(np.array([truth - point for point in points]))
    sizes = np.median(np.abs(errors).mean(axis=(1, 3)), axis=0)[:, None]
    return (errors / np.where(sizes > 0, sizes, 1)).reshape(len(members), -1, history.horizon)

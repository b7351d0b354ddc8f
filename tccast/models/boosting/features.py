"""The table that LightGBM sees: one row for each series, origin and step ahead."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from tccast.core.dataset import Covariate
from tccast.core.history import History
from tccast.core.threads import threaded
from tccast.models.boosting import lags
from tccast.models.boosting.effects import Effects
from tccast.models.boosting.lags import Lookback, Totals
from tccast.models.features import calendar, holiday_counts
from tccast.models.sampling import chunks, positions

ROW_CELLS = 20  # so that tables of 50,000 rows are built at once
STEP_CELLS = 6  # so that a chunk's running totals stay in the processor's cache
MOST_NAMED_SERIES = 32  # in a larger panel, the trees would use a series' identity to learn its noise
LARGEST_FEATURE = 1e4


@dataclass(frozen=True)
class Feature:
    name: str
    group: str  # what the explanation calls it
    linear: bool = False  # also an input of the linear start
    prior: float = 0.0  # its weight there until the data say otherwise
    categorical: bool = False


Start = tuple[
    np.ndarray, np.ndarray, dict[Feature, np.ndarray]
]  # the base, the scale, and features in the data's units


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A forecast is `base + scale * correction`, and the model learns the correction."""

    features: tuple[Feature, ...]
    matrix: np.ndarray  # float32 [features, rows]
    series: np.ndarray  # this and the rest are [rows]
    origins: np.ndarray
    ahead: np.ndarray
    base: np.ndarray
    scale: np.ndarray

    def __len__(self) -> int:
        return len(self.base)

    @property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.matrix, self.series, self.origins, self.ahead, self.base, self.scale

    @cached_property
    def distinct_steps(self) -> int:
        """How many values of the series the rows are about. Each is forecast from several origins."""
        return len(np.unique(self.series << 32 | self.origins + self.ahead))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.features, *(array.take(rows, axis=-1) for array in self._arrays))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        arrays = zip(*(part._arrays for part in parts), strict=True)
        return cls(parts[0].features, *(np.concatenate(pieces, axis=-1) for pieces in arrays))


@dataclass(frozen=True, eq=False)
class FeaturePlan:
    """What is settled on the training steps, and then applied unchanged at every origin."""

    periods: tuple[int, ...]  # the season of the base forecast, then the other cycles
    effects: Effects
    calendar: tuple[str, ...]
    plain: bool  # raw lags, in place of the base forecast and the statistics that correct it

    @classmethod
    def choose(cls, history: History, plain: bool = False) -> Self:
        cycles = sorted({n for n in (history.season, *history.grid.seasons) if 1 < n < history.steps})
        periods = (1, *cycles) if history.season == 1 or not cycles else tuple(cycles)
        # A field that has not come round twice only numbers the training steps.
        repeating = [name for name, (field, _) in calendar(history).items() if _laps(field, history) >= 2]
        effects = Effects.estimate(replace(history, known=(), country=None) if plain else history, periods[0])
        return cls(periods, effects, tuple(repeating), plain)

    def tables(
        self, history: History, rows: np.ndarray, origins: np.ndarray, ahead: np.ndarray
    ) -> Iterator[FeatureTable]:
        """Rows for the windows (rows, origins), sorted by row, each at its steps `ahead` [windows, steps], in order."""
        builder = Builder(self, history)
        widest = max((len(encoder.names) for encoder in self.effects.inputs.encoders.values()), default=0)

        def totals_of(series: np.ndarray) -> tuple[np.ndarray, np.ndarray, Totals]:
            values = history.values[series]
            effect = sum(self.effects.parts(history, series, builder.holidays[0]), np.zeros((1, 1)))
            return series, effect, Totals(values - effect[:, : history.steps], values == 0, self.periods)

        def pasts() -> Iterator[tuple[Lookback, np.ndarray, np.ndarray]]:
            cells = history.steps * max(STEP_CELLS, widest // 8)
            for series, effect, totals in threaded(totals_of, chunks(np.unique(rows), cells)):
                for part in chunks(positions(rows, series), ROW_CELLS * ahead.shape[1]):
                    places = np.searchsorted(series, rows[part])[:, None]
                    yield Lookback(totals, places, origins[part, None], ahead[part]), rows[part, None], effect

        return threaded(lambda past: builder.table(*past), pasts())


@dataclass(frozen=True, eq=False)
class Builder:
    plan: FeaturePlan
    history: History

    @cached_property
    def holidays(self) -> dict[int, np.ndarray]:
        """By the shift in days."""
        return {shift: holiday_counts(self.history, shift) for shift in (0, -1, 1)}

    @cached_property
    def _by_step(self) -> dict[Feature, np.ndarray]:
        fields = calendar(self.history)
        columns = {Feature(name, "calendar"): fields[name][0] for name in self.plan.calendar}
        if self.history.country:
            names = {0: "holiday", -1: "day before a holiday", 1: "day after a holiday"}
            columns |= {Feature(name, "holidays"): self.holidays[shift] for shift, name in names.items()}
        return columns

    def table(self, past: Lookback, series: np.ndarray, effect: np.ndarray) -> FeatureTable:
        steps = past.origins + past.ahead
        base, scale, sized = _plain_start(past) if self.plan.plain else _seasonal_start(past)
        if self.plan.effects.inputs.owners:
            group = "known covariates together" if self.history.known else "holidays"
            sized[Feature("own effect", group)] = own = effect[past.rows, steps]
            base = base + own
        sized[Feature("base forecast", "level")] = base
        inverse = 1 / np.where(scale > 0, scale, np.inf)
        columns = {feature: values * inverse for feature, values in sized.items()}
        if not self.plan.plain:
            columns[Feature("share of zeros", "level")] = past.zero_share(2 * lags.BASE_CYCLES * self.plan.periods[0])
        columns[Feature("steps ahead", "steps ahead")] = past.ahead
        columns |= {feature: values[steps] for feature, values in self._by_step.items()}
        if 1 < len(self.history.series) <= MOST_NAMED_SERIES:
            columns[Feature("series", "series", categorical=True)] = series
        columns |= self._covariates(series, past.origins, steps)
        matrix = np.empty((len(columns), *steps.shape), np.float32)
        for row, values in zip(matrix, columns.values(), strict=True):
            row[:] = values
        np.clip(matrix[: len(sized)], -LARGEST_FEATURE, LARGEST_FEATURE, out=matrix[: len(sized)])
        flat = (
            np.broadcast_to(array, steps.shape).ravel() for array in (series, past.origins, past.ahead, base, scale)
        )
        return FeatureTable(tuple(columns), matrix.reshape(len(columns), -1), *flat)

    def _covariates(self, series: np.ndarray, origins: np.ndarray, steps: np.ndarray) -> dict[Feature, np.ndarray]:
        history, season = self.history, self.plan.periods[0]
        same_phase = origins - season + (steps - origins) % season
        known = {"at the step": steps, "a step before": steps - 1, "last season": same_phase}
        past = {"latest": origins - 1, "last season": same_phase, "a horizon before": steps - history.horizon}
        static = {"static": np.zeros_like(origins)}
        columns = {}
        for covariates, times in ((history.known, known), (history.past, past), (history.static, static)):
            for covariate, (when, at) in product(covariates, times.items()):
                feature = Feature(f"{covariate.name}: {when}", covariate.name, categorical=bool(covariate.categories))
                columns[feature] = _read(covariate, series, at)
        return columns


def _seasonal_start(past: Lookback) -> Start:
    priors = lags.prior_weights(past.totals.periods[0])
    sized = {_named(name, linear=True, prior=priors.get(name, 0)): v for name, v in lags.corrections(past).items()}
    return *lags.base_and_scale(past), sized | {_named(name): v for name, v in lags.conditions(past).items()}


def _plain_start(past: Lookback) -> Start:
    """Each series is only centred and scaled by its past, so that one model can serve a panel."""
    mean, scale = past.mean(lags.EVER), np.nan_to_num(past.change(1, lags.EVER))
    return mean, scale, {_named(name): values - mean for name, values in lags.plain_lags(past).items()}


def _named(name: str, linear: bool = False, prior: float = 0.0) -> Feature:
    return Feature(name, name.partition(",")[0], linear, prior)


def _read(covariate: Covariate, series: np.ndarray, steps: np.ndarray) -> np.ndarray:
    values = covariate.values[series if len(covariate.values) > 1 else 0, np.maximum(steps, 0)]
    return np.where(steps < 0, np.nan, values)


def _laps(field: np.ndarray, history: History) -> int:
    """How many times the training steps come back to where they began."""
    at_start = field[: history.steps] == field[0]
    return int(np.count_nonzero(at_start[1:] & ~at_start[:-1]))

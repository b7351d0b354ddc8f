"""Ridge regression from the level-centred lookback to the horizon, shared by all series."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from tccast.core.forecast import Forecast
from tccast.core.history import History, fill_gaps
from tccast.core.model import Aim, Context, Forecaster, PanelModel
from tccast.core.series import first_steps, location_and_scale, spans
from tccast.models.sampling import chunks, draw, evenly, positions

PENALTIES = 10.0 ** np.arange(2, -6.1, -0.5)  # strongest first, so that it wins a tie
UNVALIDATED_PENALTY = 0.1
TRAINING_CELLS = 40_000_000  # windows x (lookback + horizon): 160 MB
TRAINING_WINDOWS = 200_000
VALIDATION_WINDOWS = 5_000
LONGEST_LOOKBACK = 4_096  # solving takes the cube of it
GAP_ROUNDS = 8


class Linear(PanelModel):
    holds_out = True

    penalty: float | None = Field(
        None, ge=1e-6, le=1e6, description="Ridge penalty, relative to the inputs' variance. Chosen if left out."
    )
    plain: bool = Field(False, description="Plain ridge regression: shrink towards zero, and always forecast the mean.")

    def objection(self, history: History, context: Context) -> str | None:
        if context.lookback > LONGEST_LOOKBACK:
            return f"Linear takes a lookback of at most {LONGEST_LOOKBACK}. Choose a shorter one."
        if context.validation_start <= history.horizon:
            return (
                f"Linear needs more than a horizon of {history.horizon} steps to learn from, and there are "
                f"{context.validation_start} before the validation block. Choose a shorter horizon or fewer origins."
            )
        return None

    def fit(self, history: History, context: Context) -> Forecaster:
        training = _training(history.cut(context.validation_start), context.lookback, self.plain)
        penalty = self.penalty or _best_penalty(training, history, context)
        if not len(training.inputs):
            context.note("No series has a whole horizon to learn from before the validation block.")
        aim = "mean" if self.plain else context.aim
        weights = training.aimed(training.solve(penalty), aim)
        context.details.update(penalty=penalty, parameters=weights.size)
        return Ridge(weights, penalty, aim, self.plain)


@dataclass(frozen=True, eq=False)
class Ridge(Forecaster):
    weights: np.ndarray  # [lookback + 1, horizon]
    penalty: float
    aim: Aim
    plain: bool

    @property
    def lookback(self) -> int:
        return len(self.weights) - 1

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        point = np.empty((len(origins), len(history.targets), history.horizon))
        for part in chunks(np.arange(len(history.targets)), history.steps + len(origins) * self.lookback):
            rows, at = np.arange(len(part)).repeat(len(origins)), np.tile(origins, len(part))
            past = Lookbacks(history.values[history.targets[part]], self.lookback, history.season)
            inputs, level = _centred(past.at(rows, at))
            point[:, part] = (inputs @ self.weights + level).reshape(len(part), len(origins), -1).swapaxes(0, 1)
        return Forecast(point)

    def extend(self, history: History) -> Self:
        training = _training(history, self.lookback, self.plain)
        return replace(self, weights=training.aimed(training.solve(self.penalty), self.aim))


class Lookbacks:
    """The steps before any origin, without gaps."""

    def __init__(self, values: np.ndarray, length: int, season: int) -> None:
        self.length, self.season = length, season
        self.filled, self.starts = fill_gaps(values, season), first_steps(values)
        self.windows = sliding_window_view(np.pad(self.filled, ((0, 0), (length, 0))), length, axis=1)

    def at(self, rows: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """[windows, length]. Before a series begins, it repeats its first season, or as much as is known of that."""
        windows = self.windows[rows, origins]
        young = np.flatnonzero(origins - self.starts[rows] < self.length)
        starts, ends = self.starts[rows[young], None], origins[young, None]
        steps = ends + np.arange(-self.length, 0)
        repeated = starts + (steps - starts) % np.clip(ends - starts, 1, self.season)
        windows[young] = self.filled[rows[young, None], np.where(steps < starts, repeated, steps)]
        return windows


@dataclass(frozen=True, eq=False)
class Regression:
    """Centred windows in units of their series' standard deviation, so that every series counts alike."""

    inputs: np.ndarray  # [windows, lookback + 1]
    outputs: np.ndarray  # [windows, horizon], NaN at gaps
    season: int
    plain: bool

    @classmethod
    def cut(cls, history: History, lookback: int, rows: np.ndarray, origins: np.ndarray, plain: bool) -> Self:
        inputs = np.empty((len(rows), lookback + 1), np.float32)
        outputs = np.empty((len(rows), history.horizon), np.float32)
        for series in chunks(np.unique(rows), history.steps):
            mean, scale = location_and_scale(history.values[series])
            values = ((history.values[series] - mean) / scale).astype(np.float32)
            past = Lookbacks(values, lookback, history.season)
            padded = np.pad(values, ((0, 0), (0, history.horizon)), constant_values=np.nan)
            future = sliding_window_view(padded, history.horizon, axis=1)
            for part in chunks(positions(rows, series), lookback + history.horizon):
                place = np.searchsorted(series, rows[part]), origins[part]
                inputs[part], level = _centred(past.at(*place))
                outputs[part] = future[place] - level
        useful = ~np.isnan(outputs).all(axis=1)
        if not useful.all():
            inputs, outputs = inputs[useful], outputs[useful]
        return cls(inputs, outputs, history.season, plain)

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """One eigendecomposition serves every penalty."""
        sizes, directions = np.linalg.eigh((self.inputs.T @ self.inputs).astype(float))
        return np.maximum(sizes, 0)[:, None], directions

    @cached_property
    def _products(self) -> np.ndarray:
        return self.inputs.T @ np.nan_to_num(self.outputs)

    @cached_property
    def _prior(self) -> np.ndarray:
        """The weights that the penalty pulls towards: as much of the lookback's mean season as the outputs follow.

        Pulling towards zero would flatten a peak that has come only once or twice, such as Christmas in weekly data.
        """
        lookback, horizon = self.inputs.shape[1] - 1, self.outputs.shape[1]
        alike = (np.arange(horizon) + lookback - np.arange(lookback + 1)[:, None]) % self.season == 0
        alike[-1] = False
        weights = (alike / np.maximum(alike.sum(axis=0), 1)).astype(np.float32)
        seasonal = np.where(np.isnan(self.outputs), 0, self.inputs @ weights)
        size = float(np.vdot(seasonal, seasonal))
        return weights * np.clip(np.vdot(weights, self._products) / size, 0, 1) if size else 0 * weights

    def solve(self, penalty: float, gap_rounds: int = GAP_ROUNDS) -> np.ndarray:
        sizes, directions = self._spectrum
        strength = penalty * (sizes.mean() or 1.0)
        inverse = 1 / (sizes + strength)
        pulled = self._products if self.plain else self._products + strength * self._prior
        weights = directions @ (inverse * (directions.T @ pulled))
        # A gap is no target. Putting the model's own forecast there converges to leaving it out, and needs no
        # separate system for each step of the horizon.
        gaps = np.isnan(self.outputs)
        holed = gaps.any(axis=1)
        inputs, gaps = self.inputs[holed], gaps[holed]
        for _ in range(gap_rounds if holed.any() else 0):
            products = pulled + inputs.T @ (gaps * (inputs @ weights.astype(np.float32)))
            weights = directions @ (inverse * (directions.T @ products))
        return weights

    def aimed(self, weights: np.ndarray, aim: Aim) -> np.ndarray:
        """Least squares forecasts the mean. The median lies a share of the window's spread away from that."""
        sample = evenly(len(self.inputs), VALIDATION_WINDOWS)
        sample = sample[self.inputs[sample, -1] > 0]
        if aim == "mean" or not len(sample):
            return weights
        inputs, shifted = self.inputs[sample], weights.copy()
        shifted[-1] += np.nanmedian((self.outputs[sample] - inputs @ weights) / inputs[:, -1:])
        return shifted

    def loss(self, weights: np.ndarray) -> float:
        return float(np.nansum((self.inputs @ weights.astype(np.float32) - self.outputs) ** 2, dtype=float))


def _training(history: History, lookback: int, plain: bool = False) -> Regression:
    starts, ends = spans(history.values)
    stops = ends - history.horizon + 1
    # Whole lookbacks where the series has room for them; a short series pads its windows instead.
    firsts = starts + np.clip((stops - starts) // 2, 1, lookback)
    most = min(TRAINING_WINDOWS, TRAINING_CELLS // (lookback + history.horizon))
    return Regression.cut(history, lookback, *draw(firsts, stops, most), plain)


def _best_penalty(training: Regression, history: History, context: Context) -> float:
    starts, ends = spans(history.values)
    drawn = draw(np.maximum(starts + 1, context.validation_start), ends, VALIDATION_WINDOWS)
    validation = Regression.cut(history, context.lookback, *drawn, training.plain)
    if not len(validation.inputs):
        context.note(f"The validation block is empty, so the penalty is {UNVALIDATED_PENALTY} rather than chosen.")
        return UNVALIDATED_PENALTY
    return float(min(PENALTIES, key=lambda penalty: validation.loss(training.solve(penalty, gap_rounds=2))))


def _centred(past: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Windows less their means, and those means.

    The window's spread is added as a last input. It stands in for an intercept, which could not serve series of
    different sizes.
    """
    level = past.mean(axis=1, keepdims=True)
    centred = past - level
    spread = np.sqrt(np.einsum("wl,wl->w", centred, centred) / past.shape[1])
    return np.column_stack([centred, spread]), level

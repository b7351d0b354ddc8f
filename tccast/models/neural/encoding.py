"""From a history to the numbers that a network reads. Every scale comes from the training rows."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from tccast.core.dataset import Covariate
from tccast.core.grid import DAY
from tccast.core.history import History
from tccast.core.series import first_values, location_and_scale, varies
from tccast.models.features import CovariateEncoder, calendar, holiday_counts
from tccast.models.neural.settings import NetworkSettings

# A variable's name and its columns, float32 [series, steps, columns]. The first axis is 1 if all series share them.
Variable = tuple[str, np.ndarray]

# In z-scores. It keeps a quiet window of a lively series, such as a run of zeros, from being magnified.
LEAST_WINDOW_SCALE = 0.05
LEAST_CONSTANT_SCALE = 1e-6


class Encoding:
    """What is fixed when fitting begins: which series a window holds, their scales, and the other inputs' columns."""

    def __init__(self, model: NetworkSettings, history: History, training_steps: int) -> None:
        self.joint = model.layout != "univariate"
        self.rows = np.arange(len(history.series))
        if self.joint:
            self.rows = np.concatenate([history.targets, np.delete(self.rows, history.targets)])
        self.outputs = {"univariate": 1, "multivariate": len(self.rows)}.get(model.layout, len(history.targets))
        self._cycles = _learnable_cycles(history, training_steps) if "calendar" in model.uses else []
        self._scale_series(history, training_steps)
        self._encoders = _encoders(history, training_steps)

    def extended(self, history: History) -> Self:
        """With all of `history` as training rows. A covariate keeps its columns unless it needs new ones."""
        wider = copy(self)
        wider._scale_series(history, history.steps)
        wider._encoders = _encoders(history, history.steps)
        if _columns(wider._encoders) == _columns(self._encoders):
            wider._encoders = self._encoders
        return wider

    def same_columns(self, other: Self) -> bool:
        return self._encoders is other._encoders

    def _scale_series(self, history: History, training_steps: int) -> None:
        values = history.values[self.rows]
        first = first_values(values)  # taken off, or 1e12 ± 20 would pass for a constant
        values = values - first
        training = values[:, :training_steps]
        self.trained = ~np.isnan(training).all(axis=1)
        location, self.scale = location_and_scale(training)
        # A series that starts inside the validation block is neither learnt from nor validated on.
        location[~self.trained], self.scale[~self.trained] = location_and_scale(values[~self.trained])
        self.location = first + location
        self.least_scale = np.where(varies(training), LEAST_WINDOW_SCALE, LEAST_CONSTANT_SCALE)

    def z_scores(self, values: np.ndarray) -> np.ndarray:
        return (values[self.rows] - self.location) / self.scale

    def variables(self, history: History) -> dict[str, list[Variable]]:
        """The inputs besides the series, by their field in `Inputs`."""
        cycles = calendar(history) if self._cycles else {}
        return {
            "calendar": [(name, _harmonics(*cycles[name])) for name in self._cycles],
            "known": _holidays(history) + self._encoded(history.known, history.steps + history.horizon),
            "past": self._encoded(history.past, history.steps),
            "static": [] if self.joint else self._encoded(history.static, 1),
        }

    def _encoded(self, covariates: Collection[Covariate], steps: int) -> list[Variable]:
        variables = []
        for covariate in covariates:
            if covariate.name not in self._encoders:
                continue
            encoder = self._encoders[covariate.name]
            if covariate.categories:  # one that training never saw is read as the commonest
                familiar = np.isin(covariate.values, encoder.codes) | np.isnan(covariate.values)
                covariate = replace(covariate, values=np.where(familiar, covariate.values, encoder.codes[0]))
            columns = encoder.encode(covariate, steps)
            if self.joint:  # a window holds every series, so it holds every series' copy
                columns = np.concatenate(list(columns), axis=1)[None]
            variables.append((covariate.name, columns))
        return variables


def _encoders(history: History, training_steps: int) -> dict[str, CovariateEncoder]:
    """A covariate that is constant in training is left out: its weights would stay random, and act when it moves."""
    return {
        covariate.name: CovariateEncoder(covariate, training_steps)
        for covariate in (*history.known, *history.past, *history.static)
        if varies(covariate.values[:, :training_steps].reshape(1, -1)).item()
    }


def _columns(encoders: dict[str, CovariateEncoder]) -> set[str]:
    return {name for encoder in encoders.values() for name in encoder.names}


def _learnable_cycles(history: History, training_steps: int) -> list[str]:
    """The cycles that come round in the training rows. One seen only once is a time stamp, and gets memorised."""
    cycles = calendar(history)
    if "day_of_year" in cycles:
        del cycles["month"]
    return [name for name, (positions, _) in cycles.items() if (np.diff(positions[:training_steps]) < 0).sum() >= 2]


def _harmonics(positions: np.ndarray, length: int) -> np.ndarray:
    """Sines and cosines. Three pairs can express any weekly pattern; a long cycle gets only its slowest wave."""
    orders = np.arange(1, (min(length // 2, 3) if length <= 24 else 1) + 1)
    angles = 2 * np.pi * positions[:, None] * orders / length
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1, dtype=np.float32)[None]


def _holidays(history: History) -> list[Variable]:
    if history.country is None or history.grid.seconds is None:
        return []
    shifts = (0, -1, 1) if history.grid.seconds <= DAY else (0,)
    return [("holidays", np.stack([holiday_counts(history, shift) for shift in shifts], 1, dtype=np.float32)[None])]

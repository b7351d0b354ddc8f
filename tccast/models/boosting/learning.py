"""A linear start, and LightGBM's trees on what it leaves.

Trees cannot extrapolate, and need hundreds of splits to build a weighted average. The linear start does both, so a
few small trees are enough for what is not linear.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tccast.models.boosting.features import FeatureTable
from tccast.models.sampling import evenly

if TYPE_CHECKING:
    from lightgbm import Booster

SMOOTHING = 0.1  # errors below this many scale units count as squared, which gives the absolute error a curvature
OVERSHOOT = 3 * SMOOTHING
PRIOR_EVIDENCE = 100  # the prior weights count as much as this many values of the series
LINEAR_ROWS = 30_000
REWEIGHTINGS = 5
PATIENCE = 20  # trees without a better validation loss
REPORT_EVERY = 5
SPARSE = 0.3  # the share of zeros


@dataclass(frozen=True, eq=False)
class Examples:
    """A table with its right answers, and the loss that is to be minimised on them."""

    table: FeatureTable
    wanted: np.ndarray  # the correction that would have been exact
    lowest: np.ndarray  # 0 where the backtest's floor at zero makes a lower forecast just as exact, else -inf
    squared: bool

    def thinned(self, most: int) -> Self:
        rows = evenly(len(self.table), most)
        return type(self)(self.table.take(rows), self.wanted[rows], self.lowest[rows], self.squared)

    def loss(self, corrections: np.ndarray) -> float:
        errors = np.maximum(corrections - self.wanted, self.lowest)
        return float(np.mean(self._importance * errors**2 if self.squared else np.abs(errors)))

    @cached_property
    def _importance(self) -> np.ndarray:
        """Undoes each window's own scale in sparse series, where the quiet windows would pull every mean upwards."""
        rows, squares = self.table.series, self.table.scale**2
        counts = np.bincount(rows)[rows]
        sparse = np.bincount(rows, self.lowest == 0)[rows] > SPARSE * counts
        return np.where(sparse, squares * counts / np.bincount(rows, squares)[rows], 1).astype(np.float32)

    def metric(self, corrections: np.ndarray, _: object) -> tuple[str, float, bool]:
        """The loss as LightGBM asks for it."""
        return "loss", self.loss(corrections), False

    @cached_property
    def _overshoot(self) -> np.ndarray:
        """Zeros are aimed at from a little below. Smoothing would otherwise leave every closed day just above zero."""
        return ((self.lowest == 0) * (0 if self.squared else OVERSHOOT)).astype(np.float32)

    def weights(self, corrections: np.ndarray) -> np.ndarray:
        """Least squares with these weights is a step towards the least loss."""
        return self._importance if self.squared else 1 / (np.abs(corrections - self.wanted) + SMOOTHING)

    def derivatives(self, corrections: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """LightGBM's own L1 objective sorts every leaf, and knows nothing of the floor."""
        corrections = corrections.astype(np.float32) + self._overshoot
        weights = self.weights(corrections)
        return weights * np.maximum(corrections - self.wanted, self.lowest), weights


@dataclass(frozen=True, eq=False)
class LinearStart:
    weights: np.ndarray  # [horizon, linear features]

    @classmethod
    def fit(cls, examples: Examples, horizon: int) -> Self:
        """Ridge regression towards the prior weights, reweighted for the loss.

        Weights change smoothly over the horizon, since the latest values matter most at first.
        """
        penalty = PRIOR_EVIDENCE / min(examples.table.distinct_steps, LINEAR_ROWS)
        examples = examples.thinned(LINEAR_ROWS)
        steps = np.arange(1, horizon + 1, dtype=np.float32)
        curves = np.array([np.ones_like(steps), steps**-0.5, steps / horizon])
        curves[1:] -= curves[1:].mean(axis=1, keepdims=True)
        inputs = (curves[:, None, examples.table.ahead] * _linear(examples.table)).reshape(-1, len(examples.table))
        prior = np.array([feature.prior for feature in examples.table.features if feature.linear], np.float32)
        fitted = expected = prior @ _linear(examples.table)
        for _ in range(1 if examples.squared else REWEIGHTINGS):
            root = np.sqrt(examples.weights(fitted))
            weighted = inputs * root
            gram = (weighted @ weighted.T).astype(float)
            gram[np.diag_indices_from(gram)] += 1e-5 * gram.diagonal() + penalty * (root @ root)
            solution = np.linalg.solve(gram, weighted @ (root * (examples.wanted - expected)))
            fitted = expected + solution.astype(np.float32) @ inputs
        return cls(prior + curves.T @ solution.reshape(len(curves), -1))

    def contributions(self, table: FeatureTable) -> np.ndarray:
        """[linear features, rows]."""
        return self.weights.T[:, table.ahead] * _linear(table)

    def predict(self, table: FeatureTable) -> np.ndarray:
        total = np.zeros(len(table))
        for weights, values in zip(self.weights.T, _linear(table), strict=True):
            total += weights[table.ahead] * values
        return total


def grow(
    training: Examples,
    validation: Examples | None,
    start: LinearStart,
    parameters: dict[str, Any],
    most: int,
    report: Callable[[int, float, float | None], None],
) -> tuple["Booster | None", int]:
    """The trees, and how many of them to use: as many as did best on `validation`, which may be none."""
    booster = _empty_booster(training, validation, start, parameters) if most else None
    if booster is None:
        return None, 0
    losses = [validation.loss(start.predict(validation.table))] if validation else []
    for count in range(1, most + 1):
        if booster.update(fobj=lambda corrections, _: training.derivatives(corrections)):
            break  # nothing is left to split
        if validation:
            losses.append(booster.eval_valid(validation.metric)[0][2])
        if count % REPORT_EVERY == 1:
            report(count, booster.eval_train(training.metric)[0][2], losses[-1] if losses else None)
        if validation and count - np.argmin(losses) >= PATIENCE:
            break
    best = int(np.argmin(losses)) if validation else booster.current_iteration()
    return (booster.free_dataset() if best else None), best


def _empty_booster(
    training: Examples, validation: Examples | None, start: LinearStart, parameters: dict[str, Any]
) -> "Booster | None":
    """None if there are too few rows for any feature to be split."""
    from lightgbm import Booster, Dataset

    features = training.table.features

    def dataset(examples: Examples, reference: Dataset | None) -> Dataset:
        return Dataset(
            examples.table.matrix.T,
            examples.wanted,
            reference,
            init_score=start.predict(examples.table),
            categorical_feature=[index for index, feature in enumerate(features) if feature.categorical],
            params=parameters,
        )

    data = dataset(training, None).construct()
    if all(data.feature_num_bin(index) < 2 for index in range(len(features))):
        return None
    booster = Booster(parameters, data)
    return booster.add_valid(dataset(validation, data), "validation") if validation else booster


def _linear(table: FeatureTable) -> np.ndarray:
    """The linear features come first."""
    return table.matrix[: sum(feature.linear for feature in table.features)]

"""From the rows of a covariate to its steps."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate, Dataset
from tccast.core.words import counted
from tccast.data.options import Rule
from tccast.data.reading.bins import Bins, Placement
from tccast.data.reading.journal import Journal
from tccast.data.reading.layout.records import Field, Records
from tccast.data.reading.logs import is_open


def on_steps(field: Field, records: Records, bins: Bins, rule: Rule | None) -> np.ndarray:
    """[keys, steps], or [keys, 1] if static."""
    if field.role == "static":
        values = np.full((len(records.keys), 1), np.nan)
        seen = ~np.isnan(field.values)
        values[records.key[seen], 0] = field.values[seen]
        return values
    if rule in ("first", "last"):
        return bins.spread(field.values, rule)
    if field.categories[:1] == ("",):  # a flag is on if any row of the step has it
        return bins.spread(field.values, "max")
    return bins.spread(field.values, "last" if field.categories else "mean")


def planned(field: Field, values: np.ndarray, zeros: np.ndarray, bins: Bins, placement: Placement) -> np.ndarray | None:
    """A known covariate that also covers the `zeros`, which have no row. None if it would give them away.

    A gap, a repeated value or a mean of the rows all show whether a step had sales. A plan does not: it is the same on
    all rows of a step, and another series' row or the calendar gives it for the steps that have none.
    """
    low, high = (bins.spread(field.values, extreme) for extreme in ("min", "max"))
    fixed = np.fmin.reduce(low, axis=1, keepdims=True)
    if _same(fixed, np.fmax.reduce(high, axis=1, keepdims=True)):
        return np.broadcast_to(fixed, values.shape)
    if placement.is_log and not _same(low, high):
        return None
    traded, shared = bins.present.any(axis=0), np.fmin.reduce(values)
    if np.median(bins.present.sum(axis=0)[traded]) > 1 and _same(shared, np.fmax.reduce(values)):
        values = np.broadcast_to(shared, values.shape)
    holes = zeros & np.isnan(values)
    steps = holes.any(axis=0)
    if placement.frequency:
        steps &= is_open(placement.stamps, placement.stamps[traded], placement.frequency)
    return None if steps.any() else np.where(holes, pd.DataFrame(values.T).ffill().to_numpy().T, values)


def _same(one: np.ndarray, other: np.ndarray) -> bool:
    return np.array_equal(one, other, equal_nan=True)


def as_covariate(
    field: Field, values: np.ndarray, targets: int, extent: tuple[int, int], journal: Journal
) -> Covariate:
    """From a row of `values` for each key to one for each series, or to one that all share."""
    first, end = extent
    if field.role == "known":
        ahead = int(np.flatnonzero(~np.isnan(values[:, end:]).all(axis=0)).max(initial=-1)) + 1
        if ahead:
            journal.note(f"Kept {counted(ahead, 'step')} after the last target value as the future of", field.name)
        end += ahead
    if field.role != "static":
        values = values[:, first:end]
        if all(_same(row, values[0]) for row in values):
            return numbered(field, values[:1].copy())
    return numbered(field, np.tile(values, (targets, 1)))


def numbered(field: Field, values: np.ndarray) -> Covariate:
    """Categories get their codes in order of first appearance in time."""
    if not field.categories:
        return Covariate(field.name, field.role, values)
    codes, found = pd.factorize(values.T.ravel())
    renumbered = np.where(codes < 0, np.nan, codes).reshape(values.shape[::-1]).T
    categories = tuple(field.categories[int(code)] for code in found)
    return Covariate(field.name, field.role, np.ascontiguousarray(renumbered), categories)


def without_idle_covariates(dataset: Dataset, journal: Journal) -> Dataset:
    """A model can learn nothing from a covariate that has no two values in the history."""
    kept = []
    for covariate in dataset.covariates:
        history = covariate.values[:, : dataset.steps]
        low, high = np.fmin.reduce(history, None), np.fmax.reduce(history, None)
        if low < high:
            kept.append(covariate)
        else:
            journal.note(f"Left out covariates that are {'empty' if np.isnan(low) else 'constant'}", covariate.name)
    return replace(dataset, covariates=tuple(kept))

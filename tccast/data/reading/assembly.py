"""From placed rows to the arrays of a data set. No value is filled in, unless absent rows mean zero."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate, Dataset
from tccast.core.words import counted, listed
from tccast.data.options import Rule
from tccast.data.reading.cells.table import distinct_names
from tccast.data.reading.journal import Ambiguous, Journal, ReadError, quoted
from tccast.data.reading.layout.records import Records
from tccast.data.reading.limits import check_limit
from tccast.data.reading.logs import closures, is_open
from tccast.data.reading.placement import Placement, longer_steps
from tccast.data.reading.time.frequency import seconds
from tccast.data.reading.time.zones import newest_first
from tccast.data.reading.vocabulary import ADDITIVE

RULES = get_args(Rule)
SUMS = ("sum", "count")
LEAK = (
    "Took as past-only, because the values come from the rows and so would show which steps have sales "
    "(to plan with them, give one row for every step)"
)


class Bins:
    """The bin of a [keys, steps] array that each row falls in."""

    def __init__(self, records: Records, placement: Placement) -> None:
        self.shape = (len(records.keys), len(placement.stamps))
        self.flat = records.key.astype(np.int64) * self.shape[1] + placement.step
        self.present = np.zeros(self.shape, bool)
        self.present.ravel()[self.flat] = True
        self.repeats = len(self.flat) - np.count_nonzero(self.present)
        if self.repeats:
            rows = np.arange(len(self.flat))[:: -1 if newest_first(placement.moments) else 1]
            self.in_time = rows[np.argsort(placement.moments[rows], kind="stable")]

    def spread(self, values: np.ndarray, rule: str | None) -> np.ndarray:
        bins = np.full(self.present.size, np.nan)
        if self.repeats:
            groups = pd.Series(values[self.in_time]).groupby(self.flat[self.in_time], sort=False)
            merged = groups.sum(min_count=1) if rule == "sum" else groups.agg(rule)
            bins[merged.index] = merged.to_numpy()
        else:
            bins[self.flat] = values
        return bins.reshape(self.shape)

    def count(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.bincount(self.flat[rows], minlength=self.present.size).reshape(self.shape)


def assemble(records: Records, placement: Placement, journal: Journal) -> Dataset:
    series = tuple(distinct_names(records.series))
    check_limit("series", len(series), "Keep some with `series` or `target`.")
    check_limit("values (series times steps)", len(series) * len(placement.stamps), "Use `series` or `resample`.")
    bins = Bins(records, placement)
    rule = _rule(records, placement, bins, journal)
    absent = journal.options.absent or ("zero" if placement.is_log and rule in SUMS else "unknown")
    blocks = np.empty((len(records.targets), *bins.shape))
    for block, (name, column) in zip(blocks, records.targets.items(), strict=True):
        block[:] = bins.spread(column, "sum" if rule in SUMS else rule)
        if rule in SUMS:
            _drop_short_sums(block, name, column, bins, placement, absent, journal)
    values = blocks.reshape(len(series), -1)
    first, end = _extent(values, records, placement, journal)
    zeros = np.zeros(bins.shape, bool)
    journal.settle(absent=absent)
    if absent == "zero":
        zeros[:, first:end] = _zeros(bins, placement, (first, end), journal)
        blocks[:, zeros] = 0
    _note_gaps(values[:, first:end], bins.present[:, first:end], series, absent, journal)
    on_grid = []
    for covariate in records.covariates:
        steps = _on_steps(covariate, records, bins, rule)
        if covariate.role == "known" and absent == "zero":
            plan = _planned(covariate, steps, zeros, bins, placement)
            if plan is None:
                journal.note(LEAK, covariate.name)
                covariate = replace(covariate, role="past")
            else:
                steps = plan
        on_grid.append(_as_covariate(covariate, steps, len(records.targets), (first, end), journal))
    on_grid += [_numbered(covariate, covariate.values[:, None]) for covariate in records.traits]
    values = np.ascontiguousarray(values[:, first:end])
    return Dataset(series, values, placement.grid(first), tuple(on_grid), keys=records.series_keys)


def _rule(records: Records, placement: Placement, bins: Bins, journal: Journal) -> Rule | None:
    rule = journal.settled.duplicates
    if rule is None and placement.adds_up and all(map(ADDITIVE.within, records.targets)):
        rule = "sum"
    if not bins.repeats:
        return rule
    if rule is None:
        raise _duplicates(records, placement, bins, bool(journal.options.resample))
    journal.settle(duplicates=rule)
    taken = f"the {rule} value" if rule in ("first", "last") else f"the {rule} of the values"
    steps = counted(np.count_nonzero(bins.present), "step")
    journal.note(f"Combined {counted(len(bins.flat), 'row')} into {steps}, taking {taken} in each (`duplicates`).")
    return rule


def _duplicates(records: Records, placement: Placement, bins: Bins, resampled: bool) -> Ambiguous:
    remedy = "Set `duplicates` to sum, mean, first or last, or count the rows with `duplicates='count'`."
    if resampled:
        names = listed([*records.targets], 3, quoted)
        return Ambiguous(f"Resampling puts several values of {names} in one step. {remedy}", "duplicates", RULES)
    second = int(pd.Series(bins.flat).duplicated().argmax())
    first = int((bins.flat == bins.flat[second]).argmax())
    whose = f" for {quoted(records.keys.index[records.key[first]])}" if records.is_keyed else ""
    clash = (
        f"Rows {records.rows[first]} and {records.rows[second]} both fall on {placement.stamp(placement.step[first])}"
        f"{whose}; in all, {counted(bins.repeats, 'row')} would overwrite another."
    )
    step = placement.grid(0).seconds
    if step and step < 3600 and bins.present.mean() < 0.7:
        choices, example = longer_steps(placement.stamps, 3600)
        return Ambiguous(f"{clash} Total the events with {example} or another step.", "resample", choices)
    hint = " If they are different series, name the column that tells them apart with `id`."
    if records.times.split_weeks:
        hint = " A week that crosses New Year has a row in each year."
    elif step and step <= 3600 and not placement.zone:
        hint += " If the clocks went back, set `timezone`."
    return Ambiguous(f"{clash} {remedy}{hint}", "duplicates", RULES)


def _drop_short_sums(
    block: np.ndarray, name: str, column: np.ndarray, bins: Bins, placement: Placement, absent: str, journal: Journal
) -> None:
    """The total of a part of a period would pass for a real fall."""
    if placement.partial:
        block[:, list(placement.partial)] = np.nan
        stamps = map(placement.stamp, placement.partial)
        journal.note("Left out periods that the data covers only in part", *map(str, stamps))
    if placement.expected is not None and absent == "unknown":
        short = (bins.count(~np.isnan(column)) < placement.expected) & ~np.isnan(block)
        if short.any():
            block[short] = np.nan
            journal.note(
                "Made gaps of totals that lack some of their values (`absent='zero'` adds up the rest) in", name
            )
    elif np.isnan(column).any():
        journal.note("Added up the rows that have a value, and skipped those that have none, in", name)


def _extent(values: np.ndarray, records: Records, placement: Placement, journal: Journal) -> tuple[int, int]:
    """From the first step with a target value to just after the last."""
    observed = np.flatnonzero(~np.isnan(np.fmax.reduce(values, axis=0)))
    if len(observed) < 2:
        raise ReadError(
            f"{listed([*records.targets], 3, quoted)} has {counted(len(observed), 'value')}, and a series needs more. "
            "Check `target`, `missing` and `resample`."
        )
    first, end = int(observed[0]), int(observed[-1]) + 1
    if first:
        journal.note(f"Trimmed {counted(first, 'step')} before the first target value.")
    if end < values.shape[1] and not any(covariate.role == "known" for covariate in records.covariates):
        journal.note(f"Trimmed {counted(values.shape[1] - end, 'step')} after the last target value.")
    return first, end


def _zeros(bins: Bins, placement: Placement, extent: tuple[int, int], journal: Journal) -> np.ndarray:
    """The steps without a row, from each series' first row on. Unless the user says zero, a closure is a gap."""
    kept = slice(*extent)
    zeros = (np.logical_or.accumulate(bins.present, axis=1) & ~bins.present)[:, kept]
    if journal.options.absent is None and placement.frequency and zeros.any():
        closed = closures(bins.count()[:, kept], seconds(placement.frequency))
        if (closed := closed & zeros).any():
            since = placement.stamp(extent[0] + closed.any(axis=0).argmax())
            journal.note(
                f"Left {counted(closed.sum(), 'step')} as gaps, as the rows stop for months, first on "
                f"{since:%Y-%m-%d} (`absent='zero'` makes them zeros)."
            )
            journal.settle(absent=None)
            zeros &= ~closed
    if zeros.any():
        journal.note(f"Read {counted(np.count_nonzero(zeros), 'step')} without a row as zero (`absent`).")
    return zeros


def _note_gaps(values: np.ndarray, present: np.ndarray, series: tuple[str, ...], absent: str, journal: Journal) -> None:
    inside = np.logical_or.accumulate(present, axis=1) & np.logical_or.accumulate(present[:, ::-1], axis=1)[:, ::-1]
    if absent == "unknown" and (count := np.count_nonzero(inside & ~present)):
        journal.note(f"Left {counted(count, 'step')} without a row as gaps (`absent='zero'` makes them zeros).")
    empty = np.isnan(values)
    if count := np.count_nonzero(empty.reshape(-1, *present.shape) & present):
        journal.note(f"Left {counted(count, 'cell')} without a value as gaps.")
    if len(blank := np.flatnonzero(empty.all(axis=1))):
        journal.note("Series without any value", *(series[row] for row in blank))


def _on_steps(covariate: Covariate, records: Records, bins: Bins, rule: Rule | None) -> np.ndarray:
    """[keys, steps], or [keys, 1] if static."""
    if covariate.role == "static":
        values = np.full((len(records.keys), 1), np.nan)
        seen = ~np.isnan(covariate.values)
        values[records.key[seen], 0] = covariate.values[seen]
        return values
    if rule in ("first", "last"):
        return bins.spread(covariate.values, rule)
    if covariate.categories[:1] == ("",):  # a flag is on if any row of the step has it
        return bins.spread(covariate.values, "max")
    return bins.spread(covariate.values, "last" if covariate.categories else "mean")


def _planned(
    covariate: Covariate, values: np.ndarray, zeros: np.ndarray, bins: Bins, placement: Placement
) -> np.ndarray | None:
    """A known covariate that also covers the `zeros`, which have no row. None if it would give them away.

    A gap, a repeated value or a mean of the rows all show whether a step had sales. A plan does not: it is the same on
    all rows of a step, and another series' row or the calendar gives it for the steps that have none.
    """
    low, high = (bins.spread(covariate.values, extreme) for extreme in ("min", "max"))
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


def _as_covariate(
    covariate: Covariate, values: np.ndarray, targets: int, extent: tuple[int, int], journal: Journal
) -> Covariate:
    """From a row of `values` for each key to one for each series, or to one that all share."""
    first, end = extent
    if covariate.role == "known":
        ahead = int(np.flatnonzero(~np.isnan(values[:, end:]).all(axis=0)).max(initial=-1)) + 1
        if ahead:
            journal.note(f"Kept {counted(ahead, 'step')} after the last target value as the future of", covariate.name)
        end += ahead
    if covariate.role != "static":
        values = values[:, first:end]
        if all(_same(row, values[0]) for row in values):
            return _numbered(covariate, values[:1].copy())
    return _numbered(covariate, np.tile(values, (targets, 1)))


def _numbered(covariate: Covariate, values: np.ndarray) -> Covariate:
    """Categories get their codes in order of first appearance in time."""
    if not covariate.categories:
        return replace(covariate, values=values)
    codes, found = pd.factorize(values.T.ravel())
    renumbered = np.where(codes < 0, np.nan, codes).reshape(values.shape[::-1]).T
    categories = tuple(covariate.categories[int(code)] for code in found)
    return Covariate(covariate.name, covariate.role, np.ascontiguousarray(renumbered), categories)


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

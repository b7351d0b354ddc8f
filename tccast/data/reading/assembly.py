"""From placed rows to the arrays of a data set. No value is filled in, unless absent rows mean zero."""

from typing import get_args

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate, Dataset
from tccast.core.words import counted
from tccast.data.options import Rule
from tccast.data.reading import limits
from tccast.data.reading.errors import Ambiguous, ReadError
from tccast.data.reading.journal import Journal, listed, quoted
from tccast.data.reading.placement import Placement
from tccast.data.reading.records import Field, Records
from tccast.data.reading.table import distinct_names
from tccast.data.reading.vocabulary import ADDITIVE
from tccast.data.reading.zones import newest_first

RULES = get_args(Rule)


class Cells:
    """The cell of a [keys, steps] array that each row falls in."""

    def __init__(self, records: Records, placement: Placement) -> None:
        self.shape = (len(records.keys), len(placement.stamps))
        self.flat = records.key.astype(np.int64) * self.shape[1] + placement.step
        self.present = np.zeros(self.shape, bool)
        self.present.ravel()[self.flat] = True
        self.repeats = len(self.flat) - np.count_nonzero(self.present)
        if self.repeats:
            rows = np.arange(len(self.flat))[:: -1 if newest_first(placement.moments) else 1]
            self.in_time = rows[np.argsort(placement.moments[rows], kind="stable")]

    def spread(self, values: np.ndarray, rule: Rule | None) -> np.ndarray:
        cells = np.full(self.present.size, np.nan)
        if self.repeats:
            groups = pd.Series(values[self.in_time]).groupby(self.flat[self.in_time], sort=False)
            merged = groups.sum(min_count=1) if rule == "sum" else groups.agg(rule)
            cells[merged.index] = merged.to_numpy()
        else:
            cells[self.flat] = values
        return cells.reshape(self.shape)

    def count(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.flat[rows], minlength=self.present.size).reshape(self.shape)


def assemble(records: Records, placement: Placement, journal: Journal) -> Dataset:
    series = tuple(distinct_names(records.series))
    limits.check("series", len(series), "Keep some with --series or --target.")
    limits.check("values (series times steps)", len(series) * len(placement.stamps), "Pass --series or --resample.")
    cells = Cells(records, placement)
    rule = _rule(records, placement, cells, journal)
    is_log = placement.events if journal.options.resample else cells.repeats > 0.3 * len(cells.flat)
    absent = journal.options.absent or ("zero" if is_log and rule == "sum" else "unknown")
    journal.settle(absent=absent)
    blocks = np.empty((len(records.targets), *cells.shape))
    for block, (name, column) in zip(blocks, records.targets.items(), strict=True):
        block[:] = cells.spread(column, rule)
        if rule == "sum":
            _drop_short_sums(block, name, column, cells, placement, absent, journal)
    values = blocks.reshape(len(series), -1)
    first, end = _extent(values, records, placement, journal)
    _account_for_gaps(values[:, first:end], cells.present[:, first:end], series, absent, journal)
    covariates = [_covariate(field, records, cells, rule, (first, end), journal) for field in records.fields]
    covariates += [_numbered(field, field.values[:, None]) for field in records.traits]
    for covariate in covariates:
        if (ahead := covariate.values.shape[1] - (end - first)) > 0 and covariate.role == "known":
            journal.note(f"Kept {counted(ahead, 'step')} after the last target value as the future of", covariate.name)
    kept = np.ascontiguousarray(values[:, first:end])
    return Dataset(series, kept, placement.grid(first), tuple(covariates), journal.settled.country)


def _rule(records: Records, placement: Placement, cells: Cells, journal: Journal) -> Rule | None:
    options = journal.options
    rule = options.duplicates
    if rule is None and options.resample and all(map(ADDITIVE.within, records.targets)):
        rule = "sum"
    if not cells.repeats:
        return rule
    if rule is None:
        raise _duplicates(records, placement, cells, bool(options.resample))
    journal.settle(duplicates=rule)
    taken = f"the {rule} of the values" if rule in ("sum", "mean") else f"the {rule} value"
    steps = counted(np.count_nonzero(cells.present), "step")
    journal.note(f"Combined {counted(len(cells.flat), 'row')} into {steps}, taking {taken} in each (--duplicates).")
    return rule


def _duplicates(records: Records, placement: Placement, cells: Cells, resampled: bool) -> Ambiguous:
    remedy = "Say how to combine them: --duplicates sum, mean, first or last."
    if resampled:
        return Ambiguous(
            f"--resample puts several values of {listed(records.targets, 3)} in one step. {remedy}", "duplicates", RULES
        )
    second = int(pd.Series(cells.flat).duplicated().argmax())
    first = int((cells.flat == cells.flat[second]).argmax())
    whose = f" for {quoted(records.keys[records.key[first]])}" if records.keys != ("",) else ""
    clash = (
        f"Rows {records.rows[first]} and {records.rows[second]} both fall on {placement.stamp(placement.step[first])}"
        f"{whose}; in all, {counted(cells.repeats, 'row')} would overwrite another."
    )
    step = placement.grid(0).seconds
    if step and step < 3600 and cells.present.mean() < 0.7:
        return Ambiguous(f"{clash} For totals of events, pass --resample, such as --resample D.", "resample", "hDWM")
    hint = " If they are different series, name the column that tells them apart with --id."
    hint += " If the clocks went back, pass --timezone." * bool(step and step <= 3600 and not placement.zone)
    return Ambiguous(f"{clash} {remedy}{hint}", "duplicates", RULES)


def _drop_short_sums(
    block: np.ndarray, name: str, column: np.ndarray, cells: Cells, placement: Placement, absent: str, journal: Journal
) -> None:
    """The total of a part of a period would pass for a real fall."""
    if placement.partial:
        block[:, list(placement.partial)] = np.nan
        journal.note(
            "Left out periods that the data covers only in part", *(f"{placement.stamp(s)}" for s in placement.partial)
        )
    if placement.expected is not None and absent == "unknown":
        short = (cells.count(~np.isnan(column)) < placement.expected) & ~np.isnan(block)
        if short.any():
            block[short] = np.nan
            journal.note("Made gaps of totals that lack some of their values (--absent zero adds up the rest) in", name)
    elif np.isnan(column).any():
        journal.note("Added up the rows that have a value, and skipped those that have none, in", name)


def _extent(values: np.ndarray, records: Records, placement: Placement, journal: Journal) -> tuple[int, int]:
    """From the first step with a target value to just after the last."""
    observed = np.flatnonzero(~np.isnan(np.fmax.reduce(values, axis=0)))
    if len(observed) < 2:
        raise ReadError(
            f"{listed(records.targets, 3)} has {counted(len(observed), 'value')}, and a series needs more. "
            "Check --target, --missing and --resample."
        )
    first, end = int(observed[0]), int(observed[-1]) + 1
    if first:
        journal.note(f"Trimmed {counted(first, 'step')} before the first target value.")
    if end < values.shape[1] and not any(field.role == "known" for field in records.fields):
        journal.note(f"Trimmed {counted(values.shape[1] - end, 'step')} after the last target value.")
    return first, end


def _account_for_gaps(
    values: np.ndarray, present: np.ndarray, series: tuple[str, ...], absent: str, journal: Journal
) -> None:
    """Notes the gaps. Where absent rows mean zero, they do so from each series' first row on."""
    started = np.logical_or.accumulate(present, axis=1)
    if absent == "zero":
        holes = started & ~present
        for start in range(0, len(values), len(present)):
            values[start : start + len(present)][holes] = 0
        if holes.any():
            journal.note(f"Read {counted(np.count_nonzero(holes), 'step')} without a row as zero (--absent).")
    elif count := np.count_nonzero(started & np.logical_or.accumulate(present[:, ::-1], axis=1)[:, ::-1] & ~present):
        journal.note(f"Left {counted(count, 'step')} without a row as gaps (--absent zero makes them zeros).")
    empty = np.isnan(values)
    if count := np.count_nonzero(empty.reshape(-1, *present.shape) & present):
        journal.note(f"Left {counted(count, 'cell')} without a value as gaps.")
    if len(blank := np.flatnonzero(empty.all(axis=1))):
        journal.note("Series without any value", *(series[row] for row in blank))


def _covariate(
    field: Field, records: Records, cells: Cells, rule: Rule | None, extent: tuple[int, int], journal: Journal
) -> Covariate:
    first, end = extent
    if field.role == "static":
        values = np.full((len(records.keys), 1), np.nan)
        seen = ~np.isnan(field.values)
        values[records.key[seen], 0] = field.values[seen]
    else:
        own: Rule = "first" if rule == "first" else "last" if field.categories or rule == "last" else "mean"
        values = cells.spread(field.values, own)
        if field.role == "known":
            if journal.guesses["absent"] == "zero":
                _hide_absent_rows(values[:, :end], cells.present[:, :end], field.name, journal)
            end = int(np.flatnonzero(~np.isnan(values).all(axis=0)).max(initial=end - 1)) + 1
        values = values[:, first:end]
        if all(np.array_equal(row, values[0], equal_nan=True) for row in values):
            return _numbered(field, values[:1].copy())
    return _numbered(field, np.tile(values, (len(records.targets), 1)))


def _hide_absent_rows(values: np.ndarray, present: np.ndarray, name: str, journal: Journal) -> None:
    """A known covariate that had a gap exactly where the target is zero would announce every zero."""
    holes = np.logical_or.accumulate(present, axis=1) & ~present
    if holes.any():
        shared = np.fmin.reduce(values)
        if len(values) > 1 and np.array_equal(shared, np.fmax.reduce(values), equal_nan=True):
            np.copyto(values, shared, where=holes)
        np.copyto(values, pd.DataFrame(values.T).ffill().to_numpy().T, where=holes)
        journal.note("Gave the steps without a row the latest value, as a gap would give their zeros away, in", name)


def _numbered(field: Field, values: np.ndarray) -> Covariate:
    """Categories get their codes in order of first appearance in time."""
    if not field.categories:
        return Covariate(field.name, field.role, values)
    codes, found = pd.factorize(values.T.ravel())
    renumbered = np.where(codes < 0, np.nan, codes).reshape(values.shape[::-1]).T
    categories = tuple(field.categories[int(code)] for code in found)
    return Covariate(field.name, field.role, np.ascontiguousarray(renumbered), categories)

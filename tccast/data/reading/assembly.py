"""From placed rows to the arrays of a data set. No value is filled in, unless absent rows mean zero."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.words import counted
from tccast.data.options import Rule
from tccast.data.reading import limits
from tccast.data.reading.bins import Bins, Placement
from tccast.data.reading.cells.table import distinct_names
from tccast.data.reading.covariates import as_covariate, numbered, on_steps, planned
from tccast.data.reading.errors import Ambiguous, ReadError
from tccast.data.reading.journal import Journal, listed, quoted
from tccast.data.reading.layout.records import Records
from tccast.data.reading.logs import closures
from tccast.data.reading.time.frequency import seconds
from tccast.data.reading.vocabulary import ADDITIVE

RULES = get_args(Rule)
SUMS = ("sum", "count")
LEAK = (
    "Took as past-only, because the values come from the rows and so would show which steps have sales "
    "(to plan with them, give one row for every step)"
)


def assemble(records: Records, placement: Placement, journal: Journal) -> Dataset:
    series = tuple(distinct_names(records.series))
    limits.check("series", len(series), "Keep some with --series or --target.")
    limits.check("values (series times steps)", len(series) * len(placement.stamps), "Pass --series or --resample.")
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
    covariates = []
    for field in records.fields:
        steps = on_steps(field, records, bins, rule)
        if field.role == "known" and absent == "zero":
            plan = planned(field, steps, zeros, bins, placement)
            if plan is None:
                journal.note(LEAK, field.name)
                field = replace(field, role="past")
            else:
                steps = plan
        covariates.append(as_covariate(field, steps, len(records.targets), (first, end), journal))
    covariates += [numbered(field, field.values[:, None]) for field in records.traits]
    values = np.ascontiguousarray(values[:, first:end])
    return Dataset(series, values, placement.grid(first), tuple(covariates), keys=records.series_keys)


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
    journal.note(f"Combined {counted(len(bins.flat), 'row')} into {steps}, taking {taken} in each (--duplicates).")
    return rule


def _duplicates(records: Records, placement: Placement, bins: Bins, resampled: bool) -> Ambiguous:
    remedy = "Say how to combine them: --duplicates sum, mean, first or last, or --duplicates count to count the rows."
    if resampled:
        return Ambiguous(
            f"--resample puts several values of {listed(records.targets, 3)} in one step. {remedy}", "duplicates", RULES
        )
    second = int(pd.Series(bins.flat).duplicated().argmax())
    first = int((bins.flat == bins.flat[second]).argmax())
    whose = f" for {quoted(records.keys.index[records.key[first]])}" if records.is_keyed else ""
    clash = (
        f"Rows {records.rows[first]} and {records.rows[second]} both fall on {placement.stamp(placement.step[first])}"
        f"{whose}; in all, {counted(bins.repeats, 'row')} would overwrite another."
    )
    step = placement.grid(0).seconds
    if step and step < 3600 and bins.present.mean() < 0.7:
        return Ambiguous(f"{clash} For totals of events, pass --resample, such as --resample D.", "resample", "hDWM")
    hint = " If they are different series, name the column that tells them apart with --id."
    if records.times.split_weeks:
        hint = " A week that crosses New Year has a row in each year."
    elif step and step <= 3600 and not placement.zone:
        hint += " If the clocks went back, pass --timezone."
    return Ambiguous(f"{clash} {remedy}{hint}", "duplicates", RULES)


def _drop_short_sums(
    block: np.ndarray, name: str, column: np.ndarray, bins: Bins, placement: Placement, absent: str, journal: Journal
) -> None:
    """The total of a part of a period would pass for a real fall."""
    if placement.partial:
        block[:, list(placement.partial)] = np.nan
        journal.note(
            "Left out periods that the data covers only in part", *(f"{placement.stamp(s)}" for s in placement.partial)
        )
    if placement.expected is not None and absent == "unknown":
        short = (bins.count(~np.isnan(column)) < placement.expected) & ~np.isnan(block)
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


def _zeros(bins: Bins, placement: Placement, extent: tuple[int, int], journal: Journal) -> np.ndarray:
    """The steps without a row, from each series' first row on. Unless the user says zero, a closure is a gap."""
    kept = slice(*extent)
    zeros = (np.logical_or.accumulate(bins.present, axis=1) & ~bins.present)[:, kept]
    if journal.options.absent is None and placement.frequency and zeros.any():
        closed = closures(bins.count(slice(None))[:, kept], seconds(placement.frequency))
        if (closed := closed & zeros).any():
            since = placement.stamp(extent[0] + closed.any(axis=0).argmax())
            journal.note(
                f"Left {counted(closed.sum(), 'step')} as gaps, as the rows stop for months, first on "
                f"{since:%Y-%m-%d} (--absent zero makes them zeros)."
            )
            journal.settle(absent=None)
            zeros &= ~closed
    if zeros.any():
        journal.note(f"Read {counted(np.count_nonzero(zeros), 'step')} without a row as zero (--absent).")
    return zeros


def _note_gaps(values: np.ndarray, present: np.ndarray, series: tuple[str, ...], absent: str, journal: Journal) -> None:
    inside = np.logical_or.accumulate(present, axis=1) & np.logical_or.accumulate(present[:, ::-1], axis=1)[:, ::-1]
    if absent == "unknown" and (count := np.count_nonzero(inside & ~present)):
        journal.note(f"Left {counted(count, 'step')} without a row as gaps (--absent zero makes them zeros).")
    empty = np.isnan(values)
    if count := np.count_nonzero(empty.reshape(-1, *present.shape) & present):
        journal.note(f"Left {counted(count, 'cell')} without a value as gaps.")
    if len(blank := np.flatnonzero(empty.all(axis=1))):
        journal.note("Series without any value", *(series[row] for row in blank))

"""Which columns hold the time, and which rows have one."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from tccast.core.words import listed
from tccast.data.reading.cells.days import is_date
from tccast.data.reading.cells.header import kind
from tccast.data.reading.cells.numbers import BARE, bare_numbers
from tccast.data.reading.cells.table import Table, combinations, combined, is_text
from tccast.data.reading.journal import Ambiguous, Journal, ReadError, as_missing, no_time, quoted
from tccast.data.reading.time.dates import Times, parse_dates
from tccast.data.reading.time.parts import fits, from_parts, has_yearless_periods, holds_clock, part_of, with_years
from tccast.data.reading.vocabulary import DATE, KEY, PARTS, SIDE_DATE, STEP, TIME, TOTAL, UNNAMED

CHAINS = (("month", "day"), ("yearday",), ("week",), ("quarter",))
SEARCHED_COLUMNS = 40
LONGEST_FOOTER = 1000


def find_time(table: Table, journal: Journal) -> tuple[str, ...]:
    """The time column, or its parts from the longest to the shortest; none if the rows are simply steps."""
    options = journal.options
    if options.time:
        return table.named(options.time, "time")
    taken = {*options.target, *options.id, *options.static, *options.ignore}
    names = [name for name in table.columns if name not in taken]
    names = list(dict.fromkeys([*names[:SEARCHED_COLUMNS], *names[-3:], *filter(DATE.within, names)]))
    dates = [name for name in names if holds_dates(table, name)]
    varied = [name for name in dates if len(set(table.sample(name))) > 1]
    parts = _part_columns(table, names)
    if len(parts) > 1 and varied == [parts.get("year")]:  # 2023/24 is a date by itself, but its months follow
        varied = []
    if varied and not (all(map(SIDE_DATE.within, varied)) and (parts or _numbered_time(table, names))):
        found = [_best_date(table, varied)]
    elif len(chain := _longest_chain(table, parts)) > 1:
        found = chain
    elif dates and "hour" in parts and DATE.within(dates[0]) and len(set(table.sample(parts["hour"]))) > 1:
        found = dates[:1]  # a single day
    else:
        found = _numbered_time(table, names) or dates[:1]
    if not found:
        _refuse_unread_time(table, names)
    elif len(found) > 1 or found[0] in dates or DATE.within(found[0]):
        found += _clock_columns(table, found, parts, names, options.id)
    return tuple(found)


def holds_dates(table: Table, name: str) -> bool:
    cells = table.columns[name]
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return True
    sample = table.sample(name) if DATE.within(name) else []
    if sample and all(len(text) == 8 and is_date(text) for text in sample):
        return True
    if not is_text(cells):
        return False
    first = cells[0].as_py()
    if first and kind(first) == "number" and not first.isdigit():
        return False
    sample = [text for text in table.sample(name) if re.search(r"\d", text)]
    return 2 * sum(kind(text) == "date" for text in sample) > len(sample) or has_yearless_periods(table, name)


def _best_date(table: Table, names: list[str]) -> str:
    names = [name for name in names if not SIDE_DATE.within(name)] or names
    if len(names) == 1:
        return names[0]
    counts = {name: len(table.labels(name)) for name in names}
    whole = {name: 20 * table.columns[name].null_count < len(table) for name in names}
    most = max(counts.values())
    return max(names, key=lambda name: (name == "ds", 2 * counts[name] > most, whole[name], DATE.equal(name)))


def _numbered_time(table: Table, names: list[str]) -> list[str]:
    """A column of numbers is the time if its name says so, or if it comes first and can be nothing else."""
    if len(table.columns) == 1 or not names:
        return []
    for family in (DATE.equal, PARTS["year"].equal, STEP.equal, TIME.equal, DATE.within):
        for name in filter(family, names):
            sample = [text for text in table.sample(name) if re.search(r"\d", text)]
            if len(set(sample)) < 2 or 2 * sum(map(_is_bare, sample)) <= len(sample):
                continue
            # 'Data' is a date in Italian and Portuguese only, and T is as often a temperature.
            is_clear = family != DATE.within and name.lower() != "data" and (name != "T" or name == names[0])
            if is_clear or _counts_up(sample):
                return [name]
    sample = [text for text in table.sample(names[0]) if _is_bare(text)] if len(names) > 1 else []
    sample = [text for text in sample if len(text) == len(sample[0])]  # yearly figures can follow the monthly ones
    dated = all((is_date(text) and len(text) in (4, 6, 8)) or re.fullmatch(r"1\d{9}(000)?", text) for text in sample)
    if len(sample) > 1 and dated and _counts_up(sample):
        return names[:1]
    return []


def _is_bare(text: str) -> bool:
    return bool(re.fullmatch(BARE, text))


def _counts_up(sample: list[str]) -> bool:
    """Whether evenly picked cells are long stamps in order, or years evenly spaced, as values seldom are."""
    plain = [text for text in sample if _is_bare(text)]
    steps = np.diff(bare_numbers(plain))
    if not steps.any() or not ((steps >= 0).all() or (steps <= 0).all()):
        return False
    return all(text.isdigit() and len(text) > 4 for text in plain) or bool(min(plain) >= "1500" and np.ptp(steps) <= 1)


def _refuse_unread_time(table: Table, names: list[str]) -> None:
    for name in filter(TIME.within, names):
        if (sample := table.sample(name)) and not any(map(_is_bare, sample)):
            problem = f"{quoted(name)} seems to hold the time, but {quoted(sample[0])} is no full date"
            raise no_time(f"{problem}. Give its form with `time` and `date_format`")


def _part_columns(table: Table, names: list[str]) -> dict[str, str]:
    parts: dict[str, str] = {}
    for name in names:
        if part := part_of(table, name):
            parts.setdefault(part, name)
    if "year" not in parts:  # without names, only the customary order tells
        for part, name in zip(("year", "month", "day", "hour"), list(table.columns)[:-1], strict=False):
            is_part = name in names and UNNAMED.equal(name) and fits(table, name, part)
            if not is_part or (part == "day" and len(table.labels(name)) < 28):
                break
            parts[part] = name
    return parts


def _longest_chain(table: Table, parts: dict[str, str]) -> list[str]:
    if "year" not in parts:
        return []
    chains = [[parts[part] for part in ("year", *chain) if part in parts] for chain in CHAINS if chain[0] in parts]
    return max(chains, key=lambda names: combinations(*map(table.codes, names)), default=[])


def _clock_columns(
    table: Table, found: list[str], parts: dict[str, str], free: list[str], ids: tuple[str, ...]
) -> list[str]:
    """Hours and minutes join a day only if they tell its rows apart."""
    if len(found) > 1 and found[-1] not in (parts.get("day"), parts.get("yearday")):
        return []
    names = [parts[part] for part in (("hour", "minute", "second") if "hour" in parts else ("slot",)) if part in parts]
    names = [name for name in names if name not in found]
    if any(re.search(r"\d:\d\d", re.sub("00:00(:00)?", "", text)) for text in table.sample(found[0])):
        return []
    days = combined(*map(table.codes, found))
    if not names:
        return _unnamed_clock(table, days, [name for name in free if name not in found], ids)
    per_day = combinations(days, *map(table.codes, names)) / combinations(days)
    return names if per_day > (1.5 if "hour" in parts else 20) or combinations(days) == 1 else []


def _unnamed_clock(table: Table, days: np.ndarray, free: list[str], ids: tuple[str, ...]) -> list[str]:
    """A column of times of day under any name. Durations and opening times tell no more apart than the keys do."""
    clocks = [name for name in free if holds_clock(table, name)]
    if not clocks:
        return []
    clock = min(clocks, key=SIDE_DATE.within)
    labels = [name for name in free if KEY.within(name) or "text" in map(kind, table.sample(name))]
    keys = [table.codes(name) for name in (*ids, *labels) if name not in clocks]
    groups = combined(days, *(codes for codes in keys if 5 * codes.max() < len(table)))
    return [clock] if combinations(groups, table.codes(clock)) > 1.5 * combinations(groups) else []


def read_times(table: Table, names: tuple[str, ...], journal: Journal) -> Times:
    if len(names) > 1:
        return from_parts(table, names, journal)
    return parse_dates(with_years(table, names[0], journal), names[0], journal)


def timed_rows(table: Table, times: Times, names: tuple[str, ...], journal: Journal) -> np.ndarray:
    """The positions of the data rows. A row with values but no time must be a total, or stand outside the data."""
    timed = ~pd.isna(times.wall)
    if not timed.any():
        example = next(iter(table.sample(names[0])), "")
        raise ReadError(
            f"{listed(names, 6, quoted)} holds no readable time (it starts with {quoted(example)}). "
            "Name another column with `time`, or the form of the dates with `date_format`."
        )
    kept = np.flatnonzero(timed)
    if len(kept) < len(timed):
        _account_for(table, np.flatnonzero(~timed), (kept[0], kept[-1]), names, journal)
    if times.span is not None:
        coarser = times.span[kept] > (shortest := times.span[kept].min())
        if np.count_nonzero(times.span[kept] == shortest) >= len(kept) / 5:
            journal.note_rows("Left out the rows for longer periods than the rest", table.rows[kept[coarser]])
            kept = kept[~coarser]
    return kept


def _account_for(
    table: Table, positions: np.ndarray, data: tuple[int, int], names: tuple[str, ...], journal: Journal
) -> None:
    rest = table.take(positions)
    filled = rest.filled()
    places = [place for place, name in enumerate(table.columns) if name in names]
    reasons: dict[str, list[int]] = {"Skipped blank rows": list(rest.rows[~filled])}
    stray = np.count_nonzero(filled & ((positions < data[0]) | (positions > data[1])))
    for index in np.flatnonzero(filled):
        cells = rest.line(int(index))
        time = " ".join(cells[place] for place in places).strip()
        values = [cell for place, cell in enumerate(cells) if place not in places and kind(cell) == "number"]
        outside = not data[0] <= positions[index] <= data[1] and (stray <= 3 or (time and stray < LONGEST_FOOTER))
        if time in journal.options.missing:
            reason = "Left out rows whose time is missing (`missing`)"
        elif not values:
            reason = "Skipped rows without a time or a value"
        elif any(TOTAL.within(cell) for cell in cells):
            reason = "Left out totals"
        elif outside and not re.match(r"\d", time) and not (re.search(r"\d{4}", time) and len(time) < 20):
            reason = "Left out totals or notes that stand outside the data and have no time"
        else:
            raise Ambiguous(
                f"Row {rest.rows[index]} has values, but its time {quoted(time)} in {listed(names, 6, quoted)} cannot "
                f"be read. Correct it, set `date_format`, or leave such rows out with {as_missing(time)}.",
                "missing",
                (time,),
            )
        reasons.setdefault(reason, []).append(rest.rows[index])
    for reason, rows in reasons.items():
        journal.note_rows(reason, np.array(rows))


def untimed_rows(table: Table, journal: Journal) -> np.ndarray:
    """Every row is a step, except blank rows and the totals or notes at the end. A lone column's blanks are gaps."""
    filled = table.filled()
    kept = np.flatnonzero(filled)
    end = len(kept)
    while end > max(1, len(kept) - 20):
        cells = table.line(kept[end - 1])
        if not TOTAL.within(cells[0]) and {"number", "marker"} & set(map(kind, cells)):
            break
        end -= 1
    journal.note_rows("Left out totals or notes below the data", table.rows[kept[end:]])
    if len(table.columns) == 1:
        return np.arange(kept[end - 1] + 1 if end else 0)
    journal.note_rows("Skipped blank rows", table.rows[~filled])
    return kept[:end]

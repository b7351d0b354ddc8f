"""How a sheet is laid out: where the time runs, and which other tables stand on it."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tccast.core.words import listed
from tccast.data.options import Layout
from tccast.data.reading.cells.days import period_label
from tccast.data.reading.cells.header import kind
from tccast.data.reading.cells.table import Table, as_text, distinct_names, is_text, tidy
from tccast.data.reading.journal import Ambiguous, Journal, ReadError, quoted
from tccast.data.reading.time.parts import QUARTER
from tccast.data.reading.time.timing import SEARCHED_COLUMNS, holds_dates
from tccast.data.reading.vocabulary import KEY, PARTS, TIME, UNNAMED, month_number

# What a grid's header can list: the spelling of one cell, and how many make a grid.
CYCLES = {
    "quarter": (QUARTER, 4),
    "hour": (r"(?i)(?:h|he|hr|hour)? ?_?\d\d?(?::\d\d){0,2}", 23),
    "day": (r"(?i)(?:d|day)? ?_?\d\d?", 28),
}


def find_layout(table: Table, journal: Journal) -> Layout:
    """'down' also covers a table that turns out to have no time."""
    options = journal.options
    if options.layout:
        return options.layout
    part, cycle = _cycle(table)
    if part and not set(cycle) & set(options.target):
        return "grid"
    periods = period_columns(table, guessing=True)
    others = [name for name in table.columns if name not in periods][:SEARCHED_COLUMNS]
    yearless = sum(bool(month_number(name)) for name in others) >= 6
    if (len(periods) < 2 and not yearless) or options.time or set(periods) & set(options.target):
        return "down"
    if any(_is_time(table, name) for name in others):
        return "down"
    if len(periods) < 2:
        raise ReadError(
            "The header lists months without a year. Add a column Year, or number the rows with `layout='untimed'`."
        )
    return "across"


def _is_time(table: Table, name: str) -> bool:
    sample = table.sample(name)
    numbered = TIME.equal(name) and all(kind(text) == "number" for text in sample)
    return len(set(sample)) > 1 and (numbered or holds_dates(table, name))


def period_columns(table: Table, guessing: bool = False) -> dict[str, str]:
    """Columns named after a period, or else counted like d_1, d_2, with what each name says."""
    periods = {name: label for name in table.columns if (label := period_label(name))}
    if len(periods) > 1:
        return periods
    # The measure's name can stand before each period.
    split = {name: name.rpartition(" ") for name in table.columns}
    tails = {name: parts for name, parts in split.items() if parts[0] and period_label(parts[2])}
    if len(tails) > max(2, len(split) / 2) and len({parts[0] for parts in tails.values()}) == 1:
        return {name: parts[2] for name, parts in tails.items()}
    counted = {name: match for name in table.columns if (match := re.fullmatch(r"([^\W\d]*[ _]?)(\d+)", name))}
    steps = {name: match[2] for name, match in counted.items() if match[1] != "column " or not guessing}
    if guessing:
        first = next(iter(table.columns))
        keyed = (first not in steps or first == "V1") and "text" in map(kind, table.sample(first))
        in_order = (np.diff([int(step) for step in steps.values()]) == 1).all()
        if len(steps) < 12 or not keyed or not in_order or len(set(table.sample(first))) < len(table.sample(first)):
            return {}
    if steps and "text" in map(kind, table.sample(first := next(iter(steps)))):
        del steps[first]
    return steps


def _cycle(table: Table) -> tuple[str | None, dict[str, str]]:
    """The part of the time that the header lists, and the columns that hold the values."""
    names = list(table.columns)
    if len(names) > 400:
        return None, {}
    years = {name: name for name in names if re.fullmatch(r"(1[89]|2[01])\d\d", name)}
    down = table.sample(names[0])
    if len(years) > 1 and 2 * sum(bool(month_number(t) or re.fullmatch(QUARTER, t)) for t in down) > len(down):
        return "year", years
    has = {part for part, family in PARTS.items() if any(map(family.equal, names[:6]))}
    by_year = "year" in has or (bool(down) and 2 * sum(bool(re.fullmatch(r"[12]\d{3}", t)) for t in down) > len(down))
    months = {name: name for name in names if month_number(name)}
    numbered = {name: name for name in names if re.fullmatch(r"M?(0?[1-9]|1[0-2])", name)}
    if by_year and "month" not in has and (len(months) >= 6 or (len(numbered) == 12 and "13" not in names)):
        return "month", months or numbered
    needs = {"quarter": by_year, "day": by_year and "month" in has and "day" not in has}
    for part, (pattern, least) in CYCLES.items():
        cycle = {name: name.replace("_", "") for name in names if re.fullmatch(pattern, name)}
        if len(cycle) >= least and needs.get(part, _lists_hours(cycle)):
            return part, cycle
    return None, {}


def _lists_hours(cycle: dict[str, str]) -> bool:
    """Plain numbers could as well name 24 shops."""
    return all(":" in name for name in cycle) or (len(cycle) == 24 and all(name[0] in "hH" for name in cycle))


def unfolded(table: Table, journal: Journal) -> Table:
    """A grid as a long table, with one row for each cell."""
    part, cycle = _cycle(table)
    if part is None:
        raise ReadError("A grid needs months, quarters, days or hours in the header. Choose another `layout`.")
    others = [name for name in table.columns if name not in cycle]
    kept = [name for name in others if name == others[0] or _describes(table, name, journal)]
    if len(kept) < len(others):
        journal.note("Left out the columns beside the grid", *(name for name in others if name not in kept))
    rows = np.repeat(np.arange(len(table)), len(cycle))
    turns = np.tile(np.arange(len(cycle)), len(table))
    blocks = [table.columns[name] for name in cycle]
    if len({cells.type for cells in blocks}) > 1:
        blocks = [cells.cast(pa.string()) if is_text(cells) else as_text(cells.to_pylist()) for cells in blocks]
    values = pa.chunked_array([chunk for cells in blocks for chunk in cells.chunks]).take(turns * len(table) + rows)
    parts = pa.chunked_array([[*cycle.values()]]).take(turns)
    columns = [*(table.columns[name].take(rows) for name in kept), parts, values]
    if part == "year":
        kept[0] = "month" if any(map(month_number, table.sample(kept[0]))) else "quarter"
    elif part in ("month", "quarter") and not any(map(PARTS["year"].equal, kept)):
        kept[0] = "year"
    journal.note(f"Read the table as a grid with one column for each {part} (`layout`).")
    names = distinct_names([*kept, part, "value"])
    return Table(dict(zip(names, columns, strict=True)), table.rows[rows], table.faults)


def _describes(table: Table, name: str, journal: Journal) -> bool:
    is_named = name in journal.options.id or TIME.equal(name) or KEY.within(name)
    return is_named or "text" in map(kind, table.sample(name, 5)[:2])


def beside(table: Table, time: tuple[str, ...], journal: Journal) -> tuple[tuple[str, ...], list[str]]:
    """The time of the table that is meant, and the columns of the tables and notes next to it."""
    if len(time) != 1:
        return time, []
    options, names, cells = journal.options, list(table.columns), table.columns
    spaced = {after for name, after in pairwise(names) if UNNAMED.equal(name) and cells[name].null_count == len(table)}
    twin = re.escape(re.sub(r"( \(\d+\)|\.\d+)$", "", time[0])) + r"( \(\d+\)|\.\d+)?"
    starts = [
        place
        for place, name in enumerate(names[:-1])
        if name == time[0] or ((name in spaced or re.fullmatch(twin, name)) and holds_dates(table, name))
    ]
    blocks = {names[start]: names[start:end] for start, end in pairwise([*starts, len(names)]) if end != start + 1}
    named = {*options.target, *options.known, *options.past, *options.static, *options.id}
    if time[0] not in blocks or all(cells[name].equals(cells[time[0]]) for name in blocks):
        notes = next((names[place:] for place, name in enumerate(names) if name in spaced and name != time[0]), [])
        is_sparse = all(5 * cells[name].null_count > 4 * len(table) for name in notes)
        return time, [name for name in notes if is_sparse and name not in named and name not in time]
    meant = [name for name, block in blocks.items() if {*named, *options.time} & set(block)]
    if not meant or not all(cells[name].equals(cells[meant[0]]) for name in meant):
        raise Ambiguous(
            f"Tables with dates of their own stand side by side ({listed([*blocks], 6, quoted)}). Choose one with "
            "`time` or `target`, and name no column of the others.",
            "time",
            blocks,
        )
    others = [block for name, block in blocks.items() if not cells[name].equals(cells[meant[0]])]
    return (meant[0],), [name for block in others for name in block]


def first_table(table: Table, journal: Journal) -> Table:
    """The rows above a second header that names other columns. A repeated header only joins two downloads."""
    names = list(table.columns)
    place = next((place for place, name in enumerate(names[:3]) if TIME.equal(name)), None)
    if place is None or not is_text(table.columns[names[place]]):
        return table
    for position in np.flatnonzero(pc.equal(table.columns[names[place]], names[place]).fill_null(False))[:1000]:
        cells = [tidy(cell) for cell in table.line(int(position))]
        pairs = [(cell, name) for cell, name in zip(cells, names, strict=True) if cell and not UNNAMED.equal(name)]
        if position > 1 and all(kind(cell) == "text" for cell, _ in pairs) and any(a not in b for a, b in pairs):
            other = listed([cell for cell in cells if cell], 6, quoted)
            journal.note(f"Left out another table, of {other}, from row {table.rows[position]} on.")
            return table.take(np.arange(position))
    return table

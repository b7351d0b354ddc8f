"""Tables with time in the header."""

import re

import numpy as np
import pyarrow as pa

from tccast.data.options import Layout
from tccast.data.reading.cells.days import period_label
from tccast.data.reading.cells.header import kind
from tccast.data.reading.cells.table import Table, as_text, distinct_names, is_text
from tccast.data.reading.errors import ReadError
from tccast.data.reading.journal import Journal
from tccast.data.reading.time.parts import QUARTER
from tccast.data.reading.time.timing import SEARCHED_COLUMNS, holds_dates
from tccast.data.reading.vocabulary import KEY, PARTS, TIME, month_number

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
        raise ReadError("The header lists months without a year. Add a column Year, or pass --layout untimed.")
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
    return {
        name: step
        for place, (name, step) in enumerate(steps.items())
        if place or "text" not in map(kind, table.sample(name))
    }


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
        raise ReadError("--layout grid needs months, quarters, days or hours in the header. Choose another --layout.")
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
    columns = [
        *(table.columns[name].take(rows) for name in kept),
        pa.chunked_array([[*cycle.values()]]).take(turns),
        values,
    ]
    if part == "year":
        kept[0] = "month" if any(map(month_number, table.sample(kept[0]))) else "quarter"
    elif part in ("month", "quarter") and not any(map(PARTS["year"].equal, kept)):
        kept[0] = "year"
    journal.note(f"Read the table as a grid with one column for each {part} (--layout).")
    return Table(
        dict(zip(distinct_names([*kept, part, "value"]), columns, strict=True)), table.rows[rows], table.faults
    )


def _describes(table: Table, name: str, journal: Journal) -> bool:
    return (
        name in journal.options.id
        or TIME.equal(name)
        or KEY.within(name)
        or "text" in map(kind, table.sample(name, 5)[:2])
    )

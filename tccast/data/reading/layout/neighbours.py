"""Other tables on the same sheet, whose values must not be taken for this one's."""

import re
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from tccast.data.reading.cells.header import kind
from tccast.data.reading.cells.table import Table, is_text, tidy
from tccast.data.reading.errors import Ambiguous
from tccast.data.reading.journal import Journal, listed
from tccast.data.reading.time.timing import holds_dates
from tccast.data.reading.vocabulary import TIME, UNNAMED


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
            f"Tables with dates of their own stand side by side ({listed(blocks)}). Choose one with --time or "
            "--target, and name no column of the others.",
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
            journal.note(
                f"Left out another table, of {listed(filter(None, cells))}, from row {table.rows[position]} on."
            )
            return table.take(np.arange(position))
    return table

"""Where a table starts, and what its columns are called."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, groupby, pairwise

from tccast.core.words import counted
from tccast.data.reading.cells.days import is_date, period_label
from tccast.data.reading.cells.numbers import is_marker, is_number
from tccast.data.reading.cells.table import distinct_names, tidy
from tccast.data.reading.journal import Journal, ReadError
from tccast.data.reading.vocabulary import TIME, month_number

HEAD_ROWS = 300
JUDGED_COLUMNS = 60
Rows = list[list[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    body: int  # how many rows come before the data

    def named(self, width: int) -> list[str]:
        return distinct_names([tidy(name) for name in padded(self.names, width)])


@lru_cache(maxsize=8192)
def kind(cell: str) -> str:
    """'', 'marker', 'number', 'date' or 'text'."""
    if not cell:
        return ""
    if is_marker(cell):
        return "marker"
    return "number" if is_number(cell) else "date" if is_date(cell) else "text"


def find_header(rows: Rows, journal: Journal) -> Header:
    """`rows` are the first of the file."""
    if not any(map(any, rows)):
        raise ReadError("The file or sheet is empty. Export the data again.")
    shape, given = _Shape(rows), journal.options.header_row
    if given is not None and given > len(rows):
        raise ReadError(f"`header_row` cannot be {given}: a header is looked for in the first {len(rows)} rows.")
    guess = shape.time_header()
    row = (shape.header() if guess is None else guess) if given is None else given - 1
    if row < 0:
        header = Header([], shape.first_data)
        journal.note("Found no header, so the columns are numbered (`header_row`).")
    elif row == guess:
        header = _across(rows, row)
    else:
        body = shape.body_after(row)
        header = Header(_names(rows[:body], row), body)
    if not any(map(any, rows[header.body :])):
        raise ReadError("The file has no rows of data below its header. Export the data again.")
    journal.settle(header_row=row + 1)
    above = sum(map(any, rows[: header.body if row < 0 else row]))
    if above:
        journal.note(f"Skipped {counted(above, 'row')} of titles and comments above the table (`header_row`).")
    if row >= 0 and (below := [next(filter(None, r)) for r in rows[row + 1 : header.body] if any(r)]):
        journal.note(f"Took {counted(len(below), 'row')} under the header as description, not data", *below)
    return header


class _Shape:
    """The kinds of the first cells. The anchor is the column that best tells data rows from the others."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        width = min(max(map(len, rows)), JUDGED_COLUMNS)
        self.kinds = [[kind(cell) for cell in padded(row, width)] for row in rows]
        typed = [kinds for kinds, row in zip(self.kinds, rows, strict=True) if _is_typed(kinds, row)]
        columns = list(zip(*typed, strict=True))
        self.used = [place for place, kinds in enumerate(columns) if 5 * kinds.count("") <= 4 * len(kinds)]
        self.typed = [place for place in self.used if 2 * columns[place].count("text") < sum(map(bool, columns[place]))]
        self.typed.sort(key=lambda place: not {"number", "date"} & set(columns[place]))  # markers alone anchor nothing
        self.dated = [place for place in self.typed if 2 * columns[place].count("date") >= len(typed)]
        self.anchor = next(iter(self.dated + self.typed), 0)
        self.is_data = [
            kinds[self.anchor] in ("number", "date") and _is_typed(kinds, row)
            for kinds, row in zip(self.kinds, rows, strict=True)
        ]
        self.first_data = self._first_run()

    def _first_run(self) -> int:
        """Details above a table can look like data too, but not for long."""
        filled = [row for row, cells in enumerate(self.rows) if any(cells)]
        runs = [list(rows) for is_data, rows in groupby(filled, self.is_data.__getitem__) if is_data]
        first = next((run[0] for length in (5, 3, 2, 1) for run in runs if len(run) >= length), None)
        if first is None:
            return min(filled[0] + 1, len(self.rows))
        # A faulty row soon after the start must not hide the rows before it.
        alike = [row for row in range(first) if self.is_data[row] and self.kinds[row] == self.kinds[first]]
        return next((row for row in alike if all(map(any, self.rows[row:first]))), first)

    def time_header(self) -> int | None:
        """The row that lists the periods, when time runs across the columns."""
        filled = [row for row, cells in enumerate(self.rows) if any(cells)]
        for row, following in pairwise(filled):
            if row > self.first_data + 3:
                break
            cells, below = self.rows[row], self.rows[following]
            # In a row of data, the time has another time beneath it.
            continues = ("date", "date") in zip(self.kinds[row], self.kinds[following], strict=True)
            continues |= bool(period_label(cells[0]) and period_label(below[0]))
            is_labelled = row == filled[0] and kind(below[0]) == "text"  # then its values only look like years
            if not continues and _lists_periods(cells) and (is_labelled or not _lists_periods(below)):
                return row
        return None

    def header(self) -> int:
        """The row of names, or -1."""
        first = self.rows[self.first_data] if self.first_data < len(self.rows) else []
        if len(first) > 1 and first == [str(number) for number in range(len(first))]:
            return self.first_data  # pandas' default names
        above = [row for row in range(self.first_data) if not self.is_data[row] and self._covers(row)]
        worded = [row for row in above if self._is_worded(row)] or above[-1:]
        if not worded:
            return -1
        # What stands before a blank row is another table, or a title.
        block = max((row for row in range(worded[-1]) if not any(self.rows[row])), default=-1)
        worded = [row for row in worded if row > block]
        fullest = [row for row in worded if self._filled(row) >= 0.8 * max(map(self._filled, worded))]
        return next(filter(self._names_time, fullest), max(fullest, key=self._filled))

    def body_after(self, header: int) -> int:
        """Units and other descriptions can stand between the names and the data."""
        for row in range(header + 1, len(self.rows)):
            kinds = self.kinds[row]
            is_word = kinds[self.anchor] == "text" and not re.match(r"\d", self.rows[row][self.anchor])
            described = bool(self.dated) and is_word
            described |= all(re.fullmatch(r"\d+[sdn]", cell) for cell in self.rows[row])  # column types, as in 5s 20d
            holds_data = {"number", "date"} & set(kinds) or (set(kinds) == {"marker"} and not self.dated)
            if holds_data and not described:
                return row
        return header + 1

    def _filled(self, row: int) -> int:
        return sum(bool(self.kinds[row][place]) for place in self.used if place != self.anchor)

    def _covers(self, row: int) -> bool:
        remark = "".join(self.rows[row][:1]).startswith("# ") and any(map(any, self.rows[row + 1 : self.first_data]))
        return any(self.rows[row]) and not remark and 2 * self._filled(row) >= len(self.used) - 1

    def _is_worded(self, row: int) -> bool:
        kinds = [self.kinds[row][place] for place in self.typed]
        return "date" not in kinds and (self._names_time(row) or kinds.count("text") > kinds.count("number"))

    def _names_time(self, row: int) -> bool:
        return self.kinds[row][self.anchor] == "text" and TIME.equal(self.rows[row][self.anchor])


def _is_typed(kinds: list[str], row: list[str]) -> bool:
    return bool({"number", "date"} & set(kinds)) and not row[0].startswith("# ")


def _lists_periods(row: list[str]) -> bool:
    cells = [cell for cell in row[:JUDGED_COLUMNS] if cell]
    periods = [label for cell in cells if (label := period_label(cell))]
    years = [int(label) for label in periods if re.fullmatch(r"\d{4}", label)]
    if len(years) == len(periods):  # values can look like years, but do not count up like them
        strides = [later - earlier for earlier, later in pairwise(dict.fromkeys(years))]
        if not any(2 * strides.count(stride) > len(strides) for stride in (1, -1, 5, 10)):
            return False
    others = sum(kind(cell) == "number" and not period_label(cell) for cell in cells)
    # Years may repeat, as they can stand above their months.
    is_varied = len(set(periods)) > (1 if len(years) == len(periods) else max(1, len(periods) / 2))
    return is_varied and not others


def _across(rows: Rows, row: int) -> Header:
    """Below the periods can come their months or quarters, and the names of the key columns."""
    names, below = rows[row], padded(rows[row + 1], len(rows[row]))
    first = next(place for place, name in enumerate(names) if period_label(name))
    parts = [month_number(cell) or re.fullmatch(r"[QT]\d|M\d\d", cell) for cell in below[first:]]
    if 2 * sum(map(bool, parts)) > len(parts):
        periods = [f"{year} {part}" for year, part in zip(_spread(names)[first:], below[first:], strict=True)]
    elif any(below[:first]) and not any(below[first:]) and "TIME" in names[:first]:
        periods = names[first:]
    else:
        return Header(names, row + 1)
    return Header([key or name for key, name in zip(below[:first], names, strict=False)] + periods, row + 2)


def _names(rows: Rows, row: int) -> list[str]:
    """Repeated names are completed from the neighbouring header rows, and blank ones from the rows below."""
    names = [re.sub(r"^#\s+|^#(?=YY)", "", name) for name in rows[row]]
    below = [padded(cells, len(names)) for cells in rows[row + 1 :]]
    for cells in below:
        if TIME.equal(cells[0]) and not any(cells[1:]):  # pandas writes the name of the index on a row of its own
            names[0] = cells[0]
    above = [_spread(padded(rows[row - 1], len(names)))] if row and sum(map(bool, rows[row - 1])) > 1 else []
    for cells in above + below:
        if not _repeats(names):
            break
        pairs = zip(cells, names, strict=True) if cells in above else zip(names, cells, strict=True)
        joined = [name if TIME.equal(name) else " ".join(pair).strip() for name, pair in zip(names, pairs, strict=True)]
        if _repeats(joined) < _repeats(names):
            names = joined
    return [name or next((cells[place] for cells in below if cells[place]), "") for place, name in enumerate(names)]


def _repeats(names: list[str]) -> int:
    filled = list(filter(None, names))
    return len(filled) - len(set(filled))


def _spread(cells: list[str]) -> list[str]:
    """A merged cell holds its text in the first place only."""
    return [*accumulate(cells, lambda left, cell: cell or left, initial="")][1:]


def padded(row: list[str], width: int) -> list[str]:
    return row[:width] + [""] * (width - len(row))

"""Named columns of raw cells. They stay in Arrow's compact form until their meaning is known."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tccast.core.errors import unknown
from tccast.data.reading.journal import ReadError
from tccast.data.reading.limits import check_table

PREVIEW_ROWS, PREVIEW_COLUMNS = 50, 200


@dataclass(frozen=True)
class Table:
    columns: dict[str, pa.ChunkedArray]
    rows: np.ndarray  # each row's number in the file, for messages
    faults: dict[int, str] = field(default_factory=dict)  # by row number: why the row cannot be trusted as data
    _encoded: dict[str, tuple[np.ndarray, pd.Index]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: np.ndarray) -> Self:
        """The rows at these rising positions."""
        if len(positions) == len(self):
            return self
        if len(positions) and positions[-1] - positions[0] + 1 == len(positions):
            columns = {name: cells.slice(positions[0], len(positions)) for name, cells in self.columns.items()}
        else:
            columns = {name: cells.take(positions) for name, cells in self.columns.items()}
        return type(self)(columns, self.rows[positions], self.faults)

    def encoded(self, name: str) -> tuple[np.ndarray, pd.Index]:
        if name not in self._encoded:
            self._encoded[name] = encode(self.columns[name])
        return self._encoded[name]

    def codes(self, name: str) -> np.ndarray:
        return self.encoded(name)[0]

    def labels(self, name: str) -> pd.Index:
        return self.encoded(name)[1]

    def sample(self, name: str, count: int = 40) -> list[str]:
        """The filled ones among some cells from all over a column, as text."""
        cells = self.columns[name]
        spread = np.unique(np.linspace(0, len(cells) - 1, count).astype(int))
        return [text for position in spread if (text := cell_text(cells[position].as_py()))]

    def filled(self) -> np.ndarray:
        """Which rows hold anything."""
        return reduce(np.logical_or, (cells.is_valid().to_numpy() for cells in self.columns.values()))

    def line(self, position: int) -> list[str]:
        return [cell_text(cells[position].as_py()) for cells in self.columns.values()]

    def find(self, name: str) -> str | None:
        """The column that a user means, whatever its case and spacing."""
        if name in self.columns:
            return name
        fits = [column for column in self.columns if _loose(column) == _loose(name)]
        return fits[0] if len(fits) == 1 else None

    def named(self, names: Iterable[str], option: str) -> tuple[str, ...]:
        for name in names:
            if self.find(name) is None:
                raise unknown("column", name, self.columns, option)
        return tuple(dict.fromkeys(self.find(name) or name for name in names))

    def refuse_faults(self) -> None:
        if self.faults and len(broken := self.rows[np.isin(self.rows, list(self.faults))]):
            raise ReadError(
                f"Row {broken[0]} {self.faults[broken[0]]}, so its values may be in the wrong columns. Put quotes "
                "around a cell that holds the delimiter, or check `delimiter` and `header_row`."
            )

    def preview(self) -> pd.DataFrame:
        shown = list(self.columns)[:PREVIEW_COLUMNS]
        return pd.DataFrame({name: self.columns[name][:PREVIEW_ROWS].to_pylist() for name in shown})


def is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else str(int(cell)) if cell.is_integer() else repr(cell)
    return "" if cell is None else str(cell).strip()


def tidy(text: str) -> str:
    """Without the differences that nobody can see, so that they never split a series in two."""
    spaced = re.sub(r"[^\S ]|[\x00-\x1f\x7f]", " ", re.sub(r"\x1b\[[\d;]*m|[\ufeff\u200b]", "", text)).strip()
    return unicodedata.normalize("NFC", spaced[1:-1] if re.fullmatch(r'"[^"]*"', spaced) else spaced)


def encode(cells: pa.ChunkedArray) -> tuple[np.ndarray, pd.Index]:
    """Each cell's code, and the distinct cells as tidy text in order of appearance. An empty cell is ''."""
    encoded = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
    codes, distinct = encoded.indices.to_numpy(), encoded.dictionary
    labels = as_labels(distinct)
    if is_text(distinct) and not labels.ne(distinct.to_pandas().fillna("")).any() and (labels == "").sum() < 2:
        return codes, pd.Index(labels)
    merged, names = pd.factorize(labels)
    return merged.astype(np.int32)[codes], names


def combined(*codes: np.ndarray) -> np.ndarray:
    """One code for each combination, numbered in order of appearance."""
    together = codes[0]
    for more in codes[1:]:
        together = pd.factorize(together.astype(np.int64) * (int(more.max()) + 1) + more)[0]
    return together


def combinations(*codes: np.ndarray) -> int:
    """How many different combinations the rows have."""
    return int(combined(*codes).max()) + 1


def as_labels(cells: pa.ChunkedArray) -> pd.Series:
    if not is_text(cells):
        return pd.Series([cell_text(cell) for cell in cells.to_pylist()], dtype=str)
    labels = pd.Series(cells.fill_null("").to_pandas())
    odd = labels.str.contains(r'[^ -~]|^[ "]| $')
    if odd.any():
        labels[odd] = labels[odd].map(tidy).astype(labels.dtype)
    return labels


def captured(texts: pd.Series, pattern: str) -> pd.DataFrame:
    """A column for each named group, empty where a text does not match. Much faster than pandas' `extract`."""
    found = pc.extract_regex(pa.array(texts, pa.string()), pattern)
    groups = {group.name: pc.struct_field(found, group.name).fill_null("").to_pandas() for group in found.type}
    return pd.DataFrame(groups, dtype=str)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Blank names are numbered by their place, and repeated names by their turn."""
    taken, turns = {}, Counter[str]()
    for place, name in enumerate(names, 1):
        unique = name = name or f"column {place}"
        while unique in taken:
            turns[name] += 1
            unique = f"{name} ({turns[name] + 1})"
        taken[unique] = place
    return list(taken)


def from_frame(frame: pd.DataFrame) -> Table:
    check_table(*frame.shape)
    columns = list(frame.items())
    index = frame.index
    counts_rows = pd.api.types.is_integer_dtype(index) and not 1800 <= index.min() < index.max() <= 2100
    if index.name is not None or not counts_rows:
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        # An index that was also kept as a column is read once.
        columns[:0] = [(level.name, level.to_series()) for level in levels if level.name not in list(frame.columns)]
    names = [" ".join(map(cell_text, label if isinstance(label, tuple) else [label])) for label, _ in columns]
    arrays = (_arrow(values) for _, values in columns)
    return Table(dict(zip(distinct_names([*map(tidy, names)]), arrays, strict=True)), np.arange(1, len(frame) + 1))


def from_cells(cells: Sequence[object]) -> pa.ChunkedArray:
    """A column of Python objects, as workbooks hold them."""
    filled = [None if cell == "" else cell for cell in cells]
    if all(cell is None or type(cell) in (int, float) for cell in filled):
        return pa.chunked_array([pa.array(filled, pa.float64())])
    return as_text(filled)


def as_text(cells: Sequence[object]) -> pa.ChunkedArray:
    """The exponent marks a true number among text, so that 1.234 is never taken for a thousand."""
    texts = [f"{cell:.17e}" if isinstance(cell, float) and cell % 1 > 0 else cell_text(cell) for cell in cells]
    return pa.chunked_array([pa.array([text or None for text in texts], pa.string())])


def _arrow(values: pd.Series) -> pa.ChunkedArray:
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    try:
        cells = pa.chunked_array(pa.table({"": pa.array(values, from_pandas=True)})[0])
        kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
        if pa.types.is_boolean(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
            kind = pa.float64()
        if not (pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType)):
            return cells.cast(kind)
    except pa.ArrowException:  # mixed types
        pass
    objects = values.astype(object).where(values.notna(), None)
    return from_cells([cell if pd.api.types.is_scalar(cell) else str(cell) for cell in objects])


def _loose(name: str) -> str:
    return "".join(tidy(name).casefold().split())

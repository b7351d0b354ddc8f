"""From delimited text in any encoding to a table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from tccast.data.reading.cells.header import HEAD_ROWS, Header, find_header, kind, padded
from tccast.data.reading.cells.table import Table
from tccast.data.reading.journal import Ambiguous, Journal, ReadError, quoted
from tccast.data.reading.limits import check_limit, check_table
from tccast.data.reading.vocabulary import TIME

DELIMITERS = {"tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}
# A table has too few words to tell more code pages apart: with them, Besançon and São Paulo come out garbled.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
OTHER_ENCODINGS = {
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1252": "Western European",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gbk": "Chinese",
    "cp949": "Korean",
    "utf-16-le": "Unicode",
}
HEAD_BYTES = 2_000_000
FOOTER_BYTES = 50_000
BLOCK_BYTES = 2**24


def from_text(data: bytes, journal: Journal) -> Table:
    data = _unwrapped(_as_utf8(data, journal), journal)
    delimiter = _delimiter(data, journal)
    try:
        head, ends = _head(data, delimiter)
        check_table(data.count(b"\n") or data.count(b"\r"), 1)
        check_limit("columns", max(map(len, head), default=0))
        header = find_header(head, journal)
        header, width = _fitted(header, head[header.body :])
        body = memoryview(data)[ends[header.body] :]
        cells, faults = _cells(body, delimiter, width, header.body + 1, journal)
    except csv.Error as error:
        raise ReadError(f"The text cannot be split into cells ({error}). Look for an unclosed quote.") from error
    rows = np.arange(len(cells), dtype=np.int32) + header.body + 1
    if b'"' in data:
        _check_quotes(cells, rows, head[header.body :], delimiter)
    return Table(dict(zip(header.named(width), cells.columns, strict=True)), rows, faults)


def _as_utf8(data: bytes, journal: Journal) -> bytes:
    named = journal.options.encoding
    candidates = [named.lower().removesuffix("-sig")] if named else ENCODINGS  # the library drops a signature itself
    match = from_bytes(data, cp_isolation=candidates, threshold=np.inf if named else 0.5).best()
    if match is None:
        raise _other_encoding(data, named)
    encoding = named or match.encoding.replace("_", "-")
    journal.settle(encoding=encoding)
    if encoding != "utf-8":
        journal.note(f"Read the text as {encoding} (`encoding`).")
    return str(match).encode()


def _other_encoding(data: bytes, named: str | None) -> Ambiguous:
    """Offers only those in which the bytes are lines of text."""
    choices = [name for name in OTHER_ENCODINGS if _has_lines(data, name)]
    examples = ", ".join(f"{name} ({OTHER_ENCODINGS[name]})" for name in choices)
    remedy = f"Set `encoding` to one of {examples}, or save it" if choices else "Save it"
    tried = quoted(named) if named else "Unicode or a Western European code page"
    return Ambiguous(f"The file is not text in {tried}. {remedy} as UTF-8.", "encoding", choices)


def _has_lines(data: bytes, encoding: str) -> bool:
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return "\n" in text or "\r" in text


def _unwrapped(data: bytes, journal: Journal) -> bytes:
    """A spreadsheet that expects another delimiter takes each row for one cell, and saves it in quotes."""
    cells = [re.fullmatch(r'"((?:[^"]|"")*[,;](?:[^"]|"")*)"\s*', line[:2000]) for line in islice(_lines(data), 10)]
    if len(cells) < 3 or not all(cell and kind(cell[1]) == "text" for cell in cells):
        return data
    journal.note("Removed the quotes around whole rows.")
    return re.sub(rb'(?m)^"|"(?=\r?$)', b"", data).replace(b'""', b'"')


def _lines(data: bytes | memoryview) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _split(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    lines = (line.strip().replace("\t", " ") for line in lines) if delimiter == " " else lines
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _delimiter(data: bytes, journal: Journal) -> str:
    name = journal.options.delimiter
    if name is None:
        lines = (line[:1000] for line in _lines(data) if line.strip() and not line.startswith("#"))
        sample = list(islice(lines, 100))
        name = max(DELIMITERS, key=lambda name: _fit(sample, DELIMITERS[name]))
        _refuse_bare_pairs(sample)
    delimiter = DELIMITERS.get(name, name.replace("\\t", "\t"))
    if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
        raise ReadError(f"`delimiter` cannot be {quoted(name)}. Give one plain character, tab or space.")
    journal.settle(delimiter=name)
    return delimiter


def _refuse_bare_pairs(lines: list[str]) -> None:
    if lines and all(re.fullmatch(r"-?\d+,\d+\s*", line) for line in lines):
        steps = np.diff([float(line.split(",")[0]) for line in lines])
        if (steps > 0).any() and (steps < 0).any():  # so the first number is no time
            raise Ambiguous(
                f"{quoted(lines[0].strip())} may be one number or two. Read it with `delimiter=';'` if the "
                "comma is a decimal mark, or else with `delimiter=','`.",
                "delimiter",
                ";,",
            )


def _fit(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How much of the text becomes numbers and dates, then whether a header agrees: '1,5' may be one cell or two."""
    rows = [next(_split([line], delimiter), []) for line in lines]
    typed = [sum(len(cell) + 1 for cell in map(str.strip, row) if kind(cell) in ("number", "date")) for row in rows]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    titles = [len(row) for row, size in zip(rows, typed, strict=True) if not size]
    if delimiter == " ":  # a last resort, as spaces also stand inside cells
        return sum(typed) // 3, 0
    if width == 1:
        return sum(typed), 1
    return sum(typed), 2 if width in titles or not titles else 0


def _head(data: bytes, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the byte at which each starts."""
    rows: list[list[str]] = []
    starts, position, counted = [0], 0, 0

    def lines() -> Iterator[str]:
        nonlocal position
        for line in _lines(data):
            position += len(line.encode())
            if line.startswith("#") and (line.count('"') % 2 or (delimiter == " " and not line[1:2].isalpha())):
                yield '"' + line.strip().replace('"', "") + '"\n'  # a comment, not cells
            else:
                yield line

    for row in _split(lines(), delimiter):
        rows.append([cell.strip().rstrip(",") for cell in row])
        starts.append(position)
        if not (row and row[0].startswith("#")):
            counted += 1
        if counted >= HEAD_ROWS or (position > HEAD_BYTES and counted > 20) or len(rows) > 20 * HEAD_ROWS:
            break
    return rows, starts


def _fitted(header: Header, body: list[list[str]]) -> tuple[Header, int]:
    """The header and the table's width. R writes no name above its row labels."""
    usual = Counter(len(row) for row in body if any(row)).most_common(1)[0][0]
    if not header.names:
        return header, usual
    first = next(row for row in body if any(row))
    labelled = first[0] == "1" or (kind(first[0]) == "date" and not TIME.within(header.names[0]))
    if usual == len(header.names) + 1 and first[-1] and labelled:
        return Header(["", *header.names], header.body), usual
    return header, len(header.names)


def _cells(
    body: memoryview, delimiter: str, width: int, first_row: int, journal: Journal
) -> tuple[pa.Table, dict[int, str]]:
    """Arrow needs rows of equal length. Often only a footer breaks that, and then only the end is read slowly."""
    if delimiter != " ":
        with suppress(pa.ArrowInvalid):
            return _parsed(body, delimiter, width), {}
        _, found, end = bytes(body[-FOOTER_BYTES:]).partition(b"\n")
        if found and end and end.count(b'"') % 2 == 0:
            with suppress(pa.ArrowInvalid):
                bulk = _parsed(body[: -len(end)], delimiter, width)
                rest, faults = _squared(memoryview(end), delimiter, width, first_row + len(bulk), journal)
                return pa.concat_tables([bulk, rest]), faults
    return _squared(body, delimiter, width, first_row, journal)


def _squared(
    body: memoryview, delimiter: str, width: int, first_row: int, journal: Journal
) -> tuple[pa.Table, dict[int, str]]:
    squared, faults, short = io.BytesIO(), {}, []
    text = io.TextIOWrapper(squared, encoding="utf-8", newline="")
    writer = csv.writer(text)
    for number, row in enumerate(_split(_lines(body), delimiter), first_row):
        if len(row) != width:
            check_limit("cells", (number - first_row) * width)
            if "".join(row[width:]).strip(", \t") or (delimiter == " " and any(row) and len(row) < width):
                faults[number] = f"has {len(row)} cells where the table has {width}"
            elif len(row) < width and sum(map(bool, row)) > 1:
                short.append(number)
            row = padded(row, width)
        writer.writerow(row)
    text.flush()
    journal.note_rows("Took the cells missing from the end of short rows as empty", np.array(short))
    return _parsed(memoryview(squared.getvalue()), ",", width), faults


def _parsed(body: memoryview, delimiter: str, width: int) -> pa.Table:
    names = [str(place) for place in range(width)]
    return arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES, use_threads=False),
        arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )


def _check_quotes(cells: pa.Table, rows: np.ndarray, first_rows: list[list[str]], delimiter: str) -> None:
    """An unclosed quote swallows the rows after it into one cell. The further lines of a remark are not like rows."""
    kinds = [Counter(map(kind, column)) for column in zip_longest(*first_rows[:20], fillvalue="")]
    typed = {
        place: name for place, seen in enumerate(kinds) for name in ("number", "date") if seen[name] > seen["text"]
    }

    def is_row(line: str, least: int) -> bool:
        found = [kind(cell.strip()) for cell in next(_split([line], delimiter), [])]
        compared = [(found[place], name) for place, name in typed.items() if place < len(found)]
        agrees = any(one == other for one, other in compared) and all(one != "text" for one, _ in compared)
        return agrees and len(found) >= least

    for place, column in enumerate(cells.columns):
        for position in np.flatnonzero(pc.match_substring(column, "\n").fill_null(False)):
            # A second stray quote in the same column ends the last swallowed row early.
            if any(is_row(line, max(2, place + 1)) for line in column[position].as_py().splitlines()[1:3]):
                raise ReadError(f"Row {rows[position]} opens a quote that runs into the next rows. Close or remove it.")

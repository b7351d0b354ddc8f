"""From a file of any name to a table. The format is told by the content."""

import bz2
import gzip
import io
import lzma
import os
import re
import threading
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tccast.core.errors import unknown
from tccast.core.words import listed
from tccast.data.reading.cells.delimited import from_text
from tccast.data.reading.cells.header import HEAD_ROWS, find_header, kind
from tccast.data.reading.cells.table import Table, cell_text, from_cells, from_frame
from tccast.data.reading.journal import Journal, ReadError, quoted
from tccast.data.reading.limits import check_limit, check_table
from tccast.data.reading.vocabulary import SIDE_SHEET

STREAMS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
# What people take for a table, by how such a file starts.
OTHER_KINDS = {
    "a PDF": rb"\s*%PDF-",
    "an image": rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP|.{4}ftyp(hei|mif|avif)",
    "a web page, JSON or XML": rb'(?i)(\xef\xbb\xbf)?\s*(<([?!]|html|head|body|meta|table|div|svg)|\{\s*"|\[\s*[\[{])',
    "binary data": rb"(?!\xff\xfe|\xfe\xff)([^\x01-\x08\x0e-\x19]*[\x01-\x08\x0e-\x19]){4}",
}
DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, pa.ArrowException, CalamineError)
_STDERR = threading.Lock()  # two threads that both redirected it could leave it redirected


def from_file(path: Path, journal: Journal) -> Table:
    if not path.is_file():
        raise ReadError(f"{quoted(path)} is not a file. Name a CSV, Excel or Parquet file.")
    check_limit("bytes in a file", path.stat().st_size)
    try:
        data = _unpacked(path.read_bytes(), journal)
        if data.startswith(b"PAR1"):
            return _from_parquet(data)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _from_workbook(data, journal)
        for name, start in OTHER_KINDS.items():
            if re.match(start, data[:4096]):
                raise ReadError(f"The file is {name}, not text in a table. Export the data as CSV, Excel or Parquet.")
        return from_text(data, journal)
    except DAMAGE as error:
        raise ReadError(
            f"The file is damaged, locked or of another kind ({error}). Save it again as CSV, Excel or Parquet."
        ) from error


def _unpacked(data: bytes, journal: Journal) -> bytes:
    for magic, opener in STREAMS.items():
        if data.startswith(magic):
            # A stream does not declare its size, so it is measured before it is kept.
            with opener(io.BytesIO(data)) as stream:
                while stream.read(2**22):
                    check_limit("unpacked bytes", stream.tell())
                stream.seek(0)
                return bytes(stream.read())
    return _member(data, journal) if data.startswith((b"PK\x03\x04", b"PK\x05\x06")) else data


def _member(data: bytes, journal: Journal) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return data
    files = [file for file in archive.infolist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", file.filename)]
    if not files:
        raise ReadError("The zip archive is empty. Pack the data file into it again.")
    chosen = max(files, key=lambda file: file.file_size)
    if len(files) > 1:
        chosen = archive.getinfo(_choose([file.filename for file in files], lambda: chosen.filename, "file", journal))
    check_limit("unpacked bytes", chosen.file_size)
    try:
        with archive.open(chosen) as member:
            return member.read(chosen.file_size)
    except RuntimeError as error:  # a password, or an unusual compression
        raise ReadError("The zip archive cannot be opened here. Unpack it and read the file inside.") from error


def _choose(names: list[str], guess: Callable[[], str], noun: str, journal: Journal) -> str:
    """`sheet` settles the first choice that comes up: a file in an archive, or else a sheet."""
    is_first = not journal.sheets
    name = (journal.options.sheet if is_first else None) or guess()
    if is_first:
        journal.sheets = tuple(names)
        journal.settle(sheet=name)
    if name not in names:
        raise unknown(noun, name, names, "sheet")
    if others := [other for other in names if other != name]:
        journal.note(f"Read the {noun} {quoted(name)}, not {listed(others, 6, quoted)} (`sheet`).")
    return name


def _from_parquet(data: bytes) -> Table:
    metadata = pq.read_metadata(pa.BufferReader(data))
    check_table(metadata.num_rows, metadata.num_columns)
    check_limit("unpacked bytes", sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)))
    return from_frame(pq.ParquetFile(pa.BufferReader(data)).read().to_pandas(date_as_object=False))


def _from_workbook(data: bytes, journal: Journal) -> Table:
    if data.startswith(b"PK"):
        _check_workbook(zipfile.ZipFile(io.BytesIO(data)))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def cells(sheet: str, count: int | None = None) -> list[list[Any]]:
        with _without_panic(sheet):
            return workbook.get_sheet_by_name(sheet).to_python(skip_empty_area=False, nrows=count)

    def fullest() -> str:
        shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
        main = [sheet for sheet in shown if not SIDE_SHEET.equal(sheet)] or shown
        if len(main) == 1:
            return main[0]
        sizes = {sheet: _data_cells(cells(sheet, HEAD_ROWS)) for sheet in main}
        return next(sheet for sheet in main if 3 * sizes[sheet] >= max(sizes.values()))

    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if not names:
        raise ReadError("The workbook has no sheet of cells. Export the data again.")
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about merged cells, unused here
        rows = cells(_choose(names, fullest, "sheet", journal))
    header = find_header([[cell_text(cell) for cell in row] for row in rows[:HEAD_ROWS]], journal)
    body = rows[header.body :]
    check_table(len(body), len(rows[0]))
    columns = map(from_cells, zip(*body, strict=True))
    return Table(dict(zip(header.named(len(rows[0])), columns, strict=True)), np.arange(len(body)) + header.body + 1)


@contextmanager
def _without_panic(sheet: str) -> Iterator[None]:
    """On an impossible date, calamine prints a Rust panic and raises an exception that cannot be imported."""
    with _STDERR, Path(os.devnull).open("wb") as nowhere:
        stderr = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        except BaseException as error:
            if type(error).__name__ != "PanicException":
                raise
            raise ReadError(
                f"The sheet {quoted(sheet)} has a damaged cell ({error}). Look for a date that shows as ####, or "
                "save the sheet as CSV."
            ) from None
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


def _data_cells(rows: list[list[Any]]) -> int:
    return sum(kind(cell_text(cell)) in ("number", "date") for row in rows for cell in row[:30])


def _check_workbook(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell in a far corner would take all the memory."""
    check_limit("unpacked bytes in a workbook", sum(file.file_size for file in archive.infolist()), "Save it as CSV.")
    for name in archive.namelist():
        with archive.open(name) as part:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
        if corner:
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
            check_limit("cells", columns * int(corner[2]), "Delete the cells outside the table.")

"""Bytes, sheets and cells."""

import io
import zipfile

import pandas as pd
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal

from tccast.data.reading import Ambiguous, ReadError


def daily(*cells, header="date,y"):
    return header + "\n" + "".join(f"2024-01-{day:02},{cell}\n" for day, cell in enumerate(cells, 1))


def shops(*names):
    return "date;shop;y\n" + "".join(f"2024-01-{day:02};{name};{day}\n" for name in names for day in range(1, 29))


def workbook(sheets, hide=None):
    """`sheets` gives each name its daily values."""
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, values in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["date", *pd.date_range("2024", periods=len(values))])
            sheet.write_column(0, 1, ["y", *values])
        sheet.activate()
        if hide:
            getattr(book.worksheets()[0], hide)()
    return data.getvalue()


@pytest.mark.parametrize("hide", ["hide", "very_hidden"])
def test_a_hidden_sheet_is_read_only_by_name(load, hide):
    data = workbook({"old": range(50), "Sales": [7, 8, 9]}, hide)
    assert_array_equal(load(data).values, [[7, 8, 9]])
    assert load(data, sheet="old").steps == 50


def test_a_damaged_cell_gives_one_message(load, capfd):
    source, damaged = zipfile.ZipFile(io.BytesIO(workbook({"Sales": range(9)}))), io.BytesIO()
    with zipfile.ZipFile(damaged, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b"<v>45294</v>", b"<v>-1e300</v>"))
    with pytest.raises(ReadError, match=r"'Sales' has a damaged cell|Row 4"):
        load(damaged.getvalue())
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("start", "name"),
    [(b"%PDF-1.7\n%\xe2\xe3", "a PDF"), (b"\x89PNG\r\n", "an image"), (b"\xff\xd8\xff\xe0", "an image")],
)
def test_a_pdf_or_an_image_is_called_that(load, start, name):
    with pytest.raises(ReadError, match=f"is {name},"):
        load(start + bytes(range(256)) * 4)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("names", [("Besançon", "Sète"), ("São Paulo", "A Coruña"), ("Gießen", "£ shop")])
def test_western_and_unicode_text_needs_no_option(load, names, encoding):
    assert load(shops(*names).encode(encoding)).series == names


@pytest.mark.parametrize(
    ("names", "encoding"), [(("Łódź", "Świnoujście", "Żywiec"), "cp1250"), (("Москва", "Казань"), "cp1251")]
)
def test_other_code_pages_are_asked_about_rather_than_garbled(load, names, encoding):
    data = shops(*names).encode(encoding)
    with pytest.raises(Ambiguous, match="`encoding`") as caught:
        load(data)
    assert encoding in caught.value.choices
    assert load(data, encoding=encoding).series == names


@pytest.mark.parametrize(
    "remark", ["Two faults.\nOn June 3, a signal, a switch, and a door.", "Causes:\n1, snow\n2, wind", "a\n\nb,5"]
)
def test_a_quoted_remark_can_span_lines(load, remark):
    dataset = load(daily("1,,4", f'2,"{remark}",5', "3,,6", header="date,trains,remark,late"))
    assert_array_equal(dataset.values, [[1, 2, 3], [4, 5, 6]])


def test_a_quote_that_is_never_closed_is_refused(load):
    with pytest.raises(ReadError, match="Row 4 opens a quote"):
        load(daily("1,a", "2,b", '3,"c', "4,d", "5,e", header="date,y,note"))


@pytest.mark.parametrize("cells", [(250, "<100", 300), ("<100", "<100", "<100", 300, 250)])
def test_a_bound_is_not_taken_for_a_value(load, cells):
    with pytest.raises(Ambiguous, match="'<100'"):
        load(daily(*cells))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "ISO-8859-1", "cp850", "macroman"])
def test_an_encoding_can_be_named_as_python_names_it(load, encoding):
    assert load(shops("Köln", "Sète").encode(encoding), encoding=encoding).series == ("Köln", "Sète")

"""How to read a file. The fields drive the command line and the data page."""

from typing import Literal

from pydantic import BaseModel, Field

Layout = Literal["down", "across", "grid", "untimed"]
Rule = Literal["sum", "mean", "first", "last", "count"]
Decimal = Literal["point", "comma"]


class ReadOptions(BaseModel, frozen=True, extra="forbid"):
    """Whatever is left out is guessed."""

    time: tuple[str, ...] = Field((), description="The column that holds the time, or each of its parts.")
    id: tuple[str, ...] = Field((), description="A column that names the series in a long table.")
    target: tuple[str, ...] = Field((), description="A column to forecast.")
    known: tuple[str, ...] = Field(
        (), description="A covariate (a column that helps to forecast) whose future is known, such as a planned price."
    )
    past: tuple[str, ...] = Field(
        (), description="A covariate that is known only once it has happened, such as the weather."
    )
    static: tuple[str, ...] = Field((), description="A covariate that is constant within a series.")
    ignore: tuple[str, ...] = Field((), description="A column to leave out.")
    series: tuple[str, ...] = Field((), description="A series to keep, by its name or one of its keys.")
    country: str | None = Field(None, description="The country whose public holidays apply, as an ISO code (FR).")

    sheet: str | None = Field(None, description="The sheet of a workbook, or the file in a zip archive.")
    encoding: str | None = Field(None, description="The encoding of a text file (utf-8, cp1252, shift_jis).")
    delimiter: str | None = Field(None, description="What separates the cells: one character, tab or space.")
    header_row: int | None = Field(None, ge=0, description="The row of column names, counted from 1; 0 for none.")
    layout: Layout | None = Field(
        None,
        description="down: time in a column. across: time in the header. grid: years by months, or days by hours. "
        "untimed: each row is the next step.",
    )

    day_first: bool | None = Field(None, description="Whether 01/02/2024 is the first of February.")
    date_format: str | None = Field(None, description="The exact form of the dates, as for strptime (%y%m%d).")
    timezone: str | None = Field(None, description="The time zone of the clock times (Europe/Paris).")
    frequency: str | None = Field(None, description="The step of the rows, as a pandas frequency (15min, h, D, B).")

    decimal: Decimal | None = Field(None, description="The decimal mark.")
    missing: tuple[str, ...] = Field((), description="A text or number that marks a missing value.")
    sentinels: Literal["gap", "keep"] | None = Field(
        None, description="Whether a number that looks like a code for missing (-999) is a gap or a value."
    )

    resample: str | None = Field(None, description="Combine the rows into longer steps: h, D, W, M, Q, Y or 15min.")
    duplicates: Rule | None = Field(
        None, description="How to combine the values that fall on the same step. count forecasts the number of rows."
    )
    absent: Literal["unknown", "zero"] | None = Field(
        None, description="What a step without a row means: an unknown value, or zero."
    )

"""How to read a file. The fields drive the command line and the data page."""

from pydantic import BaseModel, Field


class ReadOptions(BaseModel, frozen=True, extra="forbid"):
    """Whatever is left out is guessed."""

    time: tuple[str, ...] = Field((), description="The column that holds the time.")
    id: tuple[str, ...] = Field((), description="A column that names the series in a long table.")
    target: tuple[str, ...] = Field((), description="A column to forecast.")
    known: tuple[str, ...] = Field((), description="A covariate that is known in advance.")
    past: tuple[str, ...] = Field((), description="A covariate that is known only once it has happened.")
    static: tuple[str, ...] = Field((), description="A covariate that is constant within a series.")
    ignore: tuple[str, ...] = Field((), description="A column to leave out.")
    country: str | None = Field(None, description="The country whose public holidays apply, as an ISO code (FR).")

"""A figure with the words and the numbers that go with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pandas as pd
from plotly.graph_objects import Figure

from tccast.data.exploration.stretch import NothingToShow


@dataclass(frozen=True, eq=False)
class Picture:
    """Where nothing can be drawn, there is no figure and no table, and the notes say why."""

    title: str
    hint: str  # what to look for
    figure: Figure | None = field(default=None, repr=False)
    table: pd.DataFrame | None = field(default=None, repr=False)
    notes: Sequence[str] = ()
    tabular: bool = field(default=False, repr=False)  # True if the table is meant to be read, and so is always shown

    def cells(self) -> list[list[str]]:
        """The table as text, headings first."""
        if self.table is None:
            return []
        table = self.table.reset_index()
        rows = [[_written(value) for value in row] for row in table.itertuples(index=False)]
        return [[str(name).capitalize() for name in table.columns], *rows]


Pictures = dict[str, Picture]
Drawing = tuple[Figure | None, pd.DataFrame, list[str]]  # with its table and notes


def attempt(title: str, hint: str, draw: Callable[[], Drawing], tabular: bool = False) -> Picture:
    try:
        return Picture(title, hint, *draw(), tabular=tabular)
    except NothingToShow as reason:
        return Picture(title, "", notes=[str(reason)])


def _written(value: object) -> str:
    """Totals keep their cents, so that they can be checked against the file."""
    if not isinstance(value, int | float):
        return str(value)
    if pd.isna(value):
        return ""
    return f"{value:,.2f}".removesuffix(".00") if abs(value) >= 10 else f"{value:.4g}"

"""Text and small tables. They are written as escaped HTML, since Markdown would act on users' names and messages."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

import streamlit as st

from tccast.core.errors import InputError
from tccast.core.remedies import worded
from tccast.evaluation.metrics import METRICS
from tccast.report.plots.style import line

Kind = Literal["info", "success", "warning", "error"]


def of(error: Exception) -> str:
    return error.worded("screen") if isinstance(error, InputError) else str(error)


def heading(title: str, subtitle: str = "") -> None:
    st.html(f'<div class="heading"><h1>{escape(title)}</h1><p>{escape(subtitle)}</p></div>')


def section(title: str) -> None:
    st.html(f'<p class="section">{escape(title)}</p>')


def aside(words: str) -> None:
    st.html(f'<p class="aside">{escape(words)}</p>')


def notice(words: str, kind: Kind = "info") -> None:
    role = "alert" if kind == "error" else "status"
    st.html(f'<div class="notice {kind}" role="{role}">{escape(words)}</div>')


def points(items: Iterable[str]) -> None:
    """Notes, whose options are named as their controls are."""
    lines = "".join(f"<li>{escape(worded(item, 'screen'))}</li>" for item in items)
    st.html(f'<ul class="points">{lines}</ul>')


def literal(words: str) -> str:
    """For widget labels, which only take Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", words)


@dataclass(frozen=True)
class Column:
    title: str
    explanation: str = ""
    figure: bool = True


def metric_column(name: str) -> Column:
    return Column(*METRICS[name])


@dataclass(frozen=True)
class Bar:
    """A cell with a figure beside a picture of its interval. Positions run from 0 to 1."""

    figure: str
    explanation: str
    zero: float
    low: float
    value: float
    high: float
    marked: bool


@dataclass(frozen=True)
class Line:
    """A table row. With `model`, the first cell gets that model's line style, and `detail` under it."""

    cells: Sequence[str | Bar]
    model: str = ""
    detail: str = ""
    look: Literal["", "best", "quiet"] = ""
    plotted: bool | None = None  # None if a click does nothing


def table(columns: Sequence[Column], lines: Iterable[Line], height: int | None = None) -> None:
    st.html(table_html(columns, lines, height))


def table_html(columns: Sequence[Column], lines: Iterable[Line], height: int | None = None) -> str:
    classes = [' class="figure"' if column.figure else "" for column in columns]
    hints = [f' title="{escape(column.explanation)}"' if column.explanation else "" for column in columns]
    head = "".join(
        f"<th{c}{hint}>{escape(col.title)}</th>" for col, c, hint in zip(columns, classes, hints, strict=True)
    )
    body = "".join(_row(row, classes) for row in lines)
    limit = f' style="max-height:{height}px"' if height else ""
    return f'<div class="scroll"{limit}><table class="plain"><thead><tr>{head}</tr></thead>{body}</table></div>'


def _bar(bar: Bar) -> str:
    positions = ";".join(f"--{name}:{getattr(bar, name):.0%}" for name in ("zero", "low", "value", "high"))
    picture = f'<span class="bar{" marked" if bar.marked else ""}" style="{positions}"><i></i></span>'
    return f'<span class="gap" title="{escape(bar.explanation)}">{picture}<span>{escape(bar.figure)}</span></span>'


def _row(row: Line, classes: list[str]) -> str:
    cells = [_bar(cell) if isinstance(cell, Bar) else escape(cell) for cell in row.cells]
    if row.model:
        style = line(row.model)
        border = {"solid": "solid", "dot": "dotted"}.get(style["dash"], "dashed")
        cells[0] = f'<span class="swatch" style="border-top:3px {border} {style["color"]}"></span>{cells[0]}'
    # A short row's last cell takes up the rest.
    spans = [""] * (len(cells) - 1) + [f' colspan="{len(classes) - len(cells) + 1}"']
    joined = "".join(f"<td{kind}{span}>{cell}</td>" for cell, kind, span in zip(cells, classes, spans, strict=False))
    under = f'<tr class="detail"><td colspan="{len(classes)}">{escape(row.detail)}</td></tr>' if row.detail else ""
    click = f' data-model="{escape(row.model)}" tabindex="0"' if row.plotted is not None else ""
    looks = f"{row.look} plotted" if row.plotted else row.look
    return f'<tbody class="{looks}"{click}><tr class="{"joined" if under else ""}">{joined}</tr>{under}</tbody>'

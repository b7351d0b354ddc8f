"""A run, or a table, as a file."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from tccast.api.run import Run
from tccast.api.wording import score_grid
from tccast.core.errors import InputError
from tccast.store import bundles, workspace

TABLE_FORMATS = (".csv", ".parquet", ".xlsx")
RUN_FORMATS = (*TABLE_FORMATS, ".md", ".tex", ".html", ".zip")
EXCEL_ROWS = 1_048_575
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$", "–": "--"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", **{mark: f"\\{mark}" for mark in "&%$#_{}"}}


def checked_suffix(path: Path, formats: tuple[str, ...]) -> str:
    """Asked before any work is done, so that none is wasted on a file that cannot be written."""
    if path.suffix.lower() not in formats:
        raise InputError(f"'{path.name}' must end in one of: {', '.join(formats)}.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    return path.suffix.lower()


def save(path: Path, content: bytes) -> None:
    with workspace.atomic(path) as draft:
        draft.write_bytes(content)


def run_bytes(run: Run, suffix: str, scores: bool = False) -> bytes:
    """CSV and Parquet hold the forecasts, or with `scores` the table. A workbook holds both."""
    if suffix == ".zip":
        return bundles.pack(run.folder)
    if suffix == ".html":
        from tccast.api.report import report

        return report(run).encode()
    if suffix in (".md", ".tex"):
        return (markdown if suffix == ".md" else latex)(score_grid(run.state().ordered, run.task)).encode()
    table = run.table().assign(notes=lambda rows: rows["notes"].str.join(" "))
    if suffix == ".xlsx":
        about = pd.DataFrame({"about": [run.title, run.description, run.verdict().text, run.spec.about.credit]})
        return workbook({"scores": table, "forecasts": run.backtests(), "about": about})
    return table_bytes(table if scores else run.backtests(), suffix)


def table_bytes(table: pd.DataFrame, suffix: str) -> bytes:
    if suffix == ".parquet":
        return table.to_parquet(index=False)
    if suffix == ".xlsx":
        return workbook({"forecasts": table})
    # A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
    formula = (r"^(?=[=+\-@\t\r])", "'")
    texts = {
        name: values.astype("string").str.replace(*formula, regex=True)
        for name, values in table.select_dtypes(["string", "category"]).items()
    }
    headers = [re.sub(*formula, name) for name in table.columns]
    return table.assign(**texts).to_csv(index=False, header=headers).encode()


def workbook(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    if (rows := max(map(len, sheets.values()))) > EXCEL_ROWS:
        raise InputError(f"{rows:,} rows are more than the {EXCEL_ROWS:,} that Excel takes. Use .parquet or .csv.")
    file, options = io.BytesIO(), {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(file, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        for name, table in sheets.items():
            # Excel has no time zones.
            local = {
                column: values.dt.tz_localize(None) for column, values in table.select_dtypes("datetimetz").items()
            }
            table.assign(**local).to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            writer.sheets[name].set_column(0, len(table.columns), 18)
    return file.getvalue()


def markdown(grid: list[list[str]]) -> str:
    header, *rows = ([re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(cell.split())) for cell in row] for row in grid)
    rule = [":--", *["--:"] * (len(header) - 2), ":--"]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def latex(grid: list[list[str]]) -> str:
    header, *rows = (" & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in grid)
    columns = "l" + "r" * (len(grid[0]) - 2) + "l"
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"

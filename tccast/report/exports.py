"""Results, or a table, as a file."""

import io
import re
from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd

from tccast.core.errors import InputError
from tccast.data.plans import FORMULA_START
from tccast.report.sentences import judge
from tccast.report.wording import describe_run, score_grid
from tccast.results.results import Results
from tccast.results.scorecard import scorecard

Exported = Literal["forecasts", "scores", "scorecard"]
TABLE_FORMATS = (".csv", ".parquet", ".xlsx")
RUN_FORMATS = (*TABLE_FORMATS, ".md", ".tex", ".html", ".zip")
EXCEL_ROWS = 1_048_575
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$", "–": "--"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", **{mark: f"\\{mark}" for mark in "&%$#_{}"}}


def summary(results: Results) -> dict[str, Any]:
    verdict, task = judge(results), results.task
    return {
        "run": results.id,
        "status": results.status,
        "data": results.spec.about.title,
        "origins": task.origin_count,
        **task.model_dump(include={"horizon", "lookback", "season", "protocol", "step"}),
        "fits": task.fit_count,
        "ranked_by": results.metric,
        "verdict": verdict.text,
        "cautions": list(verdict.cautions),
        "recommended": verdict.recommended and verdict.recommended.entry.name,
        "best": verdict.best and verdict.best.entry.name,
        "tied": [row.entry.name for row in verdict.tied],
        "noise_floor_mae": results.noise_floor(),
        "notes": list(results.spec.notes),
        "models": [results.record(row) for row in results.rows],
    }


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """For JSON, which has no NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def results_bytes(results: Results, suffix: str, table: Exported = "forecasts") -> bytes:
    """CSV and Parquet hold one table. A workbook holds all three, unless only the scorecard is asked for."""
    if table == "scorecard":
        return table_bytes(scorecard(results), suffix, "scorecard")
    if suffix in (".md", ".tex"):
        return (markdown if suffix == ".md" else latex)(score_grid(results)).encode()
    scores = results.table().assign(notes=lambda rows: rows["notes"].str.join(" "))
    if suffix != ".xlsx":
        return table_bytes(scores if table == "scores" else results.backtests(), suffix)
    verdict, sheets = judge(results), {"scores": scores, "forecasts": results.backtests()}
    about = [results.spec.title, describe_run(results), verdict.text, *verdict.cautions, results.spec.about.credit]
    sheets["about"] = pd.DataFrame({"about": about})
    if results.ranked:
        sheets["scorecard"] = scorecard(results)
    return workbook(sheets)


def table_bytes(table: pd.DataFrame, suffix: str, sheet: str = "forecasts") -> bytes:
    if suffix == ".parquet":
        return table.to_parquet(index=False)
    if suffix == ".xlsx":
        return workbook({sheet: table})
    texts = table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
    guarded = {name: cells.map({cell: _guarded(cell) for cell in cells.unique()}) for name, cells in texts.items()}
    return table.assign(**guarded).to_csv(index=False, header=list(map(_guarded, table.columns))).encode()


def _guarded(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA_START, cell) else cell


def workbook(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    if (rows := max(map(len, sheets.values()))) > EXCEL_ROWS:
        raise InputError(f"{rows:,} rows are more than the {EXCEL_ROWS:,} that Excel takes. Use .parquet or .csv.")
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        for name, table in sheets.items():
            writer.book.add_worksheet(name).add_write_handler(str, _write_text)
            # Excel has no time zones.
            local = {
                column: values.dt.tz_localize(None) for column, values in table.select_dtypes("datetimetz").items()
            }
            table.assign(**local).to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            writer.sheets[name].set_column(0, len(table.columns), 18)
    return file.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    """In place of xlsxwriter's guess. Some versions take {=1+1} for a formula whatever their options say."""
    return (sheet.write_string if text else sheet.write_blank)(row, column, text, *style)


def markdown(grid: list[list[str]]) -> str:
    header, *rows = ([re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(cell.split())) for cell in row] for row in grid)
    rule = [":--", *["--:"] * (len(header) - 2), ":--"]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def latex(grid: list[list[str]]) -> str:
    header, *rows = (" & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in grid)
    columns = "l" + "r" * (len(grid[0]) - 2) + "l"
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"

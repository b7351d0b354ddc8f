"""A run's downloads."""

from functools import partial

import streamlit as st

from tccast.api.run import run_bytes
from tccast.evaluation.protocols import kept_origins
from tccast.report.exports import EXCEL_ROWS, Exported
from tccast.report.repeating import command_line, python_snippet
from tccast.results.results import Results
from tccast.runs.run_job import RunJob
from tccast.ui import text

# label: (file name, what it holds)
_FILES = {
    "Report": ("report.html", "One page with the verdict, table and charts. It opens offline."),
    "Excel": ("workbook.xlsx", "Scores, backtest forecasts and the scorecard, a sheet each."),
    "Forecasts, CSV": ("forecasts.csv", "The backtest forecasts beside the actual values, with quantiles."),
    "Forecasts, Parquet": ("forecasts.parquet", "The same, with exact types."),
    "Scores, CSV": ("scores.csv", "Every metric for every model."),
    "Scores, Parquet": ("scores.parquet", "The same, with exact types."),
    "Scorecard, CSV": ("scorecard.csv", "How the recommended model did on each series."),
    "Markdown": ("table.md", "The comparison table."),
    "LaTeX": ("table.tex", "The comparison table."),
    "Whole run": ("run.zip", "The run with its data, for another tccast to open from its History page."),
}
_TABLES: dict[str, Exported] = {"scores": "scores", "scorecard": "scorecard"}


def show(run: RunJob, results: Results) -> None:
    rows = len(results.ranked) * len(kept_origins(results.task)) * len(results.task.targets) * results.task.horizon
    with st.container(horizontal=True, gap="xsmall"):
        for label, (name, about) in _FILES.items():
            stem, _, extension = name.partition(".")
            too_long = extension == "xlsx" and rows > EXCEL_ROWS
            st.download_button(
                label,
                partial(
                    run_bytes, run, f".{extension}", _TABLES.get(stem, "forecasts")
                ),  # made only when it is asked for
                f"tccast-{run.id}-{name}",
                help="Too many rows for Excel: take Parquet." if too_long else about,
                disabled=too_long,
                on_click="ignore",
                icon=":material/download:",
            )
    shell, python = st.columns(2, gap="large")
    with shell:
        text.section("Repeat it from a shell")
        st.code(command_line(results.spec.recipe), "bash", wrap_lines=True)
    with python:
        text.section("Or from Python")
        st.code(python_snippet(results.spec.recipe), "python", wrap_lines=True)

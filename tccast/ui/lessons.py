"""Short, live demonstrations of the course module's points."""

from functools import partial

import pandas as pd
import streamlit as st

from tccast.lab.curve_figures import study_plot
from tccast.report.wording import metric_value
from tccast.results.recipe import Recipe
from tccast.teaching.figures import error_bars, window_plot
from tccast.teaching.lessons import LESSONS, Lesson
from tccast.teaching.shuffled_split import ShuffledSplit
from tccast.ui import draft, shell, text
from tccast.ui.job_panel import job_controls, suite_controls

SHOWN_DAYS = 500


def show() -> None:
    text.heading("Lessons", "Each is computed here, on the simulated pharmacy, and reports what it finds.")
    sections = {"Windows": _windows, "Shuffled split": _shuffled}
    shell.tabs(sections | {one.title: partial(_lesson, name, one) for name, one in LESSONS.items()}, "lesson")


def _claim(words: str) -> None:
    text.section(f"The module: {words}")


def _windows() -> None:
    _claim("A network learns from windows: a lookback as its input, and the horizon after it as its target.")
    store = draft.dataset_of(Recipe(source="pharmacy"))
    first, second, third = st.columns(3, gap="large")
    lookback = first.slider("Lookback", 7, 365, 90, help="The days that the model reads.")
    horizon = second.slider("Horizon", 1, 90, 28, help="The days that it must forecast.")
    start = third.slider(
        "First day of the window", 0, SHOWN_DAYS - lookback - horizon, 30, help="Slide the window along."
    )
    series = pd.Series(store.values[0], store.stamps).iloc[:SHOWN_DAYS]
    shell.chart(window_plot(series, start, lookback, horizon, store.about.unit, shell.ink()), "windows")
    count, length = store.steps - lookback - horizon + 1, lookback + horizon
    text.notice(
        f"Four years give {count:,} windows, a tensor of shape ({count}, {lookback}, 1). Neighbours share all "
        f"but one of their {length} days, and only {store.steps // length} fit without overlap."
    )


def _shuffled() -> None:
    _claim("Split by time. A shuffled split makes a model look about 30% better than it is.")
    text.notice("This lesson leaks the future on purpose. It is not a run, and stays out of the history.", "warning")
    lesson = ShuffledSplit()
    job_controls(lesson, standing := lesson.standing(), "shuffled", "Run this lesson")
    if standing.status == "done":
        errors = lesson.errors()
        honest, leaky = errors["chronological"], errors["shuffled"]
        table = pd.DataFrame({"model": ["lightgbm", "tcct_3"], "title": ["Split by time", "Shuffled: leaks"]})
        shell.chart(error_bars(table.assign(mae=[honest, leaky], mae_sd=None)), "shuffled")
        text.notice(
            f"The same trees, on the same test windows: MAE {honest:.2f} when split by time and {leaky:.2f} when "
            f"shuffled, which looks {1 - leaky / honest:.0%} better. Shuffled, they learn from neighbouring windows, "
            "whose horizons hold the very days that are tested."
        )


def _lesson(name: str, lesson: Lesson) -> None:
    _claim(lesson.claim)
    results = suite_controls(lesson.suite(), name, "Run this lesson")
    if (table := results.table()).empty:
        return
    if results.standing.status == "done" and not results.standing.problems:
        text.notice(lesson.conclusion(results))
    if lesson.across:
        titles = dict(zip(table["model"], table["title"], strict=True))
        figure = study_plot(table.rename(columns={"case": lesson.across}), lesson.across, titles, "mae").update_layout(
            height=420
        )
        shell.chart(figure.update_yaxes(title_text="MAE, units a day"), name)
        return
    shell.chart(error_bars(table), name)
    metrics = ("mae", "rmse", "coverage_80", "width_80")
    (run,) = results.cases.values()
    lines = (
        text.Line([row.entry.title, *(metric_value(m, row.metric(m), row.spread(m)) for m in metrics)], row.entry.name)
        for row in run.ranked
    )
    text.table([text.Column("Model", figure=False), *map(text.metric_column, metrics)], lines)

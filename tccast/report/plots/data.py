"""A series before any model has seen it."""

import pandas as pd
import plotly.graph_objects as go

from tccast.core.dataset import Dataset
from tccast.core.task import Task
from tccast.report.plots.style import (
    BLUE,
    GREEN,
    GREY,
    OLIVE,
    ORANGE,
    PINK,
    RED,
    SKY,
    VIOLET,
    block,
    label,
    styled,
    thin,
    tint,
)

MOST_MARKS = 1_000  # in one lane
_LANE_COLOURS = {"gap": RED, "closure": GREY, "holiday": GREEN}
_EVENT_COLOURS = (BLUE, ORANGE, VIOLET, PINK, SKY, OLIVE)
_YEAR_COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, VIOLET, GREY)
MOST_EVENTS, MOST_YEARS = len(_EVENT_COLOURS), len(_YEAR_COLOURS) + 1


def split_plot(dataset: Dataset, series: str, task: Task | None, ink: str, height: int) -> go.Figure:
    """The whole series, with the blocks that it is split into."""
    values, stamps = dataset.values[dataset.series.index(series)], dataset.grid.local_stamps(dataset.steps)
    shown, figure, shapes = thin(values), go.Figure(), []
    figure.add_scatter(x=stamps[shown], y=values[shown], name="", line={"color": ink, "width": 1}, showlegend=False)
    if task:
        edges = [0, task.validation_start, task.first_origin, task.origins[-1] + task.horizon - 1]
        for index, (name, colour) in enumerate({"training": BLUE, "validation": ORANGE, "test": GREEN}.items()):
            shapes.append(block(name, stamps[edges[index]], stamps[edges[index + 1]], colour))
    unit = label(dataset.about.unit or series)
    return styled(figure, height, shapes=shapes, showlegend=True, yaxis_title=unit, hovermode="closest")


def profile_plot(cycle: str, profile: pd.DataFrame, unit: str) -> go.Figure:
    """The mean at each point of a cycle, inside its quartiles."""
    figure, points = go.Figure(), list(profile.index)
    edge = {"mode": "lines", "line": {"width": 0}}
    figure.add_scatter(x=points, y=profile["high"], name="upper quartile", **edge)
    figure.add_scatter(
        x=points, y=profile["low"], name="lower quartile", fill="tonexty", fillcolor=tint(BLUE, 0.2), **edge
    )
    figure.add_scatter(x=points, y=profile["mean"], name="mean", mode="lines", line={"color": BLUE, "width": 2.5})
    return styled(figure, 260, showlegend=False, xaxis_title=cycle, yaxis_title=label(unit))


def marks_plot(series: pd.Series, marks: pd.DataFrame, unit: str, ink: str) -> go.Figure:
    """The series with its outliers ringed, over a lane for each other kind of mark."""
    shown, outliers = series.iloc[thin(series.to_numpy())], marks[marks["kind"] == "outlier"].tail(MOST_MARKS)
    figure = go.Figure(go.Scatter(x=shown.index, y=shown, name="", line={"color": ink, "width": 1}, showlegend=False))
    if not outliers.empty:
        ring = {"color": RED, "symbol": "circle-open", "size": 11, "line": {"width": 2}}
        figure.add_scatter(x=outliers["start"], y=outliers["value"], name="outlier", mode="markers", marker=ring)
    kinds = dict(list(marks.groupby("kind")))
    lanes = [(kind, kinds[kind], colour) for kind, colour in _LANE_COLOURS.items() if kind in kinds]
    events = marks[marks["kind"] == "event"].groupby("name", sort=False)
    lanes += [(name, runs, colour) for (name, runs), colour in zip(events, _EVENT_COLOURS, strict=False)]
    for place, (name, runs, colour) in enumerate(lanes):
        figure.add_trace(_lane(runs, name, -place, colour))
    height = 300 + 16 * len(lanes)
    share = 20 * len(lanes) / height
    return styled(
        figure,
        height,
        hovermode="closest",
        showlegend=True,
        xaxis_anchor="y2" if lanes else "y",
        yaxis={"domain": [share, 1], "title_text": label(unit)},
        yaxis2={"domain": [0, share or 0.01], "visible": False, "fixedrange": True, "range": [0.4 - len(lanes), 0.6]},
    )


def _lane(runs: pd.DataFrame, name: str, height: int, colour: str) -> go.Scatter:
    """A stroke for each run, with ticks at its ends so that a single step shows."""
    title = name if len(runs) <= MOST_MARKS else f"{name} (the latest {MOST_MARKS:,})"
    runs = runs.sort_values("start").tail(MOST_MARKS)
    return go.Scatter(
        x=[stamp for run in runs.itertuples() for stamp in (run.start, run.end, run.end)],
        y=[height, height, None] * len(runs),
        text=[label(own or name) for own in runs["name"].repeat(3)],
        name=label(title),
        yaxis="y2",
        mode="lines+markers",
        line={"color": colour, "width": 9},
        marker={"symbol": "line-ns", "size": 7, "line": {"color": colour, "width": 1.5}},
        hovertemplate="%{text}<br>%{x}<extra></extra>",
    )


def totals_plot(totals: pd.Series) -> go.Figure:
    figure = go.Figure(go.Bar(x=totals.index, y=totals, name="", marker_color=BLUE, yhoverformat=",.2f"))
    return styled(figure, 240, xaxis={"type": "category", "nticks": 12}, yaxis_title="total")


def years_plot(years: pd.DataFrame, unit: str, ink: str) -> go.Figure:
    """A line for each of the latest years. The last is the bold one."""
    figure = go.Figure()
    for year, colour in zip(years.columns[::-1], (ink, *_YEAR_COLOURS), strict=False):
        style = {"color": colour, "width": 3 if colour == ink else 1.5}
        figure.add_scatter(x=years.index, y=years[year], name=str(year), mode="lines+markers", line=style)
    return styled(figure, 300, yaxis_title=f"mean, {label(unit)}")

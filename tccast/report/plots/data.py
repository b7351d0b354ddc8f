"""A series before any model has seen it."""

import pandas as pd
import plotly.graph_objects as go

from tccast.core.dataset import Dataset
from tccast.core.task import Task
from tccast.report.plots.style import BLUE, GREEN, ORANGE, RED, block, label, styled, thin, tint

MOST_GAPS = 500


def split_plot(
    dataset: Dataset, series: str, task: Task | None, ink: str, height: int, gaps: pd.DataFrame | None = None
) -> go.Figure:
    """The whole series, with the blocks that it is split into and a mark under each gap."""
    values, stamps = dataset.values[dataset.series.index(series)], dataset.grid.local_stamps(dataset.steps)
    shown, figure, shapes = thin(values), go.Figure(), []
    figure.add_scatter(x=stamps[shown], y=values[shown], name="", line={"color": ink, "width": 1}, showlegend=False)
    if task:
        edges = [0, task.validation_start, task.first_origin, task.origins[-1] + task.horizon - 1]
        for index, (name, colour) in enumerate({"training": BLUE, "validation": ORANGE, "test": GREEN}.items()):
            shapes.append(block(name, stamps[edges[index]], stamps[edges[index + 1]], colour))
    if gaps is not None and not gaps.empty:
        longest = gaps.nlargest(MOST_GAPS, "steps")
        figure.add_scatter(
            x=stamps[dataset.stamps.get_indexer(longest["start"])],
            y=[pd.Series(values).min()] * len(longest),
            name="gap" if len(gaps) <= MOST_GAPS else f"the {MOST_GAPS} longest gaps",
            mode="markers",
            marker={"color": RED, "symbol": "triangle-up", "size": 8},
            customdata=longest["steps"],
            hovertemplate="%{customdata} steps",
        )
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
    return styled(figure, 220, showlegend=False, xaxis_title=cycle, yaxis_title=label(unit))


def autocorrelation_plot(correlation: pd.Series, unit: str) -> go.Figure:
    figure = go.Figure(go.Bar(x=correlation.index, y=correlation, name="", marker_color=BLUE))
    return styled(figure, 220, xaxis_title=f"Lag in {unit}", yaxis_title="autocorrelation")

"""Forecasts against what happened, and training curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tccast.report.plots.style import FAINT, GREY, label, line, styled, thin, tint


@dataclass(frozen=True)
class Trace:
    """One model's forecast of one series from one origin."""

    style: dict[str, str]
    title: str
    point: np.ndarray
    band: tuple[np.ndarray, ...] | None  # the edges of the 80% band


def forecast_plot(
    actual: pd.Series, origin: int, traces: Sequence[Trace], unit: str, ink: str = "#222222"
) -> go.Figure:
    """`actual` runs through the horizon, which starts at position `origin`. Only the first trace shows its band."""
    figure, ahead = go.Figure(), actual.index[origin:]
    shown = actual.iloc[thin(actual.to_numpy())]
    mode = "lines" if len(ahead) > 1 else "lines+markers"
    if traces and traces[0].band:
        low, high = traces[0].band
        figure.add_scatter(
            x=ahead.append(ahead[::-1]),
            y=np.concatenate([high, low[::-1]]),
            name="80% band",
            fill="toself",
            fillcolor=tint(traces[0].style["color"], 0.18),
            mode="lines" if len(ahead) > 1 else "markers",
            line={"width": 0, "color": traces[0].style["color"]},
            hoverinfo="skip",
            legendrank=2000,
        )
    figure.add_scatter(x=shown.index, y=shown.to_numpy(), name="Actual", mode=mode, line={"color": ink, "width": 1.6})
    for trace in traces:
        style = {**trace.style, "width": 2.4}
        figure.add_scatter(x=ahead, y=trace.point, name=label(trace.title), mode=mode, line=style)
    edge = actual.index[origin - 1]
    divider = {"type": "line", "x0": edge, "x1": edge, "yref": "paper", "y0": 0, "y1": 1}
    shapes = [{**divider, "line": {"color": GREY, "width": 1}}]
    return styled(figure, 380, shapes=shapes, yaxis={"title_text": label(unit), "hoverformat": ",.5~r"})


def loss_plot(name: str, curves: Mapping[str, Sequence[tuple[int, float | None]]], height: int = 300) -> go.Figure:
    """`curves` maps "train" and "validation" to (step, loss) pairs."""
    figure = go.Figure()
    for kind, pairs in curves.items():
        if pairs:
            steps, losses = zip(*pairs, strict=True)
            colour = GREY if kind == "train" else line(name)["color"]
            figure.add_scatter(x=steps, y=losses, name=f"{kind} loss", mode="lines+markers", line={"color": colour})
    return styled(figure, height, showlegend=True, xaxis_title="training step", yaxis_gridcolor=FAINT)

"""Memory and time against input length."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from tccast.report.plots.style import GREY, label, line, styled, tint

MEASURES = {
    "peak_mb": "peak memory, MB",
    "step_ms": "training step, ms",
    "inference_ms": "inference, ms",
    "gflop": "GFLOP, forward pass",
    "parameters": "parameters",
}


def curve_plot(
    points: pd.DataFrame,
    measure: str,
    titles: Mapping[str, str],
    height: int,
    theory: Mapping[str, pd.Series] | None = None,
) -> go.Figure:
    """One line for each model. Bars span the quartiles of the repeats; a cross at the top is out of memory."""
    figure, spread = go.Figure(), measure.replace("_ms", "_spread_ms")
    for model, own in points.groupby("model", sort=False):
        style, failed = line(model), own[own[measure].isna()]
        bars = {"array": own[spread].astype(float) / 2, "thickness": 1} if spread != measure else None
        figure.add_scatter(
            x=own["length"], y=own[measure], name=titles[model], mode="lines+markers", line=style, error_y=bars
        )
        if not failed.empty:
            figure.add_scatter(
                x=failed["length"],
                y=[1.3 * points[measure].fillna(1).max()] * len(failed),
                name=f"{titles[model]}: out of memory",
                mode="markers",
                marker={"color": style["color"], "symbol": "x", "size": 11},
                hoverinfo="name",
            )
    for name, values in (theory or {}).items():
        look = {"color": tint(GREY, 0.55), "width": 7}
        figure.add_scatter(x=values.index, y=values, name=name, mode="lines", line=look, zorder=-1)
    lengths = {"type": "log", "tickvals": sorted(set(points["length"])), "title_text": "input length", "tickangle": 0}
    axis = {"title_text": MEASURES[measure], "rangemode": "tozero", "hoverformat": ",.3~r"}
    return styled(figure, height, xaxis=lengths, yaxis=axis, uirevision=measure)


def study_plot(table: pd.DataFrame, across: str, titles: Mapping[str, str], measure: str = "mse") -> go.Figure:
    """Each model's error against one quantity, with the deviation over seeds where the table has one."""
    figure = go.Figure()
    for model, own in table.groupby("model", sort=False):
        bars = {"array": own[f"{measure}_sd"].astype(float), "thickness": 1} if f"{measure}_sd" in own else None
        name = label(titles[model])
        figure.add_scatter(
            x=own[across], y=own[measure], name=name, mode="lines+markers", line=line(model), error_y=bars
        )
    axis = {"type": "category", "title_text": across}
    return styled(
        figure, 340, xaxis=axis, yaxis={"title_text": measure.upper(), "hoverformat": ".4~r"}, showlegend=True
    )

"""Memory and time against input length."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from tccast.plots.style import line, styled

MEASURES = {
    "peak_mb": "peak memory, MB",
    "step_ms": "training step, ms",
    "inference_ms": "inference, ms",
    "gflop": "GFLOP, forward pass",
    "parameters": "parameters",
}


def curve_plot(points: pd.DataFrame, measure: str, titles: Mapping[str, str], height: int = 300) -> go.Figure:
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
    lengths = {"type": "log", "tickvals": sorted(set(points["length"])), "title_text": "input length", "tickangle": 0}
    values = {"title_text": MEASURES[measure], "rangemode": "tozero", "hoverformat": ",.3~r"}
    return styled(figure, height, xaxis=lengths, yaxis=values, uirevision=measure)

"""Pictures for the lessons."""

import pandas as pd
import plotly.graph_objects as go

from tccast.report.plots.style import BLUE, ORANGE, block, label, line, styled


def window_plot(series: pd.Series, start: int, lookback: int, horizon: int, unit: str, ink: str) -> go.Figure:
    figure = go.Figure(go.Scatter(x=series.index, y=series, line={"color": ink, "width": 1}, name="", showlegend=False))
    first, origin, last = series.index[[start, start + lookback - 1, start + lookback + horizon - 1]]
    shapes = [block("lookback: the input", first, origin, BLUE), block("horizon: the target", origin, last, ORANGE)]
    return styled(figure, 340, shapes=shapes, showlegend=True, yaxis_title=unit)


def error_bars(table: pd.DataFrame) -> go.Figure:
    """A bar for each row of model, title, mae and mae_sd."""
    bars = go.Bar(
        x=table["mae"],
        y=table["title"].map(label),
        orientation="h",
        marker_color=[line(model)["color"] for model in table["model"]],
        error_x={"array": table["mae_sd"].astype(float)},
        name="",
    )
    axes = {"xaxis_title": "MAE, units a day", "yaxis": {"autorange": "reversed", "tickfont_size": 15}}
    return styled(go.Figure(bars), 60 + 42 * len(table), hovermode="closest", **axes)

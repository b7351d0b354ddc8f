"""Where the error is."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from tccast.report.plots.style import BLUE, GREY, label, line, styled, thin

MOST_SERIES = 12
MOST_PARTS = 10


def error_lines(table: pd.DataFrame, titles: Mapping[str, str], across: str, measure: str) -> go.Figure:
    """A line for each column."""
    figure, mode = go.Figure(), "lines" if len(table) > 30 else "lines+markers"
    for model, values in table.items():
        shown = values.iloc[thin(values.to_numpy(), 800)]
        figure.add_scatter(x=shown.index, y=shown.to_numpy(), name=label(titles[model]), mode=mode, line=line(model))
    axis = {"title_text": label(measure), "rangemode": "tozero", "hoverformat": ".4~r"}
    return styled(figure, 300, xaxis_title=across, yaxis=axis, showlegend=True)


def series_errors(table: pd.DataFrame, titles: Mapping[str, str], measure: str) -> go.Figure:
    """The series with the largest errors."""
    figure, worst = go.Figure(), table.head(MOST_SERIES)
    for model, values in worst.items():
        marker = {"color": line(model)["color"], "size": 11, "symbol": _symbol(model)}
        names = [label(name) for name in worst.index]
        figure.add_scatter(x=values, y=names, name=label(titles[model]), mode="markers", marker=marker)
    axes = {"xaxis": {"title_text": measure}, "yaxis": {"autorange": "reversed", "type": "category", "dtick": 1}}
    return styled(figure, 130 + 20 * len(worst), hovermode="y unified", showlegend=True, **axes)


def gap_plot(table: pd.DataFrame, metric: str) -> go.Figure:
    """Each model's gap to the best with its interval. Its label holds its chance of being the best."""
    gaps, chances = table["gap"].astype(float), table["chance_best"]
    names = [
        label(title if pd.isna(p) else f"{title} · {p:.0%}") for title, p in zip(table["title"], chances, strict=True)
    ]
    bars = {"array": table["gap_high"].astype(float) - gaps, "arrayminus": gaps - table["gap_low"].astype(float)}
    marker = {"color": [line(model)["color"] for model in table.index], "size": 11}
    figure = go.Figure(
        go.Scatter(x=gaps, y=names, mode="markers", marker=marker, error_x={**bars, "color": GREY}, name="")
    )
    across = {"title_text": f"more {metric} than the best", "tickformat": "+.0%", "zerolinecolor": GREY}
    down = {"autorange": "reversed", "type": "category", "dtick": 1}
    return styled(figure, 80 + 28 * len(table), hovermode="closest", xaxis=across, yaxis=down)


def frontier_plot(table: pd.DataFrame, cost: str, measure: str) -> go.Figure:
    """Efficient models are large, and joined by a line."""
    figure, costs = go.Figure(), table["cost"].clip(lower=1e-3)
    edge = {"color": GREY, "width": 1, "shape": "vh"}
    efficient = table["efficient"]
    figure.add_scatter(
        x=costs[efficient], y=table["error"][efficient], mode="lines", line=edge, hoverinfo="skip", showlegend=False
    )
    for model, row in table.iterrows():
        marker = {"color": line(model)["color"], "size": 16 if row["efficient"] else 8, "symbol": _symbol(model)}
        figure.add_scatter(
            x=[costs[model]],
            y=[row["error"]],
            name=label(row["title"]),
            mode="markers",
            marker=marker,
        )
    logarithmic = {"type": "log", "minorloglabels": "complete"}
    legend = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"}
    axes = {"xaxis": {"title_text": cost, **logarithmic}, "yaxis": {"title_text": measure, **logarithmic}}
    return styled(figure, 340, legend=legend, hovermode="closest", **axes)


def residual_plots(residuals: pd.Series, model: str, unit: str) -> tuple[go.Figure, go.Figure]:
    """Over time, and as a histogram."""
    shown, colour, title = residuals.iloc[thin(residuals.to_numpy())], line(model)["color"], f"residual, {label(unit)}"
    over_time = go.Figure(
        go.Scatter(x=shown.index, y=shown, mode="markers", marker={"color": colour, "size": 4}, name="")
    )
    spread = go.Figure(go.Histogram(x=residuals, marker_color=colour, name=""))
    zero = {"zeroline": True, "zerolinecolor": GREY, "title_text": title}
    return styled(over_time, 260, yaxis=zero), styled(spread, 260, xaxis=zero, yaxis_title="count")


def shares_plot(shares: Mapping[str, float]) -> go.Figure:
    largest = pd.Series(shares).nlargest(MOST_PARTS)
    bars = go.Bar(x=largest, y=[label(name) for name in largest.index], orientation="h", marker_color=BLUE, name="")
    axes = {
        "xaxis": {"tickformat": ".0%", "title_text": "share"},
        "yaxis": {"autorange": "reversed", "type": "category"},
    }
    return styled(go.Figure(bars), 70 + 26 * len(largest), hovermode="closest", **axes)


def _symbol(model: str) -> str:
    return {"solid": "circle", "dash": "diamond", "dot": "square"}.get(line(model)["dash"], "triangle-up")

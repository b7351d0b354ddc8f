"""What a series is made of, and what it moves with."""

import pandas as pd
import plotly.graph_objects as go

from tccast.report.plots.style import BLUE, FAINT, GREEN, GREY, ORANGE, label, styled, thin, tint

MOST_POINTS = 1_500
PART_HEIGHT = 115


def decomposition_plot(parts: pd.DataFrame, ink: str) -> go.Figure:
    """The columns one under another, on one time axis."""
    figure, axes, count = go.Figure(), {}, len(parts.columns)
    for place, (name, part) in enumerate(parts.items()):
        shown, number = part.iloc[thin(part.to_numpy())], str(place + 1) if place else ""
        style = {"color": {"series": ink, "trend": BLUE, "remainder": GREY}.get(name, GREEN), "width": 1.2}
        figure.add_scatter(x=shown.index, y=shown, name=name, mode="lines", line=style, yaxis=f"y{number}")
        domain = [(count - place - 1) / count, (count - place - 0.12) / count]
        title = {"text": name, "font": {"size": 13}, "standoff": 10}
        axes[f"yaxis{number}"] = {"domain": domain, "title": title, "automargin": True, "nticks": 4}
    layout = {"showlegend": False, "hoversubplots": "axis", "xaxis_anchor": f"y{count}"}
    return styled(figure, 40 + PART_HEIGHT * count, **layout, **axes)


def correlation_plot(table: pd.DataFrame, column: str, unit: str) -> go.Figure:
    """Bars by lag, with the band that noise stays inside."""
    bound = table["bound"].iloc[0]
    place = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": -bound, "y1": bound}
    # Over the bars and outlined, or they would hide the narrow band of a long series.
    band = {**place, "fillcolor": tint(ORANGE, 0.15), "line": {"color": ORANGE, "width": 1}}
    bars = go.Bar(x=table.index, y=table[column], name="", marker={"color": BLUE, "line": {"width": 0}})
    titles = {"xaxis_title": f"Lag in {unit}", "yaxis_title": column.upper()}
    gap = 0.4 if len(table) < 100 else 0  # bars thinner than a pixel fade away
    return styled(go.Figure(bars), 260, shapes=[band], bargap=gap, yaxis_hoverformat=".2f", **titles)


def scatter_plot(pairs: pd.DataFrame, name: str, unit: str) -> go.Figure:
    shown = pairs.sample(min(len(pairs), MOST_POINTS), random_state=0)
    marker = {"color": tint(BLUE, 0.45), "size": 5}
    figure = go.Figure(go.Scatter(x=shown["covariate"], y=shown["target"], name="", mode="markers", marker=marker))
    return styled(figure, 260, hovermode="closest", xaxis_title=label(name), yaxis_title=label(unit))


def groups_plot(groups: pd.DataFrame, name: str, unit: str) -> go.Figure:
    """A box from quartile to quartile for each category, with its median and, dashed, its mean."""
    quartiles = {"q1": groups["low"], "median": groups["median"], "q3": groups["high"], "mean": groups["mean"]}
    boxes = go.Box(x=[label(group) for group in groups.index], name="", marker_color=BLUE, **quartiles)
    axis = {"type": "category", "title_text": label(name)}
    return styled(go.Figure(boxes), 260, hovermode="closest", xaxis=axis, yaxis_title=label(unit))


def map_plot(features: pd.DataFrame, chosen: str, season: int, ink: str) -> go.Figure:
    """The first trace has a point for each row of `features`, in order, so that a click can be traced back."""
    height, title = ("season", f"strength of the season of {season}") if season > 1 else ("zeros", "share of zeros")
    bar = {"title": {"text": "share of zeros", "side": "right"}, "thickness": 10, "tickformat": ".0%"}
    colours = {"color": features["zeros"], "colorscale": [BLUE, ORANGE], "cmin": 0, "cmax": 1, "colorbar": bar}
    points = go.Scatter(
        x=features["trend"],
        y=features[height],
        text=[label(name) for name in features.index],
        mode="markers",
        marker={**colours, "size": 11 if len(features) < 100 else 7, "opacity": 0.75},
        unselected={"marker": {"opacity": 0.75}},
        hovertemplate="%{text}<br>trend %{x:.2f}, " + height + " %{y:.2f}<extra></extra>",
    )
    ring = {"color": ink, "symbol": "circle-open", "size": 18, "line": {"width": 2.5}}
    own = features.loc[[chosen]]
    figure = go.Figure([points, go.Scatter(x=own["trend"], y=own[height], marker=ring, hoverinfo="skip")])
    scale = {"range": [-0.04, 1.04], "zeroline": False, "gridcolor": FAINT}
    axes = {"xaxis": {**scale, "title_text": "strength of the trend"}, "yaxis": {**scale, "title_text": title}}
    return styled(figure, 380, hovermode="closest", showlegend=False, **axes)

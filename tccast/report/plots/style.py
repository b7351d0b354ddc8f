"""One look for every figure, and one line style for each model."""

import html
import zlib
from typing import Any

import numpy as np
import plotly.graph_objects as go

# After Okabe and Ito, and Tol: told apart with any common colour blindness, on white and on near-black.
BLUE, SKY, GREEN, ORANGE, RED = "#1F78C8", "#56B4E9", "#009E73", "#E69F00", "#D55E00"
PINK, MAGENTA, VIOLET, OLIVE, GREY = "#CC79A7", "#EE3377", "#8A63D2", "#999933", "#8C8C8C"
FAINT = "rgba(128,128,128,0.18)"

# There are more models than safe colours, so relatives share a colour and differ in their dashes.
_LINES = {
    "naive": (GREY, "dot"),
    "seasonal_naive": (GREY, "dash"),
    "linear": (SKY, "solid"),
    "croston": (OLIVE, "dot"),
    "theta": (OLIVE, "dashdot"),
    "holt_winters": (OLIVE, "solid"),
    "sarima": (OLIVE, "dash"),
    "lightgbm": (GREEN, "solid"),
    "lightgbm_covariates": (GREEN, "dash"),
    "prophet": (SKY, "dash"),
    "chronos": (VIOLET, "dash"),
    "chronos2": (VIOLET, "solid"),
    "lstm": (PINK, "solid"),
    "patchtst": (PINK, "dot"),
    "temporal_transformer": (ORANGE, "dash"),
    "tft": (PINK, "dash"),
    "auto": (MAGENTA, "solid"),
    "informer": (BLUE, "solid"),
    "informer_plus": (ORANGE, "solid"),
    "tcct_1": (RED, "dot"),
    "tcct_2": (RED, "dash"),
    "tcct_3": (RED, "solid"),
    "tcct_4": (RED, "dashdot"),
    "tcct_5": (RED, "longdash"),
    "tcct_6": (ORANGE, "longdash"),
    "transformer": (BLUE, "dash"),
    "transformer_tcct": (ORANGE, "dashdot"),
    "logtrans": (BLUE, "dot"),
    "logtrans_tcct": (ORANGE, "dot"),
}
_SPARE = [(colour, dash) for colour in (BLUE, SKY, GREEN, PINK, VIOLET, OLIVE) for dash in ("longdash", "longdashdot")]


def line(name: str) -> dict[str, str]:
    """The colour and dash of a model. Labelled copies and users' models get a spare pair, by their name."""
    colour, dash = _LINES.get(name) or _SPARE[zlib.crc32(name.encode()) % len(_SPARE)]
    return {"color": colour, "dash": dash}


def other_lines(name: str) -> list[dict[str, str]]:
    """Styles that stand apart from a model's own."""
    return [{"color": colour, "dash": "solid"} for colour in (ORANGE, BLUE, PINK) if colour != line(name)["color"]]


def tint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def label(text: str) -> str:
    """Plotly reads tags in its labels, and users' text must stay text."""
    return html.escape(text, quote=False)


def block(name: str, start: object, end: object, colour: str) -> dict[str, Any]:
    """A shaded stretch of time, with a legend entry."""
    place = {"type": "rect", "x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    return {**place, "fillcolor": tint(colour, 0.2), "line": {"width": 0}, "name": name, "showlegend": True}


def styled(figure: go.Figure, height: int, **layout: Any) -> go.Figure:
    """Replaces the layout. Colours of text and background are left to the theme."""
    axis = {"automargin": True, "title": {"standoff": 10, "font": {"size": 14}}, "tickfont": {"size": 13}}
    # Assigned whole, since Plotly's `update` methods merge key by key and take several times as long.
    figure.layout = {
        "height": height,
        "margin": {"l": 60, "r": 12, "t": 8, "b": 30},
        "font": {"size": 14},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 13}},
        "hovermode": "x unified",
        "xaxis": axis,
        "yaxis": axis,
    }
    return figure.update_layout(**layout)


def thin(values: np.ndarray, most: int = 3000) -> np.ndarray:
    """Positions to draw: each bucket's lowest and highest value, so that no spike is lost. Wide gaps stay gaps."""
    if len(values) <= most:
        return np.arange(len(values))
    size = -(-2 * len(values) // most)
    buckets = np.pad(values, (0, -len(values) % size), constant_values=np.nan).reshape(-1, size)
    gaps, starts = np.isnan(buckets), size * np.arange(len(buckets))
    lowest, highest = np.where(gaps, np.inf, buckets).argmin(axis=1), np.where(gaps, -np.inf, buckets).argmax(axis=1)
    return np.unique(np.concatenate([starts + lowest, starts + highest]))

"""What kind of quantity a series is, which decides whether it can be negative and whether a closure makes it zero."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.series import means
from tccast.core.task import Kind
from tccast.data.reading.vocabulary import ADDITIVE, Names

RARE = 0.05  # returns and corrections are at most this share of the values that are not zero
STEADY = 0.04  # a reading seldom changes by more than this share from one step to the next, and an amount does

# The first that matches decides: "sales growth" is signed, and "unit price" a reading.
_NAMES: dict[Kind, Names] = {
    "signed": Names(
        r"temp|temperat\w+|\w+temperatuu?r|t ?(?:min|max|avg|mean)|celsius|fahrenheit|deg ?[cf]|dew ?point|anomal\w+"
        "|profit|margin|balance|saldo|solde|gewinn|ebit(?:da)?|pnl|cash ?flow|change|growth|delta|inflation|spread"
    ),
    "reading": Names(
        "price|preis|prix|precio|rate|yield|index|ratio|level|pegel|stock|inventory|close|sensor|reading|pressure"
        "|humidity|speed|voltage|concentration|pm ?(?:10|2 ?5)|co2|no[x2]|so2|o3|ozone|ph"
    ),
    "amount": ADDITIVE,
}
_WEATHER = Names(
    r"weather\w*|wetter|m[eé]t[eé]o|temp|temperat\w+|rain\w*|snow\w*|precip\w*|wind\w*|cloud\w*|hum|humidity|sunshine"
)
_DEGREES = re.compile(r"[°º] ?[CF]\b")


def named_kinds(dataset: Dataset) -> dict[str, Kind]:
    """By series, from the target column's name, or else from the series' own."""
    if shared := _kind(dataset.about.measure):
        return dict.fromkeys(dataset.series, shared)
    return {name: kind for name in dataset.series if (kind := _kind(name))}


def _kind(name: str) -> Kind | None:
    if _DEGREES.search(name):
        return "signed"
    return next((kind for kind, names in _NAMES.items() if names.within(name)), None)


def is_weather(name: str) -> bool:
    return bool(_WEATHER.within(name))


def kinds_of(series: Sequence[str], kinds: Mapping[str, Kind]) -> np.ndarray:
    """[series], empty where the name says nothing."""
    return np.array([kinds.get(name, "") for name in series])


class Floors:
    """Whether forecasts should stop at zero.

    A return is rare and stands alone, while a series that really crosses zero stays there for a while.
    """

    def __init__(self, values: np.ndarray, kinds: np.ndarray) -> None:
        self._unsigned = kinds != "signed"
        self._rows = np.flatnonzero(self._unsigned & (np.fmin.reduce(values, axis=1) < 0))
        negative, positive = values[self._rows] < 0, values[self._rows] > 0
        rare = negative.cumsum(axis=1) <= np.maximum(RARE * positive.cumsum(axis=1), 1)
        stayed = np.logical_or.accumulate(negative & np.pad(negative, ((0, 0), (1, 0)))[:, :-1], axis=1)
        self._only_returns = rare & (~stayed | (kinds[self._rows, None] == "amount"))

    def at(self, origins: np.ndarray) -> np.ndarray:
        """[origins, series], each from the values before the origin."""
        floored = np.tile(self._unsigned, (len(origins), 1))
        floored[:, self._rows] = self._only_returns[:, origins - 1].T
        return floored


def accumulates(past: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """[series]: whether it is an amount, which is zero while nothing happens. A reading goes on unread."""
    lively = means(np.abs(np.diff(past))) > STEADY * means(np.abs(past))
    floored = Floors(past, kinds).at(np.array([past.shape[1]]))[0]
    return (kinds == "amount") | ((kinds == "") & lively & floored)

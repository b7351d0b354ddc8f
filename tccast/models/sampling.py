"""Which windows a model learns from or is checked on, so that its work stays bounded on any panel."""

from collections.abc import Iterator

import numpy as np

from tccast.core.series import slices

CHUNK_CELLS = 1_000_000  # series x steps worked on at once


def evenly(count: int, most: int, seed: int = 0) -> np.ndarray:
    """The positions up to `count`, in order: all of them, or `most`."""
    if count <= most:
        return np.arange(count)
    # One from each equal stretch, at random: a fixed stride could fall in step with the season.
    edges = np.arange(most + 1) * count // most
    return np.random.default_rng(seed).integers(edges[:-1], edges[1:])


def draw(low: np.ndarray, high: np.ndarray, most: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """(rows, origins) with low[row] <= origin < high[row], in order: all of them, or `most` spread evenly."""
    counts = np.maximum(high - low, 0)
    ends = np.cumsum(counts)
    picks = evenly(int(ends[-1]), most, seed)
    rows = np.searchsorted(ends, picks, side="right")
    return rows, low[rows] + picks - (ends - counts)[rows]


def chunks(rows: np.ndarray, cells: int) -> Iterator[np.ndarray]:
    """`rows`, a few at a time, when each needs `cells` numbers."""
    return (rows[part] for part in slices(len(rows), CHUNK_CELLS // cells))


def positions(rows: np.ndarray, chunk: np.ndarray) -> np.ndarray:
    """Where the sorted `rows` hold one chunk of their distinct values."""
    return np.arange(*np.searchsorted(rows, [chunk[0], chunk[-1] + 1]))

"""Lists and counts inside sentences."""

from collections.abc import Callable
from typing import Any, SupportsInt


def listed(names: Any, most: int, written: Callable[[Any], str] = str) -> str:
    """'a, b and c', or past `most` of them, 'a, b and 9 more'."""
    shown = [*map(written, names[:most]), *[f"{len(names) - most:,} more"] * (len(names) > most)]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'s' * (int(count) != 1)}"

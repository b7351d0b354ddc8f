"""Lists and counts inside sentences."""

from collections.abc import Callable
from typing import Any, SupportsInt


def listed(names: Any, most: int, written: Callable[[Any], str] = str) -> str:
    """'a, b and c', or past `most` of them, 'a, b and 9 more'."""
    shown = [written(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: SupportsInt, noun: str) -> str:
    return f"1 {noun}" if int(count) == 1 else f"{int(count):,} {noun}s"


def split_commas(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]

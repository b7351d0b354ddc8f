"""How much is read. Each limit is checked before the memory for it is taken."""

from tccast.data.reading.journal import ReadError

LIMITS = {
    "bytes in a file": 2_000_000_000,
    "unpacked bytes": 2_000_000_000,
    "unpacked bytes in a workbook": 500_000_000,
    "rows": 100_000_000,
    "columns": 100_000,
    "cells": 400_000_000,
    "series": 200_000,
    "steps": 5_000_000,
    "values (series times steps)": 200_000_000,
}


def check_limit(limit: str, count: float, remedy: str = "Save a part of the data and read that.") -> None:
    if count > LIMITS[limit]:
        raise ReadError(f"The data is over the limit of {LIMITS[limit]:,} {limit}, with {int(count):,}. {remedy}")


def check_table(rows: int, columns: int) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("cells", rows * columns)

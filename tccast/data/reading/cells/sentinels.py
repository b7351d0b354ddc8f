"""Numbers that stand for 'missing'."""

import numpy as np
import pandas as pd

from tccast.data.reading.errors import Ambiguous
from tccast.data.reading.journal import Journal, quoted

NINES = [
    sign * float("9" * whole + "." + "9" * decimals)
    for sign in (-1, 1)
    for whole in range(10)
    for decimals in range(5)
    if whole + decimals >= (2 if sign < 0 else 3) and (sign < 0 or whole > 1)
]
# These are ordinary numbers too, so a target is questioned only when one comes three times.
SMALL = (-1, -9)
OTHERS = [*SMALL, -32767, -32768, 32767, 65535]
OTHERS += [-digit * 10**zeros for digit in range(1, 10) for zeros in range(2, 7)]
OTHERS += [-int(digit * length) for digit in "78" for length in range(3, 7)]
CODES = np.array(NINES + OTHERS)
FOUND = "Read {:g} as a code for missing (--sentinels) in"


def without_codes(values: np.ndarray, when: np.ndarray, name: str, journal: Journal, strict: bool) -> np.ndarray:
    """The declared codes become gaps, and so do the suspected ones: if `strict`, only once the user confirms them."""
    options = journal.options
    if options.missing:
        for code in pd.to_numeric([text.replace(",", ".") for text in options.missing], errors="coerce"):
            values = _gapped(values, values == code, f"Read {code:g} as a gap (--missing) in", name, journal)
    values = _gapped(values, np.isinf(values), "Read infinite values as gaps in", name, journal)
    for code in _suspects(values, when, 3 if strict else 1):
        if strict and options.sentinels is None:
            raise Ambiguous(
                f"{quoted(name)} holds {code:g} in {int((values == code).sum()):,} of its rows, apart from its "
                "other values, which looks like a code for missing. Pass --sentinels gap if it is one, or "
                "--sentinels keep if it is a real value.",
                "sentinels",
                ("gap", "keep"),
            )
        if options.sentinels == "keep":
            journal.note(f"Kept {code:g} as a value (--sentinels) in", name)
        else:
            journal.settle(sentinels="gap")
            journal.codes[code] = journal.codes.get(code, False) | (values == code)
            values = _gapped(values, values == code, FOUND.format(code), name, journal)
    return values


def without_shared_codes(values: np.ndarray, name: str, journal: Journal) -> np.ndarray:
    """A code of one column is a code in another too, if it comes on the same rows or stands apart there."""
    for code, rows in journal.codes.items():
        if code in SMALL or not (hits := values == code).any():
            continue
        rest = values[~hits & ~np.isnan(values)]
        if not len(rest) or rows[hits].all() or _stands_apart(code, hits.sum(), rest):
            values = _gapped(values, hits, FOUND.format(code), name, journal)
    return values


def _gapped(values: np.ndarray, hits: np.ndarray, remark: str, name: str, journal: Journal) -> np.ndarray:
    if not hits.any():
        return values
    journal.note(remark, name)
    return np.where(hits, np.nan, values)


def _suspects(values: np.ndarray, when: np.ndarray, repeats: int) -> list[float]:
    """Codes that stand apart from the other values. One that is not all nines must come `repeats` times.

    Each is compared with the first half of the data, or with all up to its appearance if that is later. So where
    one appearance is enough, the rows that are scored cannot change how the earlier ones are read.
    """
    possible = CODES[(np.fmin.reduce(values, None) <= CODES) & (np.fmax.reduce(values, None) >= CODES)]
    found = np.unique(values[np.isin(values, possible)])
    if not len(found):
        return []
    half, when = when.min() + (when.max() - when.min()) / 2, np.broadcast_to(when, values.shape)
    ordinary = ~np.isnan(values) & ~np.isin(values, np.intersect1d(found, NINES))
    suspects = []
    for code in found:
        hits, needed = values == code, 1 if code in NINES else repeats
        if np.count_nonzero(hits) < needed:
            continue
        shown = np.sort(when[hits])[needed - 1]
        early = when <= max(half, shown)
        rest = values[early & ordinary & ~hits]
        if len(rest) < 3:
            rest = values[ordinary & ~hits]
        if len(rest) >= 3 and _stands_apart(code, int((hits & early).sum()), rest):
            suspects.append(float(code))
    return suspects


def _stands_apart(code: float, count: int, rest: np.ndarray) -> bool:
    low, high = rest.min(), rest.max()
    if code in SMALL:  # a return of one item is a real -1 among small counts
        return bool(0 <= low < high and count > (rest <= 1 - code).sum())
    return bool(code < 0 <= low or max(low - code, code - high) > high - low > 0)

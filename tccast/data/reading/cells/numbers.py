"""From cells to numbers, however they are spelled, without the codes that stand for 'missing'."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tccast.core.words import listed
from tccast.data.reading.cells.table import Table, captured, encode, is_text
from tccast.data.reading.journal import Ambiguous, Journal, as_missing, quoted

# These patterns are written for both Python's engine and Arrow's.
MARKER = (
    r"(?i:|n\.?/?[adc]\.?|nan|nat|null|none|nil|missing|no data|not available|<na>|\\n|k\.a\.|x|\[[a-z]\]|\(na\)"
    r"|[-–—.*?/…]+|: ?[a-z]{0,3}|#[a-z/0]+[!?]?|[-+]?inf(?:inity)?)"
)
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿₫₴]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|Rs\.?|Fr\.)"
_FLAG = r"[bcdefinprsuvz]{1,3}|[EPRF]|\([A-Za-z]{1,3}\)|\[[A-Za-z]{1,3}\]|[*†‡]+"
_UNIT = r"%|‰|°[CF]?|[A-Za-zµłč元円]{1,4}[23]?(?:/[a-zA-Z]{1,3}3?)?\.?"
NUMBER = (
    rf"^(?P<before>['(<+\- ]*(?:{_CURRENCY}[(+\- ]*)?)"
    r"(?P<digits>(?:\d+(?:[ ']\d{3})*(?:[.,]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?)"
    rf"(?P<after> ?-?\)? ?(?:{_FLAG}|{_CURRENCY}|{_UNIT})?\)?-?)$"
)
SPELLINGS = {
    "point": r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?(?:[eE][-+]?\d+)?",
    "comma": r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?(?:[eE][-+]?\d+)?",
}
# 2024-Q2, 2024M3 and 15 Jan are not numbers with a unit.
PERIOD = r"(?i)-[a-z]|[km]\d| ?(q|[hstw]\d|[ap]m|jan|feb|mar|apr|ma[yi]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])"
BARE = r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?"
STORED = r"\d\.\d{17}e[-+]\d+"  # a workbook's true number in a column of text
SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "Mio": 1e6, "mn": 1e6, "B": 1e9, "bn": 1e9, "Mrd": 1e9, "T": 1e12}
SIGNS = {0x2212: "-", 0x2013: "-", 0x2019: "'"}
LEDGERS = ({"DR": -1, "CR": 1}, {"Dr": -1, "Cr": 1}, {"S": -1, "H": 1})  # debit and credit
ACCOUNTING_ZERO = rf"{_CURRENCY} *-|- *{_CURRENCY}"
JUDGED_CELLS = 2000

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
FOUND = "Read {:g} as a code for missing (`sentinels`) in"


def is_marker(text: str) -> bool:
    return bool(re.fullmatch(MARKER, text))


def is_number(text: str) -> bool:
    parts = re.match(NUMBER, text if text.isascii() else _plain(pd.Series([text]))[0])
    if not parts or re.match(PERIOD, parts["after"]):
        return False
    digits = re.sub("[ ']", "", parts["digits"])
    return any(re.fullmatch(spelling, digits) for spelling in SPELLINGS.values())


def bare_numbers(texts: Iterable[str]) -> np.ndarray:
    """Times and codes have no unit and no thousands, so any mark is a decimal mark. NaN for any other text."""
    cells = pd.Series(texts, dtype=str)
    return cells.where(cells.str.fullmatch(BARE)).str.replace(",", ".").astype(float).to_numpy()


@dataclass(frozen=True)
class Parsed:
    values: np.ndarray
    remarks: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()  # the cells that are neither numbers nor markers
    first_unread: int = 0
    is_numeric: bool = True
    mark: str | None = None  # the decimal mark, if it mattered
    doubt: str | None = None  # a cell that the other decimal mark could read as well


class Numbers:
    """Reads the columns of one table, which lend each other evidence of the decimal mark."""

    def __init__(self, table: Table, journal: Journal) -> None:
        self.table, self.journal, self.options = table, journal, journal.options
        self._parsed: dict[str, Parsed] = {}
        self._marks: set[str] = set()

    def parsed(self, name: str) -> Parsed:
        if name not in self._parsed:
            self._parsed[name] = self.parse(self.table.columns[name])
        return self._parsed[name]

    def forget(self, name: str) -> None:
        del self._parsed[name]

    def is_numeric(self, name: str) -> bool:
        return self.parsed(name).is_numeric

    def is_empty(self, name: str) -> bool:
        parsed = self.parsed(name)
        return parsed.is_numeric and not parsed.unread and bool(np.isnan(parsed.values).all())

    def values(self, name: str, strict: bool) -> np.ndarray:
        """A column that is used. If `strict`, doubt stops the reading; otherwise it gives a gap and a note."""
        parsed = self.parsed(name)
        if parsed.doubt:
            raise Ambiguous(
                f"{quoted(parsed.doubt)} in column {quoted(name)} may hold a decimal mark or a thousands separator. "
                "Say which mark the file uses, with `decimal='point'` or `decimal='comma'`.",
                "decimal",
                SPELLINGS,
            )
        if parsed.unread and (strict or not parsed.is_numeric):
            cell = quoted(parsed.unread[0])
            raise Ambiguous(
                f"Row {self.table.rows[parsed.first_unread]} of column {quoted(name)} holds {cell}, which is not a "
                f"number. Correct it, or make it a gap with {as_missing(parsed.unread[0])}.",
                "missing",
                parsed.unread[:5],
            )
        unread = (
            [f"Read cells that are not numbers ({listed(parsed.unread, 3, quoted)}) as gaps in"]
            if parsed.unread
            else []
        )
        for remark in (*parsed.remarks, *unread):
            self.journal.note(remark, name)
        if parsed.mark:
            self._marks.add(parsed.mark)
            self.journal.settle(decimal=parsed.mark if len(self._marks) == 1 else self.options.decimal)
        return parsed.values

    def parse(self, cells: pa.ChunkedArray) -> Parsed:
        if not is_text(cells):
            if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
                return Parsed(cells.cast(pa.float64(), safe=False).to_numpy())
            cells = cells.cast(pa.string())
        values = _cast(cells)
        if values is None:
            # A long column with decimal commas is cast too, once its start has shown that they are decimal marks.
            head = self._spelled(cells[:JUDGED_CELLS])
            if len(cells) > JUDGED_CELLS and head.mark == "comma" and not head.doubt and not _has_point(cells):
                values = _cast(pc.replace_substring(cells, ",", "."))
            if values is not None:
                return replace(head, values=values)
            return self._spelled(cells) if len(cells) > JUDGED_CELLS else head
        if not _has_point(cells):
            return Parsed(values)
        if self.options.decimal == "comma" or (self.options.decimal is None and _may_be_grouped(cells)):
            return self._spelled(cells)
        return Parsed(values, mark="point")

    def _spelled(self, cells: pa.ChunkedArray) -> Parsed:
        """The slow path, over the distinct cells."""
        codes, labels = encode(cells)
        texts = pd.Series(labels)
        missing = (texts.str.fullmatch(MARKER) | texts.isin(self.options.missing)).to_numpy()
        parts = _parts(texts.where(~missing, "").mask(texts.str.fullmatch(ACCOUNTING_ZERO), "0"))
        digits = parts["digits"]
        fits = {mark: _fits(digits, mark) for mark in SPELLINGS}
        mark, doubt = self._mark(digits, fits)
        plain = digits.str.replace(",", "") if mark != "comma" else _with_point(digits)
        values = pa.array(plain.where(fits[mark or "point"])).cast(pa.float64()).to_numpy(zero_copy_only=False)
        factors, remarks = _affixes(parts["before"] + "#" + parts["after"])
        values = np.where(values == 0, 0.0, values * factors)
        # A bound says little about the value, except that '<1' stands for a share that would be rounded to zero.
        bounded = parts["before"].str.contains("<").to_numpy() & ~np.isnan(values)
        values[bounded] = np.where(values[bounded] == 1, 0.5, np.nan)
        if (values[bounded] == 0.5).any():
            remarks.append("Read '<1' as 0.5 in")
        unread = np.isnan(values) & ~missing
        counts = np.bincount(codes, minlength=len(labels))
        if markers := [text for text in texts[missing] if text]:
            remarks.append(f"Read {listed(markers, 3, quoted)} as a gap in")
        if mark == "comma" or digits.str.contains(",", regex=False).any():
            example = "1.234,5" if mark == "comma" else "1,234.5"
            remarks.append(f"Read numbers with a decimal {mark}, as in {example} (`decimal`), in")
        # A few stray numbers do not make a column of words numeric, nor does one word spoil a column of numbers.
        readable, worded = ~np.isnan(values), unread & ~bounded
        is_numeric = counts[worded].sum() <= counts[readable].sum() or readable.sum() > 5 * worded.sum()
        first = int(unread[codes].argmax())
        return Parsed(values[codes], tuple(remarks), tuple(texts[unread][:100]), first, bool(is_numeric), mark, doubt)

    def _mark(self, digits: pd.Series, fits: dict[str, pd.Series]) -> tuple[str | None, str | None]:
        """The decimal mark, and a cell that leaves it in doubt."""
        marked = digits[digits.str.contains("[.,]") & ~digits.str.fullmatch(STORED)]
        if marked.empty:
            return None, None
        # One slip such as 1,23 must not turn all the thousands into fractions.
        telling = digits[fits["comma"] & ~fits["point"]]
        if not self.options.decimal and 0 < 30 * len(telling) < len(marked) and "." not in "".join(marked[:200]):
            return "point", telling.iloc[0]
        if mark := self.options.decimal or _evident(fits) or self._evident_elsewhere:
            return mark, None
        delimiter, bare = self.journal.guesses.get("delimiter"), digits[digits.str.fullmatch(r"\d+")]
        # Semicolons and dates with dots come with decimal commas, and 987 beside 1.234 suggests thousands.
        times = [name for name in self.journal.guesses.get("time", ()) if name in self.table.columns]
        dotted = any(re.match(r"\d\d?\.\d\d?\.", text) for name in times for text in self.table.sample(name, 1))
        if "," in marked.iloc[0]:
            doubtful = delimiter != "," or dotted
        else:
            doubtful = delimiter == ";" or (dotted and delimiter != ",") or (bare.str.len() == 3).any()
        return "point", marked.iloc[0] if doubtful else None

    @cached_property
    def _evident_elsewhere(self) -> str | None:
        times = self.journal.guesses.get("time", ())
        columns = [cells for name, cells in self.table.columns.items() if is_text(cells) and name not in times][:50]
        texts = pd.Series([text for cells in columns for text in cells[:200].drop_null().to_pylist()], dtype=str)
        digits = _parts(texts.str.strip())["digits"]
        return _evident({mark: _fits(digits, mark) for mark in SPELLINGS})


def _cast(cells: pa.ChunkedArray) -> np.ndarray | None:
    """The values, if every cell is a plain number."""
    try:
        cells[:20].cast(pa.float64())  # a failure is slow, so find most of them early
        return cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _has_point(cells: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring(cells, ".")).as_py())


def _plain(texts: pd.Series) -> pd.Series:
    odd = texts.str.contains("[^ -~]")
    return texts.mask(odd, texts[odd].str.normalize("NFKC").str.translate(SIGNS)) if odd.any() else texts


def _parts(texts: pd.Series) -> pd.DataFrame:
    """What stands before the digits, the digits and what follows; all empty where a cell is no number."""
    parts = captured(_plain(texts), NUMBER)
    return parts.assign(digits=parts["digits"].str.replace(" ", "").str.replace("'", ""))


def _fits(digits: pd.Series, mark: str) -> pd.Series:
    return digits.str.fullmatch(f"(?:{SPELLINGS[mark]}|{STORED})") & (digits != "")


def _evident(fits: dict[str, pd.Series]) -> str | None:
    point, comma = fits["point"].sum(), fits["comma"].sum()
    if (fits["point"] == fits["comma"]).all():
        return None
    return "point" if point >= comma else "comma"


def _with_point(digits: pd.Series) -> pd.Series:
    return digits.where(digits.str.fullmatch(STORED), digits.str.replace(".", "", regex=False).str.replace(",", "."))


def _may_be_grouped(cells: pa.ChunkedArray) -> bool:
    """Whether every point could be a thousands separator. The first few cells usually rule it out."""
    pattern = r"^[-+]?([1-9]\d{0,2}\.\d{3}|\d+)$|^(?i:nan)$"
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in (cells[:20], cells))


def _affixes(frames: pd.Series) -> tuple[np.ndarray, list[str]]:
    """The factor that the signs around each number give it. A second or a stray unit makes a cell unreadable."""
    codes, distinct = pd.factorize(frames)
    factors, units, remarks = np.ones(len(distinct)), [], []
    suffixes = {frame.split("#")[1].strip() for frame in distinct}
    ledger = next((signs for signs in LEDGERS if set(signs) <= suffixes), {})
    is_scaled = any(frame.endswith(("#k", "#K")) for frame in distinct)
    for code, frame in enumerate(distinct):
        before, after = frame.split("#")
        suffix = after.strip() if re.fullmatch(_FLAG, after.strip()) else after.strip(" -)")
        scale = SCALES.get(suffix.upper() if is_scaled and after in ("m", "b") else suffix.rstrip("."))
        if "-" in frame or "(" in before:
            factors[code] = -1
        if "(" in before:
            remarks.append("Read numbers in brackets as negative in")
        if suffix in ledger:
            factors[code], suffix = ledger[suffix], ""
            remarks.append("Read debits as negative in")
        elif scale and after not in (" K", " T"):  # kelvin, tonnes
            factors[code], suffix = factors[code] * scale, ""
            remarks.append("Multiplied out thousands, millions and billions (K, M, B) in")
        elif re.fullmatch(_FLAG, suffix):
            suffix = ""
            remarks.append("Dropped the flags after values in")
        units.append(before.strip("'(<+- ") + suffix)
    uses = pd.Series(np.bincount(codes)).groupby(units).sum()
    if len(named := uses.drop("", errors="ignore")):
        usual = named.idxmax()
        is_stray = usual.isalpha() and 2 * uses[usual] < uses.get("", 0)
        # Beside 12% or 12 CR, a bare 12 is on another scale or of the other sign.
        fitting = ("",) if is_stray else (usual,) if usual in ("%", "CR", "DR") else (usual, "")
        factors[[unit not in fitting for unit in units]] = np.nan
        if not is_stray:
            remarks.append(f"Dropped the unit {quoted(usual)} and kept the numbers as written in")
    return factors[codes], list(dict.fromkeys(remarks))


def without_codes(values: np.ndarray, when: np.ndarray, name: str, journal: Journal, strict: bool) -> np.ndarray:
    """The declared codes become gaps, and so do the suspected ones: if `strict`, only once the user confirms them."""
    options = journal.options
    for code in bare_numbers([text.strip().rstrip(".") for text in options.missing]) if options.missing else ():
        values = _gapped(values, values == code, f"Read {code:g} as a gap (`missing`) in", name, journal)
    values = _gapped(values, np.isinf(values), "Read infinite values as gaps in", name, journal)
    for code in _suspects(values, when, 3 if strict else 1):
        if strict and options.sentinels is None:
            raise Ambiguous(
                f"{quoted(name)} holds {code:g} in {int((values == code).sum()):,} of its rows, apart from its "
                "other values, which looks like a code for missing. Go on with `sentinels='gap'` if it is one, or with "
                "`sentinels='keep'` if it is a real value.",
                "sentinels",
                ("gap", "keep"),
            )
        if options.sentinels == "keep":
            journal.note(f"Kept {code:g} as a value (`sentinels`) in", name)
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

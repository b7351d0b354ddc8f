"""The record of one reading: what was asked, guessed and done, and why it failed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tccast.core.errors import InputError
from tccast.core.remedies import mention
from tccast.core.words import listed
from tccast.data.options import ReadOptions


@dataclass
class Journal:
    options: ReadOptions
    guesses: dict[str, Any] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    codes: dict[float, np.ndarray] = field(default_factory=dict)  # for missing, with the rows that held each
    _notes: dict[str, dict[str, None]] = field(default_factory=dict)

    def settle(self, **guesses: Any) -> None:
        self.guesses |= guesses

    def note(self, sentence: str, *subjects: str) -> None:
        """Notes with the same sentence merge and list their subjects, so that a wide table gives few of them."""
        self._notes.setdefault(sentence, {}).update(dict.fromkeys(subjects))

    def note_rows(self, sentence: str, rows: np.ndarray) -> None:
        if len(rows):
            self.note(f"{sentence}: {'rows' if len(rows) > 1 else 'row'} {listed(rows, 4)}.")

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(
            f"{text}: {listed([*names], 6, quoted)}." if names else text for text, names in self._notes.items()
        )

    @property
    def settled(self) -> ReadOptions:
        return self.options.model_copy(update=self.guesses)


def quoted(text: object) -> str:
    shown = "".join(char if char.isprintable() else " " for char in str(text)[:81])
    return f"'{shown}'" if len(shown) <= 80 else f"'{shown[:77]}...'"


class ReadError(InputError):
    """A file cannot be read. What was found before the failure is attached."""

    columns: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    preview: pd.DataFrame | None = None


class Ambiguous(ReadError):
    """The file can be read in several ways. Setting the field `option` of ReadOptions to a choice settles it."""

    def __init__(self, message: str, option: str = "", choices: Iterable[object] = ()) -> None:
        super().__init__(message, *filter(None, [option]))
        self.option, self.choices = option, tuple(choices)


def as_missing(cell: str) -> str:
    """The option that makes this cell a gap. A cell too long to show whole is not suggested in part."""
    return mention("missing", str(cell) if quoted(cell) == f"'{cell}'" else None)


def no_time(message: str) -> Ambiguous:
    """A time column that cannot be used leaves one way out."""
    return Ambiguous(f"{message}, or number the rows with `layout='untimed'`.", "layout", ("untimed",))

"""The record of one reading: what was asked, what was guessed and what was done."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tccast.core import words
from tccast.data.options import ReadOptions


@dataclass
class Journal:
    options: ReadOptions
    guesses: dict[str, Any] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    codes: dict[float, np.ndarray] = field(default_factory=dict)  # for missing, with the rows that held each
    _notes: dict[str, list[str]] = field(default_factory=dict)

    def settle(self, **guesses: Any) -> None:
        self.guesses |= guesses

    def note(self, sentence: str, *subjects: str) -> None:
        """Notes with the same sentence merge and list their subjects, so that a wide table gives few of them."""
        self._notes.setdefault(sentence, []).extend(subjects)

    def note_rows(self, sentence: str, rows: np.ndarray) -> None:
        if len(rows):
            self.note(f"{sentence}: {'rows' if len(rows) > 1 else 'row'} {words.listed(rows, 4)}.")

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"{text}: {listed(subjects)}." if subjects else text for text, subjects in self._notes.items())

    @property
    def settled(self) -> ReadOptions:
        return self.options.model_copy(update=self.guesses)


def quoted(text: object) -> str:
    shown = "".join(char if char.isprintable() else " " for char in str(text)[:81])
    return f"'{shown}'" if len(shown) <= 80 else f"'{shown[:77]}...'"


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quoted, and each only once."""
    return words.listed(list(dict.fromkeys(names)), most, quoted)

"""Failures that carry what the data page needs to offer a remedy."""

from collections.abc import Iterable

import pandas as pd

from tccast.core.errors import InputError


class ReadError(InputError):
    """A file cannot be read. What was found before the failure is attached."""

    columns: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    preview: pd.DataFrame | None = None


class Ambiguous(ReadError):
    """The file can be read in several ways. Setting the field `option` of ReadOptions to a choice settles it."""

    def __init__(self, message: str, option: str = "", choices: Iterable[object] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, tuple(choices)

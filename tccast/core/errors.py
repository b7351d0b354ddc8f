"""The two failures that are not bugs."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError

from tccast.core.remedies import Interface, worded


class InputError(ValueError):
    """The user's data or options cannot be used. The message names the cause and the remedy."""

    def __init__(self, message: str, *options: str) -> None:
        super().__init__(message)
        self.options = options  # those that can mend it, the likeliest first

    def worded(self, interface: Interface) -> str:
        return worded(self.args[0], interface)


class Unsuitable(Exception):
    """A model cannot take this task. Its row is skipped, with the message as the reason."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among the choices."""
    names = list(choices)
    hint = "".join(f" Did you mean '{match}'?" for match in get_close_matches(name, names, n=1))
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return InputError(f"Unknown {kind} '{name}'.{hint} Choose from: {listed}.")


def invalid(error: ValidationError, prefix: str = "") -> InputError:
    """The first complaint of a failed validation, as one sentence."""
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ").rstrip(".")
    if not first["loc"]:
        return InputError(f"{prefix.rstrip('.')}: {message}." if prefix else f"{message}.")
    return InputError(f"{prefix}{first['loc'][0]} cannot be {first['input']!r}: {message[0].lower()}{message[1:]}.")

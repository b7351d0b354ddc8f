"""The two failures that are not bugs."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from tccast.core.remedies import Interface, mention, mentioned, worded


class InputError(ValueError):
    """The user's data or options cannot be used. The message names the cause and the remedy.

    It is in the Python wording, which `remedies` describes, so it may be put inside another message or stored.
    """

    def __init__(self, message: str, *options: str) -> None:
        super().__init__(message)
        # Those that can mend it, the likeliest first. A model's setting is MODEL.FIELD.
        self.options = tuple(dict.fromkeys([*options, *mentioned(message)]))

    def __reduce__(self) -> tuple[Any, ...]:
        """Without `__init__`, whose arguments differ among the subclasses."""
        return ValueError.__new__, (type(self), *self.args), vars(self)

    def worded(self, interface: Interface) -> str:
        return worded(self.args[0], interface)


class Unsuitable(Exception):
    """A model cannot take this task. Its row is skipped, with the message as the reason."""


def unknown(kind: str, name: str, choices: Iterable[str], option: str = "") -> InputError:
    """The error for a name that is not among the choices. `option` is where it was given."""
    names = list(choices)
    hint = "".join(f" Did you mean '{match}'?" for match in get_close_matches(name, names, n=1))
    place = f" in {mention(option)}" if option else ""
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return InputError(f"Unknown {kind} '{name}'{place}.{hint} Choose from: {listed}.")


def invalid(error: ValidationError, model: str = "", title: str = "") -> InputError:
    """The first complaint of a failed validation, as one sentence. For a model's settings, give its name and title."""
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ").rstrip(".")
    if not first["loc"]:
        # A rule over several settings names them as `field`, since it does not know what its model is called.
        message = re.sub(r"`(\w+)`", lambda field: mention(f"{model}.{field[1]}"), message) if model else message
        return InputError(f"{title}: {message}." if title else f"{message}.")
    option = f"{model}.{first['loc'][0]}" if model else str(first["loc"][0])
    reason = re.sub(r"^(Input|String) should", "it should", message)
    if option == "device":  # in place of a regular expression
        reason = "it should be auto, cpu, mps, cuda or cuda:N"
    return InputError(f"{mention(option)} cannot be {first['input']!r}: {reason[0].lower()}{reason[1:]}.", option)

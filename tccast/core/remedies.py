"""Options inside messages, which each interface names in its own terms."""

from typing import Literal

Interface = Literal["shell", "python", "screen"]

# Where an option's name would not do as the label of its control.
_LABELS = {
    "absent": "A step without a row",
    "csp": "CSPAttention",
    "dilated": "Dilated causal convolution",
    "duplicates": "Rows on the same step",
    "id": "Series key",
    "known": "Known in advance",
    "missing": "Marks for missing",
    "past": "Past only",
    "score": "Series to score",
    "sentinels": "Codes such as -999",
    "step": "Steps between origins",
    "time_limit": "Time limit in seconds",
}


def label(option: str) -> str:
    return _LABELS.get(option) or option.replace("_", " ").capitalize()


def worded(text: str, interface: Interface) -> str:
    """A message or a note, with its options as flags, as keywords or as the labels of their controls."""
    return text

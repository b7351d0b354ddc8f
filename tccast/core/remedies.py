"""Options inside messages, which each interface names in its own terms.

A message is written, stored and wrapped in its Python wording, with each option between backticks. So it reads well
as it is, and an interface rewords it only when it shows it.

    Python              shell               screen
    `header_row`        --header-row        “Header row”
    `absent='zero'`     --absent zero       “A step without a row” set to 'zero'
    `lstm.width`        lstm.width          “Width”
    `lstm.width=8`      --set lstm.width=8  “Width” set to 8
"""

import re
import shlex
from ast import literal_eval
from typing import Literal, NamedTuple

from tccast.core.options import CurveOptions, RunOptions, StudyOptions, TaskOptions

Interface = Literal["shell", "python", "screen"]


class Remedy(NamedTuple):
    """A way out that is another action in each interface. A message holds its Python wording."""

    python: str
    shell: str
    screen: str


FILL_PLAN = Remedy(
    "Pass a table with the time, the series and each known covariate as `future`.",
    "Write a table to fill in with --template, then pass it as --future.",
    "Fill in the plan's table, or upload one with the same columns.",
)
GO_ON = Remedy("go on with `force=True`", "go on with --force", "confirm that they are meant")
REPLACE = Remedy("replace it with `force=True`", "replace it with --force", "remove that file first")
LIST_RUNS = Remedy(
    "`tccast.Run.all()` lists those there are.",
    "`tccast runs` lists those there are.",
    "History lists those there are.",
)
EXPORT_RUN = Remedy(
    "Make one with `run.export('run.zip')`.",
    "Make one with `tccast export RUN --out run.zip`.",
    "Download the run's zip again from its results.",
)
_REMEDIES = (FILL_PLAN, GO_ON, REPLACE, LIST_RUNS, EXPORT_RUN)

# Where an option's name would not do as the label of its control.
_LABELS = {
    "absent": "A step without a row",
    "clip": "Gradient clipping",
    "cluster": "Dask scheduler",
    "csp": "CSPAttention",
    "decimal": "Decimal mark",
    "dilated": "Dilated causal convolution",
    "duplicates": "Rows on the same step",
    "fits": "Fits of each model",
    "floor": "Stop at zero",
    "id": "Series key",
    "ignore": "Columns to leave out",
    "known": "Known in advance",
    "missing": "Marks for missing",
    "most_minutes": "Most minutes to take",
    "past": "Past only",
    "refit": "Refit at every origin",
    "refit_every": "Steps between refits",
    "repeats": "Seeds for each model",
    "resample": "Resampling",
    "score": "Series to score",
    "sentinels": "Codes such as -999",
    "series": "Series to keep",
    "static": "Constant in a series",
    "step": "Steps between origins",
    "target": "Column to forecast",
    "time": "Time column",
    "time_limit": "Time limit in seconds",
    "timezone": "Time zone",
}
# Other words between backticks, as in a library's error, are left alone.
_OPTIONS = {
    *_LABELS,
    *("country", "date_format", "day_first", "delimiter", "encoding", "frequency", "header_row", "layout", "sheet"),
    *(name for kind in (TaskOptions, RunOptions, StudyOptions, CurveOptions) for name in kind.model_fields),
}

_VALUE = r"""True|False|\d+|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_MENTION = re.compile(
    rf"""
    (?<!\w)'.*?'(?!\w)  # the user's own text, which stays as it is
    | [ ]\(`model='(?P<model>[\w@-]+)'`\)  # follows a model's title
    | `(?P<option>(?:[\w@-]+\.)?\w+)(?:=(?P<value>{_VALUE}))?`
    | (?:(?<=\()|(?<=columns[ ]that[ ]))--(?P<flag>[a-z][a-z-]*)(?:[ ](?P<word>zero|count))?  # in older runs' notes
    """,
    re.VERBOSE,
)


def label(option: str) -> str:
    name = option.rpartition(".")[2]
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def mention(option: str, value: object = None) -> str:
    """For a message whose option or value is not known in advance."""
    return f"`{option}`" if value is None else f"`{option}={value!r}`"


def mentioned(text: str) -> tuple[str, ...]:
    """The options that a message names, in its order."""
    return tuple(dict.fromkeys(filter(None, map(_option, _MENTION.finditer(text)))))


def worded(text: str, interface: Interface) -> str:
    """A message or a note, with its options as flags, as keywords or as the labels of their controls."""
    text = _MENTION.sub(lambda match: _reworded(match, interface), text)
    for remedy in _REMEDIES:
        text = text.replace(remedy.python, getattr(remedy, interface))
    return text


def _option(match: re.Match[str]) -> str | None:
    name = match["option"] or (match["flag"] or "").replace("-", "_")
    return name if name in _OPTIONS or "." in name else None


def _reworded(match: re.Match[str], interface: Interface) -> str:
    if match["model"]:
        return {"python": match[0], "shell": f" ({match['model']})", "screen": ""}[interface]
    if (option := _option(match)) is None:
        return match[0]
    try:
        value = literal_eval(match["value"]) if match["value"] else match["word"]
    except (SyntaxError, ValueError):  # only looks like a mention
        return match[0]
    return {"python": mention, "shell": _flag, "screen": _control}[interface](option, value)


def _flag(option: str, value: object = None) -> str:
    if "." in option:
        return option if value is None else f"--set {option}={shlex.quote(str(value))}"
    name = option.replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    # After a space, a value that starts with a dash would pass for the next flag.
    return f"--{name}{'=' if str(value).startswith('-') else ' '}{shlex.quote(str(value))}"


def _control(option: str, value: object = None) -> str:
    control = f"“{label(option)}”"
    if isinstance(value, bool):
        return f"{control} set to {'yes' if value else 'no'}"
    return control if value is None else f"{control} set to {value!r}"

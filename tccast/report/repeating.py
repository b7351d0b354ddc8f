"""The command line and the Python that repeat a run."""

import shlex
from typing import Any

from tccast.runs.store.folder import RunSpec


def _arguments(spec: RunSpec) -> tuple[list[str], dict[str, dict[str, Any]], dict[str, Any]]:
    """Models, their changed settings, and the other options. Defaults that came from the data are written out."""
    fixed = {"horizon", "lookback", "season", "metric"}
    options = {
        **spec.about.reading,
        **spec.task_options.model_dump(mode="json", exclude_defaults=True),
        **spec.task.model_dump(include=fixed, exclude_none=True),
        **spec.options.model_dump(mode="json", exclude_defaults=True),
    }
    settings = {entry.name: entry.changes for entry in spec.entries if entry.changes}
    return [entry.name for entry in spec.entries], settings, options


def command_line(spec: RunSpec) -> str:
    """For a POSIX shell."""
    models, settings, options = _arguments(spec)
    source = spec.about.source or "DATA.csv"
    words = ["tccast", "compare", f"./{source}" if source.startswith("-") else source, f"--models={','.join(models)}"]
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [f"--{flag}={one}" for one in (value if isinstance(value, list) else [value])]
    for model, changes in settings.items():
        words += [f"--set={model}.{key}={'' if value is None else value}" for key, value in changes.items()]
    return shlex.join(words)


def python_snippet(spec: RunSpec) -> str:
    models, settings, options = _arguments(spec)
    keywords = {"models": models, **({"settings": settings} if settings else {}), **options}
    lines = [repr(spec.about.source) if spec.about.source else "data", *(f"{k}={v!r}" for k, v in keywords.items())]
    listed = "".join(f"    {line},\n" for line in lines)
    return f"import tccast\n\nrun = tccast.compare(\n{listed})\nprint(run.table())\n"

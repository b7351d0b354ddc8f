"""The command line and the Python that a recipe stands for."""

import shlex
from typing import Any

from tccast.results.recipe import Recipe


def _options(recipe: Recipe) -> dict[str, Any]:
    parts = (recipe.reading, recipe.task, recipe.options)
    return {
        name: value for part in parts for name, value in part.model_dump(mode="json", exclude_defaults=True).items()
    }


def command_line(recipe: Recipe) -> str:
    """For a POSIX shell."""
    source, models = recipe.source or "DATA.csv", recipe.models or ()
    words = ["tccast", "compare", f"./{source}" if source.startswith("-") else source, f"--models={','.join(models)}"]
    for name, value in _options(recipe).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [f"--{flag}={one}" for one in (value if isinstance(value, list) else [value])]
    for model, changes in recipe.settings.items():
        words += [f"--set={model}.{key}={'' if value is None else value}" for key, value in changes.items()]
    return shlex.join(words)


def python_snippet(recipe: Recipe) -> str:
    keywords = {
        **recipe.model_dump(mode="json", include={"models", "settings"}, exclude_defaults=True),
        **_options(recipe),
    }
    lines = [
        repr(recipe.source) if recipe.source else "data",
        *(f"{name}={value!r}" for name, value in keywords.items()),
    ]
    listed = "".join(f"    {line},\n" for line in lines)
    return f"import tccast\n\nrun = tccast.compare(\n{listed})\nprint(run.table())\n"

"""Everything that is asked of a comparison."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel

from tccast.core.keywords import pick
from tccast.core.options import RunOptions, TaskOptions
from tccast.data.options import ReadOptions


class Recipe(BaseModel, frozen=True):
    """What is left out is chosen from the data. A run's own recipe has those choices written in."""

    source: str = ""  # a built-in name or a file; empty for data that was handed over in memory
    reading: ReadOptions = ReadOptions()
    task: TaskOptions = TaskOptions()
    options: RunOptions = RunOptions()
    models: tuple[str, ...] | None = None
    settings: dict[str, dict[str, Any]] = {}  # by model: those that differ from the effort's
    titles: dict[str, str] = {}  # by model, in place of the catalogue's
    example: str = ""

    def with_models(self, names: Sequence[str]) -> Self:
        """Those that it already has keep their settings."""
        settings = {name: changes for name, changes in self.settings.items() if name in names}
        return self.model_copy(update={"models": tuple(names), "settings": settings})

    def with_settings(self, name: str, **changes: Any) -> Self:
        return self.model_copy(update={"settings": {**self.settings, name: {**self.settings.get(name, {}), **changes}}})

    def with_task(self, **changes: Any) -> Self:
        return self.model_copy(update={"task": pick(TaskOptions, {**dict(self.task), **changes})})

    def with_options(self, **changes: Any) -> Self:
        return self.model_copy(update={"options": pick(RunOptions, {**dict(self.options), **changes})})

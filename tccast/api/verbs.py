"""What `import tccast` can be asked to do, besides `load`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from tccast.api.run import Run
from tccast.core.keywords import pick, refuse_others
from tccast.core.model import Model
from tccast.core.options import CurveOptions, RunOptions, TaskOptions
from tccast.core.words import split_commas
from tccast.data.options import ReadOptions
from tccast.lab.curves import Curves
from tccast.results.recipe import Recipe
from tccast.workflows.comparing import name_of, propose
from tccast.workflows.inspecting import default_task
from tccast.workflows.loading import Data, load

if TYPE_CHECKING:
    from tccast.report.picture import Pictures


def look(data: Data, series: str | None = None, **options: Any) -> "Pictures":
    """The pictures of a series by name, each with its `figure`, `table`, `hint` and `notes`.

    By default, of the first series that a run would score. `options` are the fields of `ReadOptions`.
    """
    from tccast.report.looking import Look  # the engine runs without Plotly

    dataset = load(data, **options)
    task = default_task(dataset)
    if series is None:
        series = task.targets[0] if task else dataset.series[0]
    return Look(dataset, series, task).everything()


def compare(
    data: Data,
    models: str | Sequence[str | Model | type[Model]] | None = None,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    detach: bool = False,
    **options: Any,
) -> Run:
    """Backtest models on the data, in the background, and wait for them unless `detach` is set.

    A model is a catalogue name, `name@label` to use one twice, or your own `Model`. `settings` maps those names to
    their settings. `options` are the fields of `TaskOptions`, `RunOptions` and `ReadOptions`.
    """
    refuse_others(options, TaskOptions, RunOptions, ReadOptions)
    chosen = split_commas(models) if isinstance(models, str) else models
    recipe = Recipe(
        task=pick(TaskOptions, options),
        options=pick(RunOptions, options),
        models=None if chosen is None else tuple(one if isinstance(one, str) else name_of(one) for one in chosen),
        settings={name: dict(changes) for name, changes in (settings or {}).items()},
    )
    own = {name_of(one): one for one in chosen or () if not isinstance(one, str)}
    dataset = load(data, **{name: value for name, value in options.items() if name in ReadOptions.model_fields})
    run = Run(propose(recipe, dataset, own).start())
    return run if detach else run.wait()


def profile(**options: Any) -> pd.DataFrame:
    """One row for each model and input length. `options` are the fields of `CurveOptions`."""
    refuse_others(options, CurveOptions)
    return Curves(pick(CurveOptions, options)).finish().table()

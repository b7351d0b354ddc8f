"""From a name, a file or a DataFrame to a data set."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.keywords import pick, refuse_others
from tccast.core.remedies import mention
from tccast.core.words import listed
from tccast.data import pharmacy
from tccast.data.builtin import BUILT_IN, BuiltIn, recognise
from tccast.data.downloads import OnProgress
from tccast.data.options import ReadOptions
from tccast.data.reading import Reading, read
from tccast.results.recipe import Recipe
from tccast.runs.store import workspace

Data: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Dataset


def load(data: Data, *, on_progress: OnProgress | None = None, **options: Any) -> Dataset:
    """Read a built-in data set, a file or a DataFrame. `options` are the fields of `ReadOptions`."""
    refuse_others(options, ReadOptions)
    reading = pick(ReadOptions, options)
    given = reading.model_dump(mode="json", exclude_defaults=True)
    if isinstance(data, Dataset):
        if given:
            raise InputError(
                f"This data set is already read, so {mention(next(iter(given)))} cannot apply. Pass it to load()."
            )
        return data
    if isinstance(data, pd.DataFrame):
        return _described(read(data, reading).dataset, reading=given)
    entry = BUILT_IN.get(data.lower()) if isinstance(data, str) else None
    if entry is None:
        if not Path(data).expanduser().exists():
            raise InputError(f"'{data}' is neither a file nor a built-in data set ({', '.join(BUILT_IN)}).")
        return read_file(Path(data).expanduser(), reading).dataset
    if entry.download is None:
        return _simulated(entry, reading)
    return read_file(fetch(entry, on_progress), reading).dataset


def data_for(recipe: Recipe, on_progress: OnProgress | None = None) -> Dataset:
    return load(recipe.source, on_progress=on_progress, **recipe.reading.model_dump(exclude_defaults=True))


def fetch(entry: BuiltIn, on_progress: OnProgress | None = None) -> Path:
    assert entry.download is not None
    return entry.download.fetch(workspace.folder("downloads"), on_progress)


def read_file(path: Path, options: ReadOptions, title: str | None = None) -> Reading:
    """A copy of a built-in data set is read as that data set, and spares its download."""
    given = options.model_dump(mode="json", exclude_defaults=True)
    entry = recognise(path)
    if entry is None:
        reading = read(path, options, title)
        upload = path.name if path.parent == workspace.folder("uploads") else ""
        described = _described(reading.dataset, source=title or str(path), reading=given, upload=upload)
        return replace(reading, dataset=described)
    assert entry.download is not None
    kept = workspace.folder("downloads") / entry.download.filename
    if not kept.exists():
        with workspace.atomic(kept) as draft:
            shutil.copyfile(path, draft)
    named = {column for value in given.values() if isinstance(value, list) for column in value}
    ignore = (*options.ignore, *(column for column in entry.options.ignore if column not in named))
    reading = read(path, options.model_copy(update={"ignore": ignore}))
    return replace(reading, dataset=_built_in(reading.dataset, entry, given))


def is_downloaded(entry: BuiltIn) -> bool:
    return entry.download is None or (workspace.folder("downloads") / entry.download.filename).exists()


def _simulated(entry: BuiltIn, options: ReadOptions) -> Dataset:
    """There is no file to read, but `target` picks stores and the promotions can be withheld."""
    dataset = pharmacy.simulate() if entry.key == "pharmacy-chain" else pharmacy.first_store()
    given = options.model_dump(mode="json", exclude_defaults=True)
    roles = {covariate.name: covariate.role for covariate in dataset.covariates}
    allowed = {"target": ["units", *dataset.series], "ignore": list(roles), "past": ["promotion"]}
    allowed |= {role: [name for name in roles if roles[name] == role] for role in ("known", "static")}
    for option, value in given.items():
        if option not in allowed or not set(value) <= set(allowed[option]):
            raise InputError(
                f"{entry.title} is simulated, so {mention(option)} cannot be {_shown(value)}. `target` takes a store "
                f"({dataset.series[0]}), `past` takes promotion, and `ignore` takes any of {', '.join(roles)}."
            )
    covariates = (replace(c, role="past") if c.name in options.past else c for c in dataset.covariates)
    dataset = replace(dataset, covariates=tuple(c for c in covariates if c.name not in options.ignore))
    stores = [name for name in dict.fromkeys(options.target) if name != "units"]
    return _built_in(dataset.select(stores or dataset.series), entry, given)


def _shown(value: object) -> str:
    return listed(value, 6, repr) if isinstance(value, list) else repr(value)


def _built_in(dataset: Dataset, entry: BuiltIn, given: dict[str, Any]) -> Dataset:
    # The published split counts rows, so it does not hold once they are resampled.
    split = None if given.get("resample") else entry.paper_split
    facts = {"title": entry.title, "key": entry.key, "credit": entry.credit, "unit": entry.unit or dataset.about.unit}
    return _described(dataset, **facts, paper_split=split, source=entry.key, reading=given)


def _described(dataset: Dataset, **facts: Any) -> Dataset:
    return replace(dataset, about=dataset.about.model_copy(update=facts))

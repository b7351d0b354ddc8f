"""Data sets, saved under their content hash."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from tccast.core.dataset import About, Covariate, Dataset, Role
from tccast.core.grid import Grid
from tccast.runs.store import archive, workspace


class _Header(BaseModel):
    series: tuple[str, ...]
    grid: Grid
    country: str | None
    covariates: tuple[tuple[str, Role, tuple[str, ...]], ...]  # name, role, categories
    keys: dict[str, tuple[str, ...]] = {}


def dataset_path(fingerprint: str) -> Path:
    return workspace.folder("datasets") / f"{fingerprint}.npz"


def save_dataset(dataset: Dataset) -> None:
    """A damaged copy is replaced, which mends every run on it."""
    path = dataset_path(dataset.fingerprint)
    try:
        read_dataset(path)
    except archive.Damaged:
        write_dataset(path, dataset)


def write_dataset(path: Path, dataset: Dataset) -> None:
    covariates = tuple((c.name, c.role, c.categories) for c in dataset.covariates)
    header = _Header(
        series=dataset.series, grid=dataset.grid, country=dataset.country, covariates=covariates, keys=dataset.keys
    )
    arrays = {f"covariate{index}": covariate.values for index, covariate in enumerate(dataset.covariates)}
    archive.write(path, header, {"values": dataset.values, "true_mean": dataset.true_mean, **arrays})


def load_dataset(fingerprint: str, about: About) -> Dataset:
    path = dataset_path(fingerprint)
    with archive.damage_as(f"{path} is missing or damaged. Any new comparison on the same data mends it."):
        return replace(_remembered(path, path.stat().st_mtime_ns), about=about)


@lru_cache(maxsize=4)
def _remembered(path: Path, modified: int) -> Dataset:
    return read_dataset(path)


def read_dataset(path: Path) -> Dataset:
    header = archive.read_header(path, _Header)
    names = [f"covariate{index}" for index in range(len(header.covariates))]
    arrays = archive.read_arrays(path, ["values", "true_mean", *names])
    if not arrays.keys() >= {"values", *names}:
        raise archive.Damaged(f"{path} is damaged.")
    covariates = tuple(
        Covariate(name, role, arrays[key], categories)
        for key, (name, role, categories) in zip(names, header.covariates, strict=True)
    )
    values, true_mean = arrays["values"], arrays.get("true_mean")
    return Dataset(header.series, values, header.grid, covariates, header.country, true_mean, keys=header.keys)

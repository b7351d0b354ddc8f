"""One file of named arrays with a JSON header. Nothing in it is pickled, and a checksum guards each part."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import BaseModel

from tccast.core.errors import InputError
from tccast.runs.store.workspace import atomic

Header = TypeVar("Header", bound=BaseModel)


class Damaged(InputError):
    """A stored file is missing or unreadable."""


def write(path: Path, header: BaseModel, arrays: Mapping[str, np.ndarray | None]) -> None:
    with atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr("header.json", header.model_dump_json())
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


@contextmanager
def damage_as(message: str) -> Iterator[None]:
    """One flipped bit can make zipfile, its decompressors or numpy raise nearly anything."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise Damaged(message) from error


def verify(archive: zipfile.ZipFile) -> None:
    if name := archive.testzip():
        raise zipfile.BadZipFile(f"{name} fails its checksum.")


def read_header(path: Path, kind: type[Header]) -> Header:
    """Checks the whole file, so that damage is found before anything is built on it."""
    with damage_as(f"{path} is missing or damaged."), zipfile.ZipFile(path) as archive:
        verify(archive)
        return kind.model_validate_json(archive.read("header.json"))


def read_arrays(path: Path, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Those of the named arrays that the file holds."""
    with damage_as(f"{path} is missing or damaged."), np.load(path, allow_pickle=False) as archive:
        return {name: archive[name] for name in names if name in archive}

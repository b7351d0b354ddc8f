"""One file of named arrays with a JSON header. Nothing in it is pickled, and a checksum guards each part."""

import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import BaseModel

from tccast.core.errors import InputError
from tccast.store.workspace import atomic

Header = TypeVar("Header", bound=BaseModel)
_FAULTS = (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile)


class Damaged(InputError):
    """A stored file is missing or unreadable."""


def write(path: Path, header: BaseModel, arrays: Mapping[str, np.ndarray | None]) -> None:
    with atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr("header.json", header.model_dump_json())
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


def read_header(path: Path, kind: type[Header]) -> Header:
    try:
        with zipfile.ZipFile(path) as archive:
            return kind.model_validate_json(archive.read("header.json"))
    except _FAULTS as error:
        raise Damaged(f"{path} is missing or damaged.") from error


def read_arrays(path: Path, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Those of the named arrays that the file holds."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            return {name: archive[name] for name in names if name in archive}
    except _FAULTS as error:
        raise Damaged(f"{path} is missing or damaged.") from error

"""The user's own data sets in the app, each with its corrections. They stay until they are deleted."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from tccast.core.dataset import About, Dataset
from tccast.core.errors import InputError
from tccast.data.options import ReadOptions
from tccast.runs.store import workspace
from tccast.runs.store.datasets import write_dataset


class Upload(BaseModel, frozen=True):
    id: str  # a content hash, so the file's own name never reaches a path
    title: str = "An earlier upload"  # format 1 kept no name
    reading: ReadOptions = ReadOptions()
    about: About | None = None  # only for a copy of a run's data, which has no file to read

    @classmethod
    def of_file(cls, content: bytes, title: str) -> Self:
        """The same file again keeps its corrections."""
        workspace.check_writable()
        upload_id = hashlib.sha256(content).hexdigest()[:20]
        with workspace.atomic(_path(upload_id)) as draft:  # even if it is there, as that copy may be damaged
            draft.write_bytes(content)
        return cls.find(upload_id).changed(title=title)

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Self:
        workspace.check_writable()
        write_dataset(_path(dataset.fingerprint), dataset)
        about = dataset.about.model_copy(update={"upload": dataset.fingerprint})
        return cls(id=dataset.fingerprint).changed(title=about.title, about=about)

    @classmethod
    def find(cls, upload_id: str) -> Self:
        if not re.fullmatch(r"[0-9a-f]{20}", upload_id) or not _path(upload_id).exists():
            raise InputError("That data set has been deleted. Pick another, or upload the file again.")
        with suppress(OSError, ValueError):
            return cls.model_validate_json(_path(upload_id).with_suffix(".json").read_bytes())
        return cls(id=upload_id)

    @classmethod
    def all(cls) -> list[Self]:
        """Newest first."""
        dated = {}
        for path in workspace.folder("uploads").glob("[0-9a-f]" * 20):
            with suppress(InputError, OSError):  # another tab may delete it meanwhile
                dated[path.stat().st_mtime_ns, path.name] = cls.find(path.name)
        return [dated[key] for key in sorted(dated, reverse=True)]

    @property
    def path(self) -> Path:
        return _path(self.id)

    def changed(self, **changes: object) -> Self:
        upload = self.model_copy(update=changes)
        workspace.write_text(self.path.with_suffix(".json"), upload.model_dump_json(exclude_defaults=True))
        return upload

    def delete(self) -> None:
        """Runs have their own copy of the data."""
        self.path.unlink(missing_ok=True)
        self.path.with_suffix(".json").unlink(missing_ok=True)


def _path(upload_id: str) -> Path:
    return workspace.folder("uploads") / upload_id

"""Files that users ask for, outside the workspace. The workspace remembers a hash of each, to know it again."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from tccast.core.errors import InputError
from tccast.core.remedies import REPLACE
from tccast.runs.store import workspace


def real_path(name: Path | str) -> Path:
    """With `~` expanded and links followed."""
    # pathlib raises on a loop of links, and on a name such as ~draft.csv.
    return Path(os.path.realpath(os.path.expanduser(name)))  # noqa: PTH111


class Output:
    """A file that may be written. Make it before the work, so that none is wasted on a file that is then refused."""

    def __init__(
        self, name: Path | str, formats: Collection[str], inputs: Iterable[Path | str] = (), force: bool = False
    ) -> None:
        self.name, self.path, self.suffix = name, real_path(name), Path(name).suffix.lower()
        self._inputs, self._force = {real_path(one) for one in inputs}, force
        if self.suffix not in formats:
            raise InputError(f"'{Path(name).name}' must end in one of: {', '.join(formats)}.")
        self._check()

    def write(self, content: bytes) -> None:
        self._check()  # the file may have been edited while the work was done
        with workspace.atomic(self.path) as draft, draft.open("wb") as file:
            if self.path.exists():
                shutil.copymode(self.path, draft)  # first, so that a private file's content is never open to others
            file.write(content)
        with suppress(OSError):  # a read-only workspace remembers nothing, and asks for --force the next time
            workspace.write_text(_receipt(self.path), hashlib.sha256(content).hexdigest())

    def _check(self) -> None:
        folder = self.path.parent
        if not folder.is_dir():
            raise InputError(f"The folder {folder} does not exist. Create it, or choose another.")
        if not os.access(folder, os.W_OK):
            raise InputError(f"The folder {folder} cannot be written to. Choose another.")
        if not os.path.lexists(self.path):
            return
        if not self.path.is_file():
            raise InputError(f"'{self.name}' is not a plain file. Choose another name.")
        if not self._force and (reason := self._reason_to_keep()):
            raise InputError(f"'{self.name}' {reason}. Choose another name, or {REPLACE.python}.")

    def _reason_to_keep(self) -> str | None:
        receipt = _receipt(self.path)
        if self.path in self._inputs:
            return "is an input of this run"
        if not receipt.exists():
            return "already exists, and is not one of this workspace's outputs"
        if not os.access(self.path, os.W_OK):
            return "is read-only"
        with self.path.open("rb") as file:
            edited = hashlib.file_digest(file, "sha256").hexdigest().encode() != receipt.read_bytes()
        return "was edited since tccast wrote it" if edited else None


def protect(name: Path | str) -> None:
    """A file that a run has read is the user's from then on, even if tccast wrote it."""
    _receipt(real_path(name)).unlink(missing_ok=True)


def _receipt(path: Path) -> Path:
    return workspace.folder("outputs") / hashlib.sha256(os.fsencode(path)).hexdigest()[:20]

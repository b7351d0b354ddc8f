"""Published files, fetched once and checked against their hash."""

import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tccast.core.errors import InputError

OnProgress = Callable[[float], object]
TIMEOUT_SECONDS = 10


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    size: int

    @property
    def filename(self) -> str:
        return self.url.rsplit("/", 1)[1]

    def matches(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.size and file_hash(path) == self.sha256

    def fetch(self, folder: Path, on_progress: OnProgress | None = None) -> Path:
        """The file in `folder`, brought there from the mirror or else the publisher if need be."""
        path = folder / self.filename
        if self.matches(path):
            return path
        import pooch

        pooch.get_logger().setLevel("WARNING")
        mirror = os.environ.get("TCCAST_DATA_MIRROR", "").rstrip("/")
        failures = []
        for source in [f"{mirror}/{self.filename}", self.url] if mirror else [self.url]:
            http = pooch.HTTPDownloader(_Bar(self.size, on_progress), chunk_size=2**17, timeout=TIMEOUT_SECONDS)
            try:
                pooch.retrieve(
                    source, self.sha256, self.filename, folder, downloader=http if "://" in source else _copy
                )
                return path
            except OSError:
                failures.append(f"{source} could not be reached")
            except ValueError:
                failures.append(f"{source} does not match the checksum")
        raise InputError(
            f"{self.filename} is not here yet: {'; '.join(failures)}. "
            f"Fetch {self.url} on a connected machine, then put it in {folder} or upload it in the app."
        )


def _copy(source: str, destination: str, _pooch: object) -> None:
    shutil.copyfile(source, destination)


class _Bar:
    """The part of tqdm's interface that pooch drives."""

    def __init__(self, size: int, on_progress: OnProgress | None) -> None:
        self.size, self.on_progress, self.received = size, on_progress, 0

    def update(self, count: int) -> None:
        self.received += count
        if self.on_progress:
            self.on_progress(min(1.0, self.received / self.size))

    def reset(self) -> None:
        """Called when the download has ended."""

    def close(self) -> None:
        """Nothing is held open."""

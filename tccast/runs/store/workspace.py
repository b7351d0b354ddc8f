"""Where tccast keeps its files, and how it writes them."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

from tccast.core.errors import InputError

PACKAGE = Path(__file__).resolve().parents[2]


def home() -> Path:
    if chosen := os.environ.get("TCCAST_HOME"):
        return Path(chosen).expanduser().resolve()
    in_checkout = (PACKAGE.parent / "app.py").is_file() and (PACKAGE.parent / "pyproject.toml").is_file()
    return PACKAGE.parent / "cache" if in_checkout else platformdirs.user_data_path("tccast", appauthor=False)


def folder(name: str) -> Path:
    path = home() / name
    with suppress(OSError):  # a read-only workspace can still be read
        path.mkdir(parents=True, exist_ok=True)
    return path


def check_writable() -> None:
    if not os.access(folder("runs"), os.W_OK):
        raise InputError(f"The workspace {home()} cannot be written to. Copy it, and set TCCAST_HOME to the copy.")


def lock() -> FileLock:
    """Held to add, change or delete a run. It lies outside the runs, so that it outlasts a deleted one."""
    check_writable()
    return FileLock(home() / "runs.lock")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A draft to write to. It takes the place of `path` only once it is whole."""
    draft = path.with_name(f".{secrets.token_hex(4)}.draft{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")

"""Child processes that can crash alone, and that never outlive their parent."""

import multiprocessing
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

import psutil


def start_child(function: Callable[..., object], *arguments: Any) -> BaseProcess:
    # A fork inherits the imports, which saves seconds a model, but only Linux forks safely.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    child = context.Process(target=_call, args=(function, arguments))
    child.start()
    return child


def run_in_child(function: Callable[..., object], *arguments: Any) -> int:
    """The child's exit code: 0, or a negative signal number, or what a crash left."""
    child = start_child(function, *arguments)
    child.join()
    return child.exitcode or 0


def kill_descendants() -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _call(function: Callable[..., object], arguments: tuple[Any, ...]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    function(*arguments)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    kill_descendants()
    psutil.Process().kill()

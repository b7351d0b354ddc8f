"""Child processes that can crash alone, and that never outlive their parent."""

import gc
import importlib
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess
from typing import Any

import psutil

POLL_SECONDS = 0.05
# A fork inherits the imports, which saves seconds a model, but only Linux forks safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else min(os.cpu_count() or 1, 61)  # Windows' limit


def import_for_good(*modules: str) -> None:
    """What an import makes lives on, so the collector is kept off it: that spares imports, forks and exits a walk."""
    gc.disable()
    try:
        for module in modules:
            importlib.import_module(module)
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def child_process(function: Callable[..., object], *arguments: Any) -> Iterator[BaseProcess]:
    """Starts a child. If it is still at work when the block ends, it is killed with its own descendants."""
    context: Any = multiprocessing.get_context(START_METHOD)
    child = context.Process(target=_call, args=(function, arguments))
    child.start()
    try:
        yield child
    finally:
        if child.is_alive():
            _kill_descendants(child.pid)
            child.kill()
        child.join()
    if (parent := multiprocessing.parent_process()) and not parent.is_alive():
        kill_self_and_descendants()  # the child was ended for that, and must not be reported as a crash


def run_in_child(
    function: Callable[..., object], *arguments: Any, stop: Callable[[], bool] = lambda: False
) -> int | None:
    with child_process(function, *arguments) as child:
        return wait_for(child, stop)


def wait_for(child: BaseProcess, stop: Callable[[], bool]) -> int | None:
    """The child's exit code, negative for a signal; or None if `stop` said not to wait any longer."""
    while child.is_alive() and not stop():
        child.join(POLL_SECONDS)
    return child.exitcode


def _kill_descendants(pid: int | None = None) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _call(function: Callable[..., object], arguments: tuple[Any, ...]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    function(*arguments)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    kill_self_and_descendants()


def kill_self_and_descendants() -> None:
    _kill_descendants()
    psutil.Process().kill()

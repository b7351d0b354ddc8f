"""Child processes that can crash alone, and that never outlive their parent."""

import gc
import importlib
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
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


def run_in_child(
    function: Callable[..., object], *arguments: Any, stop: Callable[[], bool] = lambda: False
) -> int | None:
    """The child's exit code, negative for a signal; or None if it was ended because `stop` said so."""
    context: Any = multiprocessing.get_context(START_METHOD)
    child = context.Process(target=_call, args=(function, arguments))
    child.start()
    while child.is_alive() and not stop():
        child.join(POLL_SECONDS)
    exit_code = child.exitcode
    if exit_code is None:
        _kill_descendants()
    child.join()
    if (parent := multiprocessing.parent_process()) and not parent.is_alive():
        kill_self_and_descendants()  # the child was ended for that, and must not be reported as a crash
    return exit_code


def _kill_descendants() -> None:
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
    kill_self_and_descendants()


def kill_self_and_descendants() -> None:
    _kill_descendants()
    psutil.Process().kill()

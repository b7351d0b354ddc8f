"""What a command costs from start to exit, with all its child processes."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

SAMPLE_SECONDS = 0.1
SAMPLING_SHARE = 0.02  # of one core


@dataclass
class Usage:
    wall: float = 0.0
    peak_mb: float = 0.0
    output: str = ""


@contextmanager
def watched() -> Iterator[Usage]:
    """Times the block, and samples the memory of this process's descendants. Pages that they share count once."""
    usage, done = Usage(), threading.Event()

    def sample() -> None:
        pause = SAMPLE_SECONDS
        while not done.wait(pause):
            started = time.thread_time()
            with suppress(psutil.Error):
                held = sum(child.memory_full_info().pss for child in psutil.Process().children(recursive=True))
                usage.peak_mb = max(usage.peak_mb, held / 2**20)
            pause = max(SAMPLE_SECONDS, (time.thread_time() - started) / SAMPLING_SHARE)

    threading.Thread(target=sample, daemon=True).start()
    started = time.perf_counter()
    try:
        yield usage
    finally:
        usage.wall = time.perf_counter() - started
        done.set()


def run(*command: object, **variables: str) -> Usage:
    with watched() as usage:
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | variables)
    if done.returncode:
        raise RuntimeError(f"{done.args} failed:\n{done.stderr[-3000:] or done.stdout[-3000:]}")
    usage.output = done.stdout
    return usage


def run_tccast(*arguments: object) -> Usage:
    return run(sys.executable, "-m", "tccast", *arguments)

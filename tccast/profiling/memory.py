"""The memory that tensors take, as their allocator sees it, and how much the machine can spare."""

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

import psutil
import torch
from torch.autograd import profiler

CONTAINER = Path("/sys/fs/cgroup")


def added_peak(work: Callable[[], object], device: torch.device) -> int | None:
    """The most bytes that `work` holds at once, beyond those allocated before it. MPS keeps no such record."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        work()
        return torch.cuda.max_memory_allocated(device) - before
    if device.type != "cpu":
        return None
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or the profiler announces each start and stop
    with profiler.profile(profile_memory=True, use_kineto=True) as trace:
        work()
    assert trace.kineto_results is not None
    changes = [event for event in trace.kineto_results.events() if event.name() == "[memory]"]
    changes.sort(key=lambda event: event.start_ns())
    return max(accumulate((event.nbytes() for event in changes), initial=0))


def spare_bytes() -> int:
    """Free main memory, within a container's limit if there is one."""
    spare = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no container, or no limit
        limit = int((CONTAINER / "memory.max").read_text())
        spare = min(spare, limit - psutil.Process().memory_info().rss)
    return spare

"""The code, libraries and hardware that produce a result."""

import hashlib
import json
import os
import platform
import shutil
import sys
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import psutil

from tccast.runs.store.workspace import PACKAGE

# A change anywhere in these can change a forecast, a score or a measurement.
_ENGINE = ("core", "data", "evaluation", "models", "nets", "profiling")
_MODEL_LIBRARIES = ("torch", "lightgbm", "prophet", "chronos-forecasting", "transformers")
_LIBRARIES = ("tccast", "numpy", "pandas", "scipy", "holidays", *_MODEL_LIBRARIES)


@cache
def versions() -> dict[str, str]:
    found = {name: d.version for name in _LIBRARIES for d in distributions(name=name)}
    return {"python": platform.python_version(), **found}


@cache
def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.split(":", 1)[1].strip() for line in lines if line.startswith("model name"))
    processor = next(names, None) or platform.processor() or platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}"


@cache
def _has_nvidia_driver() -> bool:
    return shutil.which("nvidia-smi") is not None


@cache
def source_hash() -> str:
    """The same on every system, whatever its line endings and path order."""
    paths = sorted((path for layer in _ENGINE for path in (PACKAGE / layer).rglob("*.py")), key=Path.as_posix)
    return hashlib.sha256("".join(path.read_text(encoding="utf-8") for path in paths).encode()).hexdigest()


def package_stamp(kind: type) -> str:
    """Changes whenever a source file does, in the package that defines a class or one of its bases."""
    paths: set[Path] = set()
    for name in {base.__module__.partition(".")[0] for base in kind.__mro__} - {
        "tccast",
        "pydantic",
        "abc",
        "builtins",
    }:
        module = sys.modules[name]
        paths.update(path for folder in getattr(module, "__path__", ()) for path in Path(folder).rglob("*.py"))
        if file := getattr(module, "__file__", None):
            paths.add(Path(file))
    return digest([(str(path), path.stat().st_mtime_ns) for path in sorted(paths) if path.exists()])


def digest(*inputs: Any) -> str:
    """Equal only for the same JSON inputs."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:20]


def cache_key(*inputs: Any) -> str:
    """Equal only for the same JSON inputs, code, library versions and hardware."""
    # What decides the device "auto", as far as that can be told without loading torch.
    gpus = _has_nvidia_driver(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return digest(source_hash(), versions(), hardware(), gpus, *inputs)

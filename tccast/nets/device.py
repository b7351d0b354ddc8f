"""Where a network runs, and in which precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

# Measured: in narrower networks, the casts cost more than bfloat16's faster products save.
NARROWEST_FOR_BFLOAT16 = 128
NARROWEST_FOR_ALL_CORES = 128


class MissingDevice(LookupError):
    """The device that was asked for is not on this machine."""


def choose_device(name: str = "auto") -> torch.device:
    """The named device; for "auto", CUDA, else MPS, else the CPU."""
    if name == "cpu":
        return torch.device(name)
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    wanted = {"auto": present[0], "cuda": "cuda:0"}.get(name, name)
    if wanted not in present:
        raise MissingDevice(f"This machine has no device '{name}'. Choose from: auto, {', '.join(present)}.")
    return torch.device(wanted)


def choose_precision(name: str, device: torch.device, width: int, narrowest: int | None = None) -> torch.dtype:
    """The named precision; for "auto", bfloat16 only where it is the faster for a network of this width.

    `narrowest` is the width from which it pays on a CPU for this kind of network, if that is not the usual one.
    """
    if name == "auto":
        wide = width >= (narrowest if narrowest and device.type == "cpu" else NARROWEST_FOR_BFLOAT16)
        return torch.bfloat16 if wide and has_bfloat16_units(device) else torch.float32
    return {"float32": torch.float32, "bfloat16": torch.bfloat16}[name]


def spare_a_core(width: int, cores: int) -> None:
    """Leave a core to the app and the browser, unless the network is wide.

    Measured on two cores: a narrow network gains a tenth from the second thread, and loses far more whenever that
    thread has to wait for its core.
    """
    if width < NARROWEST_FOR_ALL_CORES:
        torch.set_num_threads(max(1, min(torch.get_num_threads(), cores - 1)))


def has_bfloat16_units(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and _onednn_takes_bfloat16() and torch.cpu._is_avx512_bf16_supported()


def _onednn_takes_bfloat16() -> bool:
    """Unlike the processor's own flags, this heeds a limit set with ONEDNN_MAX_CPU_ISA."""
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


@contextmanager
def autocast(device: torch.device, precision: torch.dtype) -> Iterator[None]:
    """Runs products in `precision`. Weights stay in float32."""
    lowered, onednn = precision != torch.float32, torch.backends.mkldnn.enabled
    if lowered and device.type == "cpu" and not _onednn_takes_bfloat16():
        # torch picks oneDNN's LSTM for a float32 input and casts it afterwards, when there is no kernel for it.
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
    try:
        with torch.autocast(device.type if lowered else "cpu", torch.bfloat16, enabled=lowered):
            yield
    finally:
        torch.backends.mkldnn.enabled = onednn


def is_out_of_memory(error: RuntimeError) -> bool:
    """Only CUDA has a class for it. MPS and the CPU have their words."""
    phrases = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, torch.OutOfMemoryError) or any(words in str(error) for words in phrases)


def device_name(device: torch.device) -> str:
    return f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else str(device)


def precision_name(precision: torch.dtype) -> str:
    return str(precision).removeprefix("torch.")

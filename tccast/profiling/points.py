"""What a memory and time curve is made of, and what the TCCT paper predicts for it. Nothing here needs torch."""

from typing import Literal

from pydantic import BaseModel, Field

from tccast.core.errors import unknown
from tccast.core.options import CurveOptions, Device, Effort, Precision, Subject
from tccast.models.tcct.presets import PRESETS
from tccast.nets.tcct.architecture import ATTENTION_TITLES

DEFAULT_LENGTHS = (48, 96, 192, 384, 768, 1536, 3072)
DEFAULT_BATCH = 4
# (canonical block, CSPAttention): with full attention, which is Theorem 1's case, and with ProbSparse.
BLOCK_PAIRS = (("transformer", "transformer_tcct"), ("informer", "tcct_3"))
DEFAULT_MODELS: dict[Subject, tuple[str, ...]] = {
    "network": ("informer", "informer_plus", "tcct_3"),
    "attention": tuple(name for pair in BLOCK_PAIRS for name in pair),
}
# What the paper says that CSPAttention saves, of one attention block and not of the whole network.
CLAIMED_TIME_SAVING = 0.5
CLAIMED_MEMORY_SAVING = 0.3


class Probe(BaseModel, frozen=True, extra="forbid"):
    """One thing to measure: a preset's whole network, or its self-attention block alone, at one input length."""

    model: str
    subject: Subject = "network"
    length: int = Field(ge=1)
    horizon: int = Field(48, ge=1)
    effort: Effort = "quick"
    batch: int = Field(DEFAULT_BATCH, ge=1)
    precision: Precision = "auto"
    device: Device = "auto"


class Point(BaseModel, frozen=True):
    """What a probe found. Out of memory, it has no times and no peak.

    A time is the median of the repeats, and its spread is the distance between their quartiles.
    """

    model: str
    subject: Subject
    length: int
    status: Literal["ok", "out_of_memory"] = "ok"
    step_ms: float | None = None  # forward, backward and the optimiser's update
    step_spread_ms: float | None = None
    inference_ms: float | None = None
    inference_spread_ms: float | None = None
    peak_mb: float | None = None  # all tensors alive at the worst moment of a training step
    gflop: float | None = None  # one forward pass of the batch
    parameters: int
    kernel: str = ""
    precision: str
    device: str
    width: int
    batch: int


def probes_for(options: CurveOptions) -> list[Probe]:
    """Short lengths first, so that all the curves grow together."""
    models = tuple(dict.fromkeys(options.models)) or DEFAULT_MODELS[options.subject]
    for name in models:
        check_preset(name)
    shared = options.model_dump(exclude={"models", "lengths"}, exclude_none=True)
    lengths = sorted(set(options.lengths)) or DEFAULT_LENGTHS
    return [Probe(model=name, length=length, **shared) for length in lengths for name in models]


def check_preset(name: str) -> None:
    if name not in PRESETS:
        raise unknown("TCCT preset", name, PRESETS)


def block_title(model: str) -> str:
    """A preset's self-attention block, for a legend: 'ProbSparse, CSP'."""
    preset = PRESETS[model]
    return f"{ATTENTION_TITLES[preset['attention']]}, {'CSP' if preset['csp'] else 'canonical'}"


def theorem_weights(width: int, csp: bool) -> int:
    """Projection weights of one block, without biases: four matrices, or five of half the width (31.25%)."""
    return 5 * (width // 2) ** 2 if csp else 4 * width**2


def theorem_gflop(length: int, width: int, csp: bool, batch: int = 1) -> float:
    """Theorem 1: one forward pass of a block with full attention, at two operations to a multiply-add."""
    attended = width // 2 if csp else width
    return 2 * batch * (length * theorem_weights(width, csp) + 2 * length**2 * attended) / 1e9


def theorem_share(length: int, width: int) -> float:
    """CSPAttention's arithmetic over the canonical block's: 31.25% for short inputs, rising towards 50%."""
    return theorem_gflop(length, width, csp=True) / theorem_gflop(length, width, csp=False)

"""How far background work has come."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["queued", "running", "done", "skipped", "failed", "cancelled", "interrupted"]
ACTIVE = ("queued", "running")


@dataclass(frozen=True)
class Standing:
    """A job at one moment."""

    status: Status | None  # None before it is started
    landed: int = 0  # how many of its results there are
    fraction: float = 0.0
    doing: str = ""
    seconds_left: float | None = None
    problems: tuple[str, ...] = ()

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def stage(self) -> str:
        return "Waiting for earlier work to finish" if self.status == "queued" else self.doing or "Starting"

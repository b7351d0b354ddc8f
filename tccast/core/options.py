"""What a user can ask of a comparison. The fields drive the command line, the form and the Python verbs."""

from typing import Literal

from pydantic import BaseModel, Field

Protocol = Literal["rolling", "paper"]
Effort = Literal["quick", "standard", "paper"]


class TaskOptions(BaseModel, frozen=True, extra="forbid"):
    """Whatever is left out is chosen from the data."""

    horizon: int | None = Field(None, ge=1, description="How many steps ahead to forecast.")
    lookback: int | None = Field(None, ge=1, description="How many past steps the windowed models read.")
    origins: int | None = Field(None, ge=1, description="How many points in the past to forecast from.")
    step: int | None = Field(None, ge=1, description="Steps between origins. The default is the horizon.")
    season: int | None = Field(None, ge=1, description="Steps in one seasonal cycle; 1 for none.")
    protocol: Protocol = Field(
        "rolling", description="rolling: a few recent origins, in the data's units. paper: every test window, z-scored."
    )
    refit: bool = Field(False, description="Fit again at each origin, not only at the first.")
    score: tuple[str, ...] = Field((), description="A series to score. Models may still learn from the others.")


class RunOptions(BaseModel, frozen=True, extra="forbid"):
    effort: Effort = Field(
        "quick", description="quick: for a waiting class. standard: for a real decision. paper: the source's recipe."
    )
    repeats: int = Field(1, ge=1, le=100, description="How many seeds to train each random model with.")
    seed: int = Field(0, ge=0, lt=2**31 - 100, description="The first seed.")
    device: str = Field(
        "auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$", description="auto, cpu, mps, cuda or cuda:N, for the networks."
    )
    name: str = Field("", max_length=200, description="A name to find the run by.")

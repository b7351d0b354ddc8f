"""What a user can ask of a comparison. The fields drive the command line, the form and the Python verbs."""

from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, Field

ProtocolName = Literal["rolling", "paper"]
Metric = Literal["mae", "mase", "mse", "rmse", "rmsse", "wape", "quantile_loss"]
Floor = Literal["auto", "zero", "none"]
Outliers = Literal["gap", "keep"]
Effort = Literal["quick", "standard", "paper"]
Precision = Literal["auto", "float32", "bfloat16"]
Subject = Literal["network", "attention"]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Seed = Annotated[int, Field(ge=0, lt=2**31 - 100)]
Device = Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]


class TaskOptions(BaseModel, frozen=True, extra="forbid"):
    """Whatever is left out is chosen from the data."""

    horizon: int | None = Field(None, ge=1, description="How many steps ahead each forecast reaches.")
    lookback: int | None = Field(
        None,
        ge=1,
        description="How many of the latest steps the linear model and the networks read to make one forecast.",
    )
    origins: int | None = Field(
        None,
        ge=1,
        description="How many times to test. An origin is a moment in the past: each model forecasts from it, "
        "seeing only what came before, and is scored against what followed.",
    )
    step: int | None = Field(
        None,
        ge=1,
        description="Steps from one origin to the next. If only the number of origins is given, the horizon.",
    )
    fits: int | None = Field(None, ge=1, description="How many times each model is fitted, evenly over the origins.")
    season: int | None = Field(
        None, ge=1, description="Steps until the pattern repeats, such as 7 for a week of days; 1 for none."
    )
    metric: Metric | None = Field(
        None,
        description="The error that ranks the models; lower is better. MAE is the average miss. MSE averages the "
        "squared misses, so large ones weigh more, and RMSE is its root. MASE and RMSSE divide MAE and RMSE by those "
        "of repeating the last season in the history, so that large and small series count alike. WAPE is the total "
        "miss as a share of the actual total. Quantile loss scores the bands too. Models aim at the mean for MSE, "
        "RMSE and RMSSE, and otherwise at the median.",
    )
    floor: Floor = Field("auto", description="Whether forecasts stop at zero. auto decides for each series.")
    outliers: Outliers = Field(
        "gap", description="gap: models do not see a lone extreme value, such as a typo. It is scored either way."
    )
    protocol: ProtocolName = Field(
        "rolling",
        description="How models are tested. rolling: from recent origins, with errors in the data's units. paper: as "
        "in research papers, from every step of the test period, with errors in standard deviations (z-scored).",
    )
    refit: bool = Field(False, description="Fit again at every origin.")
    score: tuple[str, ...] = Field((), description="A series to score. Models may still learn from the others.")


class RunOptions(BaseModel, frozen=True, extra="forbid"):
    effort: Effort = Field(
        "quick", description="quick: for a waiting class. standard: for a real decision. paper: the source's recipe."
    )
    repeats: int = Field(1, ge=1, le=100, description="How many seeds to train each random model with.")
    seed: Seed = Field(0, description="The first seed.")
    device: Device = Field("auto", description="auto, cpu, mps, cuda or cuda:N, for the networks.")
    time_limit: float | None = Field(
        None, gt=0, le=1e7, description="Seconds after which unfinished models are skipped. auto combines the rest."
    )
    cluster: str | None = Field(
        None, max_length=255, description="A Dask scheduler that you trust, as HOST:PORT, to do the work."
    )
    name: str = Field("", max_length=200, description="A name to find the run by.")


class StudyOptions(BaseModel, frozen=True, extra="forbid"):
    effort: Effort = Field(
        "quick", description="The size of the networks and of the grid; paper is the paper's recipe."
    )
    repeats: int = Field(3, ge=1, le=100, description="Seeds for each network. The paper uses 10.")
    horizons: tuple[Count, ...] = Field((), description="In place of the study's own horizons.")
    lookbacks: tuple[Count, ...] = Field((), description="In place of the study's own lookbacks.")
    seed: Seed = Field(0, description="The first seed.")
    device: Device = Field("auto", description="auto, cpu, mps, cuda or cuda:N.")


class CurveOptions(BaseModel, frozen=True, extra="forbid"):
    """What to measure against input length."""

    models: tuple[str, ...] = Field((), description="The TCCT presets to measure.")
    lengths: tuple[Count, ...] = Field((), description="The input lengths.")
    subject: Subject = Field("network", description="The whole network, or one attention block.")
    horizon: int = Field(48, ge=1, le=100_000, description="How many steps the network emits.")
    effort: Effort = Field("quick", description="The size of the network; paper is width 512.")
    batch: int | None = Field(None, ge=1, le=100_000, description="Windows in one step.")
    precision: Precision = Field("auto", description="auto follows the hardware.")
    device: Device = Field("auto", description="auto, cpu, mps, cuda or cuda:N.")


def value_type(annotation: Any) -> tuple[Any, bool]:
    """A field's type, and whether it may also be None."""
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    kind = next(option for option in options if option is not NoneType)
    return get_args(kind)[0] if get_origin(kind) is Annotated else kind, NoneType in options

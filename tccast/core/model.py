"""The contract between a model and the backtest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tccast.core.dataset import Dataset
from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.options import Effort
from tccast.core.task import LEVELS

Input = Literal["calendar", "holidays", "known", "past", "static"]
Aim = Literal["median", "mean"]


@dataclass(frozen=True)
class Progress:
    """How far a fit has come. Losses, where given, are drawn as live curves against `step`."""

    fraction: float
    step: int | None = None
    train_loss: float | None = None
    validation_loss: float | None = None


@dataclass(frozen=True, eq=False)
class Member:
    """What another model of the run forecast, for an ensemble to weigh."""

    origins: np.ndarray
    forecast: Forecast
    rehearsal_origins: np.ndarray  # in the validation block
    rehearsal: np.ndarray  # point values from them, made without having learnt that block


@dataclass(frozen=True)
class Context:
    """The terms of a fit, and its way to talk back."""

    lookback: int
    validation_start: int  # see Model.holds_out
    levels: tuple[float, ...] = LEVELS
    origins: int = 1  # how many the fitted model will be asked about
    seed: int = 0
    device: str = "auto"
    report: Callable[[Progress], None] = lambda progress: None
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)  # JSON values kept with the result: device, parameters, ...
    members: Mapping[str, Member] = field(default_factory=dict)  # see Model.member_names
    extends: bool = False  # True if `extend` follows, so that `fit`'s own forecaster is only rehearsed
    aim: Aim = "median"  # what the point forecast should be: absolute errors reward the median, squared ones the mean

    def note(self, text: str) -> None:
        """Tell the reader of the table something that bears on this row."""
        if text not in self.notes:
            self.notes.append(text)


class Forecaster(ABC):
    """A fitted model."""

    @abstractmethod
    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        """Forecast `history.targets` from each of the ascending origins.

        `history` ends at the last origin. The forecast from origin t may depend only on `history.cut(t)`.
        """

    def extend(self, history: History) -> "Forecaster":
        """For a model that holds out: the forecaster after it has also learnt from the validation block."""
        return self


@dataclass(frozen=True)
class EachOrigin(Forecaster):
    """Calls `forecast` once for each origin, with only what was knowable then, so it cannot leak.

    `forecast` returns point values [targets, horizon].
    """

    forecast: Callable[[History], np.ndarray]

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        return Forecast(np.array([self.forecast(history.cut(int(origin))) for origin in origins], dtype=float))


class Model(BaseModel, ABC):
    """Frozen, validated settings. The fields drive the form, `--set` and the cache key; defaults are `quick`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    # Imported before the clock starts. Models with different libraries never share a process.
    libraries: ClassVar[tuple[str, ...]] = ()
    # The settings that other efforts change.
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {}
    # True if `fit` learns only from steps before `context.validation_start`, and uses the rest to make choices
    # such as when to stop. Other models learn from all that they are given.
    holds_out: ClassVar[bool] = False
    # True if no series affects another's forecast or band, so that a cluster may split the series among workers.
    shards: ClassVar[bool] = False
    # False if the seed changes nothing, so that repeats are not run.
    seeded: ClassVar[bool] = False

    @property
    def uses(self) -> frozenset[Input]:
        """What the model is shown besides the series. Other covariates and holidays are withheld."""
        return frozenset()

    @property
    def pools(self) -> bool:
        """Whether the model is also shown the series that are not scored."""
        return False

    def member_names(self, dataset: Dataset) -> tuple[str, ...]:
        """The catalogue models whose forecasts this one combines. They join the run, and go first."""
        return ()

    def caution(self, dataset: Dataset) -> str | None:
        """Why this model's score on this data may flatter it."""
        return None

    def fingerprint(self) -> str:
        """Changes whenever something that the model reads from outside does, such as weights. Part of the cache key."""
        return ""

    def download_size(self) -> str | None:
        """How much it must fetch before it can run, such as "478 MB". None if it has all that it needs."""
        return None

    def objection(self, history: History, context: Context) -> str | None:
        """Why the model cannot take this task, and what to change. Must be quick and import no model library."""
        return None

    def estimate_seconds(self, history: History, context: Context) -> float:
        """Roughly how long fitting and forecasting take on two processor cores."""
        return 0.1 + 1e-7 * history.values.size

    def estimate_bytes(self, history: History, context: Context) -> float:
        """Roughly the main memory that it takes besides a few copies of the data, where that can be large."""
        return 0.0

    @abstractmethod
    def fit(self, history: History, context: Context) -> Forecaster: ...


class PanelModel(Model):
    """A model whose weights are shared by all series."""

    scope: Literal["panel", "scored"] = Field(
        "panel", description="Learn from every series of the data set, or only from those that are scored."
    )

    @property
    def pools(self) -> bool:
        return self.scope == "panel"

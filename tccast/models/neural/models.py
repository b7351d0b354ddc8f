"""The settings of the LSTM, the temporal Transformer, the TFT and PatchTST. Only `build` imports torch."""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from tccast.core.model import Input
from tccast.core.options import Effort
from tccast.models.neural.network import AttentionModel, NetworkModel
from tccast.models.neural.settings import Loss, with_default

if TYPE_CHECKING:
    from torch import nn

    from tccast.nets.inputs import Inputs, Shape

EVERY_INPUT: frozenset[Input] = frozenset({"calendar", "holidays", "known", "past", "static"})

# Published recipes count epochs at one learning rate, and check the validation loss after each.
BY_EPOCHS: dict[str, Any] = {"steps": None, "schedule": "constant", "clip": None, "patience": 5, "unbiased": False}
COURSE_RECIPE: dict[str, Any] = {**BY_EPOCHS, "epochs": 30, "learning_rate": 1e-3, "loss": "mae", "normalise": False}


class CourseModel(NetworkModel):
    """What the course module's two networks share. They read only the series, unless asked."""

    bfloat16_width = 64

    clip: float | None = with_default("clip", 1.0)
    covariates: bool = Field(False, description="Also read the calendar, holidays and the declared covariates.")

    @property
    def uses(self) -> frozenset[Input]:
        return EVERY_INPUT if self.covariates else frozenset()


class Lstm(CourseModel):
    """The course module's LSTM."""

    replayable = True
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {
        "standard": {"steps": 1500, "batch": 64, "learning_rate": 5e-3},
        "paper": COURSE_RECIPE,
    }

    layers: int = Field(2, ge=1, le=16, description="Stacked LSTM layers.")
    dropout: float = with_default("dropout", 0.2)
    growth: float = with_default("growth", 3.0)
    learning_rate: float = with_default("learning_rate", 1e-2)

    def build(self, shape: "Shape") -> "nn.Module":
        from tccast.nets.lstm import LstmNetwork

        return LstmNetwork(shape, self.width, self.layers, self.dropout)


class TemporalTransformer(CourseModel, AttentionModel):
    """The course module's temporal Transformer. On a panel it is global, with a series embedding."""

    replayable = True
    token_seconds = 6e-6
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {
        "standard": {"steps": 1500, "batch": 64, "learning_rate": 3e-3, "dropout": 0.05},
        "paper": COURSE_RECIPE,
    }

    layers: int = Field(2, ge=1, le=16, description="Causal attention blocks.")
    dropout: float = with_default("dropout", 0.0)
    growth: float = with_default("growth", 5.0)
    learning_rate: float = with_default("learning_rate", 6e-3)

    def build(self, shape: "Shape") -> "nn.Module":
        from tccast.nets.temporal_transformer import TemporalTransformerNetwork

        return TemporalTransformerNetwork(shape, self.width, self.heads, self.layers, self.dropout)


class Tft(AttentionModel):
    """The Temporal Fusion Transformer, which takes every kind of input."""

    replayable = True
    token_seconds = 3.5e-5
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {
        "standard": {"width": 32, "heads": 4, "dropout": 0.1, "steps": 1500, "batch": 64, "learning_rate": 5e-3},
        "paper": {
            **BY_EPOCHS,
            "width": 160,
            "heads": 4,
            "dropout": 0.1,
            "epochs": 100,
            "batch": 64,
            "learning_rate": 1e-3,
            "clip": 0.01,
            "normalise": False,
        },
    }

    width: int = with_default("width", 16)
    heads: int = Field(2, ge=1, le=64, description="Attention heads. They must divide the width.")
    dropout: float = with_default("dropout", 0.0)
    steps: int | None = with_default("steps", 200)
    growth: float = with_default("growth", 3.0)
    learning_rate: float = with_default("learning_rate", 1e-2)
    clip: float | None = with_default("clip", 1.0)
    loss: Loss = with_default("loss", "quantile")

    @property
    def uses(self) -> frozenset[Input]:
        return EVERY_INPUT

    def build(self, shape: "Shape") -> "nn.Module":
        from tccast.nets.tft import TftNetwork

        return TftNetwork(shape, self.width, self.heads, self.dropout)

    def explain(self, network: Any, inputs: "Inputs") -> dict[str, Any] | None:
        # A selection with one variable has no choice to show. The others get equal parts of the whole.
        parts = {part: weights for part, weights in network.variable_weights(inputs).items() if len(weights) > 1}
        shares = {f"{name} ({part})": weight / len(parts) for part in parts for name, weight in parts[part]}
        largest_first = dict(sorted(shares.items(), key=lambda item: -item[1]))
        return {"title": "Variable selection weights on validation windows", "values": largest_first}


class PatchTst(AttentionModel):
    """Patches, channel independence and window normalisation."""

    replayable = True
    token_seconds = 1.2e-6
    flat_head = True
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {
        "standard": {"width": 64, "layers": 3, "dropout": 0.2, "steps": 1500, "batch": 128, "learning_rate": 2e-3},
        "paper": {
            **BY_EPOCHS,
            "width": 128,
            "heads": 16,
            "layers": 3,
            "dropout": 0.2,
            "epochs": 100,
            "batch": 128,
            "learning_rate": 1e-4,
            "patience": 20,
            "loss": "mse",
        },
    }

    width: int = with_default("width", 32)
    growth: float = with_default("growth", 5.0)
    batch: int = with_default("batch", 64)
    learning_rate: float = with_default("learning_rate", 6e-3)
    layers: int = Field(2, ge=1, le=16, description="Encoder blocks.")
    patch: int = Field(16, ge=1, le=1024, description="Steps in one patch; at most the lookback is used.")
    stride: int = Field(8, ge=1, le=1024, description="Steps from one patch to the next; at most a patch is used.")

    def build(self, shape: "Shape") -> "nn.Module":
        from tccast.nets.patchtst import PatchTstNetwork

        return PatchTstNetwork(shape, self.width, self.heads, self.layers, self.dropout, self.patch, self.stride)

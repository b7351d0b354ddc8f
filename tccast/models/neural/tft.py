"""The Temporal Fusion Transformer, which takes every kind of input."""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from tccast.core.model import Input
from tccast.core.options import Effort
from tccast.models.neural.network import BY_EPOCHS, EVERY_INPUT, AttentionModel
from tccast.models.neural.settings import Loss, with_default

if TYPE_CHECKING:
    from torch import nn

    from tccast.nets.inputs import Inputs, Shape


class Tft(AttentionModel):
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

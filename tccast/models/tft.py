"""The Temporal Fusion Transformer, which takes every kind of input."""

from typing import TYPE_CHECKING, Any, ClassVar

from tccast.core.model import Input
from tccast.core.options import Effort
from tccast.models.network import EVERY_INPUT, AttentionModel, Loss, with_default

if TYPE_CHECKING:
    from torch import nn

    from tccast.nets.inputs import Inputs, Shape


class Tft(AttentionModel):
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {}

    width: int = with_default("width", 16)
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

"""The course module's LSTM."""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from tccast.core.options import Effort
from tccast.models.neural.network import COURSE_RECIPE, CourseModel
from tccast.models.neural.settings import with_default

if TYPE_CHECKING:
    from torch import nn

    from tccast.nets.inputs import Shape


class Lstm(CourseModel):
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

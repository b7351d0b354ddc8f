"""Stacked LSTM layers, and a dense layer that emits the whole horizon."""

from torch import Tensor, nn

from tccast.nets.inputs import Inputs, Shape
from tccast.nets.layers import DenseHead, Dropout, lookback_columns, lookback_steps


class LstmNetwork(nn.Module):
    def __init__(self, shape: Shape, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(lookback_columns(shape), width, layers, batch_first=True)
        self.dropout = Dropout(dropout)
        self.head = DenseHead(shape, width)
        _initialise(self.lstm)

    def forward(self, inputs: Inputs) -> Tensor:
        _, (last, _) = self.lstm(lookback_steps(inputs))
        return self.head(self.dropout(last[-1]), inputs)


def _initialise(lstm: nn.LSTM) -> None:
    """Inputs that reach the gates at full strength, and cells that start out remembering.

    From torch's default, the first few hundred steps learn the level and miss the season.
    """
    for name, weights in lstm.named_parameters():
        if name.startswith("weight_ih"):
            nn.init.normal_(weights, std=weights.shape[1] ** -0.5)
        elif name.startswith("weight_hh"):
            nn.init.orthogonal_(weights)
        else:
            nn.init.zeros_(weights)
        if name.startswith("bias_ih"):
            nn.init.ones_(weights[lstm.hidden_size : 2 * lstm.hidden_size])  # the forget gate

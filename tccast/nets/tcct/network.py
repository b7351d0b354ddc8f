"""The encoder-decoder, from its parts up. Tensors are [batch, steps, width] throughout."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tccast.nets.inputs import Inputs
from tccast.nets.layers import Dropout
from tccast.nets.tcct.architecture import Architecture, distilling_taps
from tccast.nets.tcct.attention import CrossAttention, last, self_attention
from tccast.nets.tcct.kernels import FeedForward, Pointwise, TimeConvolution, as_image, as_sequence


class Embedding(nn.Module):
    """A width-3 convolution over the values, plus a projection of the calendar, plus sinusoidal positions."""

    positions: Tensor

    def __init__(self, architecture: Architecture, steps: int) -> None:
        super().__init__()
        width = architecture.width
        self.project = Pointwise(3 * architecture.inputs + architecture.features, width)
        self.dropout = Dropout(architecture.dropout)
        angles = torch.arange(steps)[:, None] * 10_000 ** (-torch.arange(0, width, 2) / width)
        self.register_buffer("positions", torch.stack([angles.sin(), angles.cos()], 2).flatten(1)[:, :width], False)

    def forward(self, values: Tensor, calendar: Tensor) -> Tensor:
        # The convolution and the projection are one product, of each step's neighbours and calendar.
        padded = functional.pad(values, (0, 0, 1, 1))
        x = self.project(torch.cat([padded[:, :-2], values, padded[:, 2:], calendar], dim=2))
        return self.dropout(x + self.positions.to(x.dtype))


class AddAndNorm(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.dropout = Dropout(architecture.dropout)
        self.norm = nn.LayerNorm(architecture.width)

    def forward(self, x: Tensor, update: Tensor) -> Tensor:
        return self.norm(x + self.dropout(update))


class EncoderBlock(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.attention = self_attention(architecture)
        self.feed_forward = FeedForward(architecture.width)
        self.after_attention, self.after_feed_forward = (AddAndNorm(architecture) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        x = self.after_attention(x, self.attention(x, x.shape[1]))
        return self.after_feed_forward(x, self.feed_forward(x))


class Distilling(nn.Module):
    """Halves the length: a plain or a dilated causal convolution, batch normalisation, ELU and a max-pool."""

    def __init__(self, architecture: Architecture, index: int) -> None:
        super().__init__()
        width, taps = architecture.width, distilling_taps(index, architecture.dilated)
        self.convolution = TimeConvolution(width, width, taps, bias=False)  # the normalisation would cancel a bias
        self.norm = nn.BatchNorm2d(width)

    def forward(self, x: Tensor) -> Tensor:
        image = as_image(self.convolution(x))
        if x.shape[0] * x.shape[1] > 1:  # one value has no statistics
            image = self.norm(image)
        # ELU is increasing, so pooling first gives the same result for half the work.
        return functional.elu(as_sequence(functional.max_pool2d(image, (1, 3), stride=(1, 2), padding=(0, 1))))


class Fold(nn.Module):
    """Cuts each block's output into consecutive pieces as long as the last block's, and joins them as channels."""

    def __init__(self, folds: list[int]) -> None:
        super().__init__()
        self.folds = folds

    def forward(self, outputs: list[Tensor]) -> Tensor:
        steps, pieces = outputs[-1].shape[1], []
        for output, folds in zip(outputs, self.folds, strict=True):
            missing = folds * steps - output.shape[1]
            pieces += (functional.pad(output, (0, 0, missing, 0)) if missing else output).split(steps, dim=1)
        return torch.cat(pieces, dim=2)


class Passthrough(nn.Module):
    def __init__(self, architecture: Architecture, blocks: int) -> None:
        super().__init__()
        self.fold = Fold(architecture.folds(blocks))
        self.transition = Pointwise(sum(self.fold.folds) * architecture.width, architecture.width)

    def forward(self, outputs: list[Tensor]) -> Tensor:
        return self.transition(self.fold(outputs))


class Stack(nn.Module):
    """One encoder: blocks with distilling between them, on the latest `steps` of the lookback."""

    def __init__(self, architecture: Architecture, blocks: int, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.blocks = nn.ModuleList(EncoderBlock(architecture) for _ in range(blocks))
        self.distilling = nn.ModuleList(
            Distilling(architecture, index) if architecture.distils else nn.Identity() for index in range(blocks - 1)
        )
        self.passthrough = Passthrough(architecture, blocks) if architecture.passthrough and blocks > 1 else None

    def forward(self, x: Tensor) -> Tensor:
        outputs = [self.blocks[0](last(x, self.steps))]
        for index, distil in enumerate(self.distilling, 1):
            outputs.append(self.blocks[index](distil(outputs[-1])))
        return outputs[-1] if self.passthrough is None else self.passthrough(outputs)


class Encoder(nn.Module):
    """One stack or, under full distilling, several, joined along time."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.stacks = nn.ModuleList(Stack(architecture, blocks, steps) for blocks, steps in architecture.stacks)
        self.norm = nn.LayerNorm(architecture.width)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(torch.cat([stack(x) for stack in self.stacks], dim=1))


class DecoderBlock(nn.Module):
    """Emits only its last `rows` steps. Nothing reads the start token's rows after the last block."""

    def __init__(self, architecture: Architecture, rows: int) -> None:
        super().__init__()
        self.rows = rows
        self.attention = self_attention(architecture, masked=True)
        self.cross_attention = CrossAttention(architecture)
        self.feed_forward = FeedForward(architecture.width)
        self.after_attention, self.after_cross, self.after_feed_forward = (AddAndNorm(architecture) for _ in range(3))

    def forward(self, x: Tensor, memory: Tensor) -> Tensor:
        x = self.after_attention(last(x, self.rows), self.attention(x, self.rows))
        x = self.after_cross(x, self.cross_attention(x, memory))
        return self.after_feed_forward(x, self.feed_forward(x))


class TcctNetwork(nn.Module):
    """Maps a lookback and the calendar to the whole horizon [batch, horizon, outputs] in one pass."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        decoded = architecture.start_token + architecture.horizon
        rows = [decoded] * (architecture.decoder_blocks - 1) + [architecture.horizon]
        self.encoder_embedding = Embedding(architecture, architecture.lookback)
        self.encoder = Encoder(architecture)
        self.decoder_embedding = Embedding(architecture, decoded)
        self.decoder = nn.ModuleList(DecoderBlock(architecture, count) for count in rows)
        self.projection = Pointwise(architecture.width, architecture.outputs)

    def forward(self, inputs: Inputs) -> Tensor:
        lookback, horizon = self.architecture.lookback, self.architecture.horizon
        memory = self.encoder(self.encoder_embedding(inputs.values, inputs.calendar[:, :lookback]))
        start = lookback - self.architecture.start_token
        token_and_placeholders = functional.pad(inputs.values[:, start:], (0, 0, 0, horizon))
        x = self.decoder_embedding(token_and_placeholders, inputs.calendar[:, start:])
        for block in self.decoder:
            x = block(x, memory)
        return self.projection(x)

"""Tensor shapes and receptive fields, worked out without building a network, for pictures."""

from dataclasses import dataclass

from tccast.nets.tcct.architecture import Architecture, distilling_taps, halved

POOL_TAPS = (-1, 0, 1)


@dataclass(frozen=True)
class Stage:
    """One box of a diagram. It emits [batch, steps, channels]."""

    name: str  # the module's path in the network; "past" and "start" are the inputs
    title: str
    steps: int
    channels: int
    sources: tuple[str, ...] = ()  # the stages that feed it


@dataclass(frozen=True)
class Reach:
    """One layer of a receptive field: which of its `steps` positions the chosen output depends on."""

    title: str
    steps: int
    positions: tuple[int, ...]


def stages(architecture: Architecture) -> list[Stage]:
    """Every stage, after those that feed it."""
    lookback, width = architecture.lookback, architecture.width
    path = [
        Stage("past", "Lookback", lookback, architecture.inputs),
        Stage("encoder_embedding", "Embedding", lookback, width, ("past",)),
    ]
    ends = []
    for index, (blocks, steps) in enumerate(architecture.stacks):
        path += _stack_stages(architecture, f"encoder.stacks.{index}", blocks, steps)
        ends.append(path[-1])
    title = "Joined along time" if len(ends) > 1 else "Encoder output"
    path.append(Stage("encoder", title, sum(end.steps for end in ends), width, tuple(e.name for e in ends)))
    return path + _decoder_stages(architecture)


def receptive_field(lookback: int, dilated: bool, blocks: int = 3, position: int = -1) -> list[Reach]:
    """What one position of the last block reads through the distilling layers alone, from the input upwards."""
    steps = halved(lookback, blocks - 1)
    positions: tuple[int, ...] = (range(steps)[position],)
    layers = []
    for index in reversed(range(blocks - 1)):
        layers.append(Reach(f"Max-pool {index + 1}", steps, positions))
        steps = halved(lookback, index)
        positions = _read(positions, POOL_TAPS, steps, stride=2)
        layers.append(Reach(f"Convolution {index + 1}", steps, positions))
        positions = _read(positions, distilling_taps(index, dilated), steps, stride=1)
    return [Reach("Input", steps, positions), *reversed(layers)]


def _read(positions: tuple[int, ...], taps: tuple[int, ...], steps: int, stride: int) -> tuple[int, ...]:
    read = {stride * position + tap for position in positions for tap in taps}
    return tuple(sorted(step for step in read if 0 <= step < steps))


def _stack_stages(architecture: Architecture, name: str, blocks: int, steps: int) -> list[Stage]:
    width, source = architecture.width, "encoder_embedding"
    path, outputs = [], []
    for index in range(blocks):
        if index and architecture.distils:
            title = f"Causal distilling, dilation {2 ** (index - 1)}" if architecture.dilated else "Distilling"
            steps = halved(steps)
            path.append(Stage(f"{name}.distilling.{index - 1}", title, steps, width, (source,)))
            source = path[-1].name
        title = f"{architecture.block_title} block"
        path.append(Stage(f"{name}.blocks.{index}", title, steps, width, (source,)))
        source = path[-1].name
        outputs.append(source)
    if architecture.passthrough and blocks > 1:
        channels, fold = width * sum(architecture.folds(blocks)), f"{name}.passthrough.fold"
        path.append(Stage(fold, "Passthrough", steps, channels, tuple(outputs)))
        path.append(Stage(f"{name}.passthrough.transition", "Transition", steps, width, (fold,)))
    return path


def _decoder_stages(architecture: Architecture) -> list[Stage]:
    horizon, width = architecture.horizon, architecture.width
    steps = architecture.start_token + horizon
    path = [
        Stage("start", "Start token and placeholders", steps, architecture.inputs),
        Stage("decoder_embedding", "Embedding", steps, width, ("start",)),
    ]
    title = f"Masked {architecture.block_title} and cross-attention block"
    for index in range(architecture.decoder_blocks):
        rows = horizon if index == architecture.decoder_blocks - 1 else steps
        path.append(Stage(f"decoder.{index}", title, rows, width, (path[-1].name, "encoder")))
    return [*path, Stage("projection", "Forecast", horizon, architecture.outputs, (path[-1].name,))]

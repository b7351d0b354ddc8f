"""The switches and sizes that pick one network out of the family."""

import math
from dataclasses import dataclass
from typing import Literal

AttentionKind = Literal["probsparse", "logsparse", "full"]
EncoderKind = Literal["distilling", "full_distilling", "plain"]

ATTENTION_TITLES = {"probsparse": "ProbSparse", "logsparse": "LogSparse", "full": "Full"}


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The defaults are Informer at the paper's size."""

    attention: AttentionKind = "probsparse"
    csp: bool = False
    dilated: bool = False
    passthrough: bool = False
    encoder: EncoderKind = "distilling"

    width: int = 512
    heads: int = 8
    encoder_blocks: int = 3
    decoder_blocks: int = 2
    factor: int = 5  # ProbSparse's c
    dropout: float = 0.05

    lookback: int = 384
    start_token: int = 384  # at most the lookback
    horizon: int = 48
    inputs: int = 1  # channels read; the first `outputs` of them are forecast
    outputs: int = 1
    features: int = 0  # calendar columns, known over the horizon too

    @property
    def distils(self) -> bool:
        return self.encoder != "plain"

    @property
    def stacks(self) -> list[tuple[int, int]]:
        """(blocks, latest steps read) of each encoder. Under full distilling, all of them end at the same length."""
        count = self.encoder_blocks if self.encoder == "full_distilling" else 1
        return [(self.encoder_blocks - index, halved(self.lookback, index)) for index in range(count)]

    @property
    def block_title(self) -> str:
        return f"{ATTENTION_TITLES[self.attention]} {'CSPAttention' if self.csp else 'self-attention'}"

    def folds(self, blocks: int) -> list[int]:
        """Into how many pieces passthrough cuts each block's output: 4, 2 and 1 for three distilled blocks."""
        return [2**later if self.distils else 1 for later in reversed(range(blocks))]


def halved(steps: int, times: int = 1) -> int:
    """The length after distilling. It rounds up, so that no step of an odd length is lost."""
    return -(-steps // 2**times)


def distilling_taps(index: int, dilated: bool) -> tuple[int, int, int]:
    """The steps that a distilling convolution reads, relative to the one that it writes. `index` counts from 0."""
    return (-2 * 2**index, -(2**index), 0) if dilated else (-1, 0, 1)


def probsparse_count(steps: int, factor: int) -> int:
    """c * ceil(ln L): how many keys are sampled, and how many queries attend in full."""
    return min(steps, max(1, factor * math.ceil(math.log(steps))))


def logsparse_distances(steps: int) -> list[int]:
    """How far back a position looks: itself, the ceil(log2 L) steps before it, and every power of two."""
    doublings = (steps - 1).bit_length()
    return sorted({*range(doublings + 1), *(2**power for power in range(doublings))})

"""How long a network trains. It needs no torch, so that the time can be estimated before a run."""

import math
from dataclasses import dataclass

from tccast.models.neural.settings import NetworkSettings

WINDOWS_BEFORE_GROWTH = 10_000
CHECKS = 10  # of the validation loss, within a budget of steps
WARM_UP = 0.1  # the share of a cosine schedule in which the learning rate rises
EXTENSION_SHARE = 0.5  # of the budget, added to learn the validation block. With less, a new pattern is half learnt


def extension_steps(steps: int) -> int:
    return math.ceil(EXTENSION_SHARE * steps)


@dataclass(frozen=True)
class Budget:
    """How many steps to take, and at which learning rates."""

    model: NetworkSettings
    windows: int
    batch: int

    @property
    def epoch(self) -> int:
        return self.windows // self.batch

    @property
    def steps(self) -> int:
        """A batch that had to shrink takes more steps, so that as many windows are seen."""
        if self.model.steps is None:
            return self.model.epochs * self.epoch
        growth = min(max(math.sqrt(self.windows / WINDOWS_BEFORE_GROWTH), 1), self.model.growth)
        wanted = round(growth * self.model.steps * min(self.model.batch, self.windows) / self.batch)
        return min(wanted, self.model.epochs * self.epoch)

    @property
    def check_every(self) -> int:
        return self.epoch if self.model.steps is None else math.ceil(self.steps / CHECKS)

    def learning_rate(self, step: int) -> float:
        """For the step that follows `step` others."""
        if self.model.schedule == "constant":
            return self.model.learning_rate
        if self.model.schedule == "halving":
            return self.model.learning_rate * 0.5 ** (step // self.epoch)
        rising = min(1.0, (step + 1) / (WARM_UP * self.steps))
        return self.model.learning_rate * rising * (1 + math.cos(math.pi * step / self.steps)) / 2

"""The training loop: a budget of steps, checks on the validation block, and the best weights kept."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from tccast.core.errors import Unsuitable
from tccast.core.model import Context, Progress
from tccast.models.neural.budget import Budget
from tccast.models.neural.settings import NetworkSettings
from tccast.models.neural.step import TrainingStep
from tccast.models.neural.windows import DeviceWindows
from tccast.models.sampling import evenly
from tccast.nets.device import choose_precision, device_name, precision_name
from tccast.nets.replay import replayed

VALIDATION_SHARE = 0.25  # windows in one check, for each window trained on since the last
VALIDATION_WINDOWS = (128, 4096)  # the bounds on that number
REPORT_EVERY = 50  # steps
INFERENCE_BATCHES = 4  # without gradients, this many training batches take no more memory than one with them


def learner(step: TrainingStep, windows: DeviceWindows, end: int) -> Callable[[Tensor, float], Tensor]:
    """Takes one step on the windows at some pairs, at a learning rate."""

    def learn(pairs: Tensor, learning_rate: float | Tensor) -> Tensor:
        return step(windows.gather(pairs, end), learning_rate)

    return replayed(learn, windows.device) if step.model.replayable else learn


@dataclass
class Training:
    model: NetworkSettings
    windows: DeviceWindows
    pairs: np.ndarray  # the training windows
    budget: Budget
    end: int  # of the validation block
    context: Context

    def __post_init__(self) -> None:
        objective, device = self.model.objective(self.context.aim, self.context.levels), self.windows.device
        self.network = self.model.build(self.windows.shape(objective.size)).to(device)
        precision = choose_precision(self.model.precision, device, self.model.width, self.model.bfloat16_width)
        self.step = TrainingStep(self.model, self.network, precision, objective)
        self.learn = learner(self.step, self.windows, self.context.validation_start)
        self.steps, self.best_step, self.best_loss = 0, 0, math.inf

    def run(self) -> None:
        budget, batches = self.budget, self.batches()
        best_weights = {}
        for start in range(0, budget.steps, budget.check_every):
            self.steps = min(start + budget.check_every, budget.steps)
            train_loss = self._take_steps(batches, start, self.steps)
            validation_loss = self._validate() if len(self._validation) else None
            if not math.isfinite(train_loss + (validation_loss or 0)):
                self._diverged()
                break
            self.context.report(Progress(self.steps / budget.steps, self.steps, train_loss, validation_loss))
            if validation_loss is None or validation_loss < self.best_loss:
                self.best_loss, self.best_step = validation_loss or 0.0, self.steps
                best_weights = {name: weights.clone() for name, weights in self.network.state_dict().items()}
            elif self.steps - self.best_step >= self.model.patience * budget.check_every:
                break
        self.network.load_state_dict(best_weights)
        self.network.eval()

    def batches(self) -> Iterator[Tensor]:
        """Shuffled anew for each epoch. Only the windows that the budget reaches are drawn."""
        random, budget = np.random.default_rng(self.context.seed), self.budget
        while True:
            drawn = random.choice(self.pairs, min(budget.epoch, budget.steps) * budget.batch, replace=False)
            yield from self.windows.place(drawn).split(budget.batch)

    def _take_steps(self, batches: Iterator[Tensor], start: int, stop: int) -> float:
        """Take the steps from `start` to `stop`, and return their mean loss."""
        self.network.train()
        total = torch.zeros((), device=self.windows.device)
        for step, pairs in enumerate(islice(batches, stop - start), start):
            total += self.learn(pairs, self.budget.learning_rate(step))
            if (step + 1 - start) % REPORT_EVERY == 0:
                self.context.report(Progress((step + 1) / self.budget.steps))
        return total.item() / (stop - start)

    @cached_property
    def _validation(self) -> Tensor:
        """A sample spread evenly over time. Horizons are whole where the block has room, and cut short otherwise."""
        start = self.context.validation_start
        pairs = self.windows.pairs(start, self.end)
        pairs = pairs[pairs[:, 1] <= max(self.end - self.windows.horizon, (start + self.end - 1) // 2)]
        most = int(np.clip(VALIDATION_SHARE * self.budget.check_every * self.budget.batch, *VALIDATION_WINDOWS))
        if len(pairs) > most:
            pairs = pairs[np.argsort(pairs[:, 1], kind="stable")][evenly(len(pairs), most)]
        return self.windows.place(pairs)

    @torch.no_grad()
    def _validate(self) -> float:
        self.network.eval()
        totals = torch.zeros(2, device=self.windows.device)
        for pairs in self._validation.split(INFERENCE_BATCHES * self.budget.batch):
            batch = self.windows.gather(pairs, self.end)
            totals += torch.stack([self.step.summed_loss(batch), batch.observed.sum()])
        loss, count = totals.tolist()
        return loss / count

    def _diverged(self) -> None:
        if self.best_step == 0:
            raise Unsuitable("Training diverged: the loss is not finite. Lower the learning rate.")
        self.context.note(f"Training diverged by step {self.steps}; the weights from step {self.best_step} were kept.")

    @torch.no_grad()
    def record(self) -> None:
        """Leave the facts of the training with the result."""
        self.context.details.update(
            device=device_name(self.windows.device),
            precision=precision_name(self.step.precision),
            parameters=sum(weights.numel() for weights in self.network.parameters()),
            steps=self.steps,
            best_step=self.best_step,
            batch=self.budget.batch,
            window_normalisation=self.model.normalise,
        )
        if self.model.normalise:
            self.context.note("Each window is normalised by its own lookback.")
        if not len(self._validation):
            self.context.note("The validation block has no usable window, so training did not stop early.")
            return
        self.context.details["validation_loss"] = self.best_loss
        sample = self._validation[:: math.ceil(len(self._validation) / (INFERENCE_BATCHES * self.budget.batch))]
        if explanation := self.model.explain(self.network, self.windows.gather(sample, self.end).inputs):
            self.context.details["explanation"] = explanation

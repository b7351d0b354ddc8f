"""The training step on a CUDA device, beside a plain float32 loop over the same network and windows."""

import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor

import tccast
from benchmarks.printing import print_table
from tccast.core.history import History
from tccast.core.options import Effort, TaskOptions
from tccast.evaluation.backtest import context_for
from tccast.evaluation.planning import plan
from tccast.models.catalogue import find
from tccast.models.neural.budget import Budget
from tccast.models.neural.encoding import Encoding
from tccast.models.neural.network import NetworkModel
from tccast.models.neural.trainer import Training
from tccast.models.neural.windows import DeviceWindows
from tccast.nets.device import choose_device, device_name, precision_name

MODELS = ("lstm", "temporal_transformer", "tft", "patchtst", "informer", "tcct_3", "transformer", "logtrans")
WARM_UP, ROUNDS, STEPS = 5, 5, 10
Learn = Callable[[Tensor, float], Tensor]


def training(name: str, effort: Effort, **settings: object) -> Training:
    """The course's networks get the module's windows. The TCCT family gets seven channels, as on ETT."""
    is_tcct = find(name).family == "TCCT"
    model = find(name).configure(effort, ({"mode": "multivariate"} if is_tcct else {}) | settings)
    assert isinstance(model, NetworkModel)
    lookback, horizon = ((384 if effort == "paper" else 96), 48) if is_tcct else (90, 28)
    chain = tccast.load("pharmacy-chain")
    dataset = chain.select(chain.series[:7])
    task = plan(dataset, TaskOptions(horizon=horizon, lookback=lookback, origins=1))
    history = History.of(dataset, task, model.uses).cut(task.first_origin)
    encoding = Encoding(model, history, task.validation_start)
    windows = DeviceWindows(encoding, history, lookback, model.normalise, choose_device("cuda"))
    pairs = windows.pairs(1, task.validation_start)
    return Training(model, windows, pairs, Budget(model, len(pairs), model.batch), history.steps, context_for(task))


def plain_loop(run: Training) -> Learn:
    """Torch's defaults throughout. It never reads the loss back, which would slow it further."""
    optimiser = torch.optim.Adam(run.network.parameters(), run.model.learning_rate)

    def learn(pairs: Tensor, _: float) -> Tensor:
        batch = run.windows.gather(pairs, run.context.validation_start)
        optimiser.zero_grad()
        loss = run.step.summed_loss(batch) / batch.observed.sum()
        loss.backward()
        if run.model.clip:
            torch.nn.utils.clip_grad_norm_(run.network.parameters(), run.model.clip)
        optimiser.step()
        return loss.detach()

    return learn


def step_milliseconds(run: Training, learn: Learn) -> float:
    """The median of several rounds."""
    batches, rate = run.batches(), run.model.learning_rate

    def seconds(steps: int) -> float:
        started = time.perf_counter()
        for _ in range(steps):
            learn(next(batches), rate)
        torch.cuda.synchronize()
        return time.perf_counter() - started

    seconds(WARM_UP)
    median = statistics.median(seconds(STEPS) for _ in range(ROUNDS))
    return 1000 * median / STEPS


def row(name: str, effort: Effort) -> list[object]:
    run = training(name, effort, precision="float32")
    plain_ms = step_milliseconds(run, plain_loop(run))
    run = training(name, effort)
    ms = step_milliseconds(run, run.learn)
    times = (f"{ms:.2f}", f"{plain_ms:.2f}", f"{plain_ms / ms:.1f}x")
    return [name, effort, precision_name(run.step.precision), *times]


def main() -> None:
    print_table(
        f"One training step on {device_name(choose_device('cuda'))}, torch {torch.__version__}",
        ["Model", "Effort", "Precision", "ms", "Plain ms", "Speed-up"],
        (row(name, effort) for effort in ("quick", "paper") for name in MODELS),
    )

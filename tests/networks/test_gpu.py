"""Training on a CUDA device, where the step is recorded once and replayed."""

import pytest
import torch
from torch.nn.utils import parameters_to_vector

from tccast.models.lstm import Lstm
from tccast.models.training.trainer import learner
from tccast.nets.replay import EAGER_CALLS, Replay
from tests.builders import evaluate
from tests.networks.preparing import NAMES, panel, prepared, step_and_windows

pytestmark = pytest.mark.gpu
CUDA = torch.device("cuda:0")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_network_learns_a_season(name, precision):
    scores, _, context = evaluate(name, panel(), {"precision": precision}, horizon=7)
    assert context.details["device"].startswith("cuda")
    assert scores["mase"] < 1.1


@pytest.mark.parametrize("name", NAMES)
def test_replayed_steps_follow_new_windows_and_rates_as_plain_steps_do(name):
    def train(replay):
        torch.manual_seed(0)
        step, windows, _ = step_and_windows(name, CUDA, dropout=0.0)
        first = parameters_to_vector(step.weights).detach()
        learn = learner(step, windows, 100) if replay else lambda pairs, rate: step(windows.gather(pairs, 100), rate)
        assert isinstance(learn, Replay) == replay
        batches = windows.place(windows.pairs(1, 100)[:64]).split(8)
        losses = [learn(pairs, 1e-5 * (1 + index)).item() for index, pairs in enumerate(batches)]
        return losses, parameters_to_vector(step.weights).detach() - first

    (losses, moved), (plain_losses, plain_moved) = train(replay=True), train(replay=False)
    assert losses == pytest.approx(plain_losses, rel=1e-3)
    assert (moved - plain_moved).norm() < 0.05 * plain_moved.norm()


def test_each_replay_draws_new_dropout_masks():
    step, windows, pairs = step_and_windows("lstm", CUDA, dropout=0.5)
    learn = learner(step, windows, 100)
    assert len({learn(pairs, 0.0).item() for _ in range(10)}) == 10


@pytest.mark.parametrize("name", NAMES)
def test_a_step_never_makes_the_host_wait(name):
    step, windows, pairs = step_and_windows(name, CUDA)
    learn = learner(step, windows, 100)
    for _ in range(EAGER_CALLS + 1):
        learn(pairs, 1e-3)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = learn(pairs, 1e-3)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


def test_a_users_network_is_not_replayed_and_so_may_read_values_back():
    seen = []

    class Reading(Lstm):
        def build(self, shape):
            network = super().build(shape)
            network.register_forward_hook(lambda _, inputs, output: seen.append(output.sum().item()))
            return network

    _, history, context = prepared("lstm", device="cuda")
    Reading(steps=20, patience=100).fit(history, context)
    assert len(seen) > 20


def test_a_full_gpu_gives_smaller_batches():
    model, history, context = prepared("tcct_3", device="cuda", width=512, batch=256, steps=8)
    torch.cuda.reset_peak_memory_stats()
    model.fit(history, context)
    needed = torch.cuda.max_memory_reserved()
    torch.cuda.empty_cache()
    held = torch.cuda.memory_reserved()
    torch.cuda.set_per_process_memory_fraction((held + 0.6 * (needed - held)) / torch.cuda.mem_get_info()[1])
    try:
        model.fit(history, context)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert context.details["batch"] < 256
    assert any("ran out of memory" in note for note in context.notes)

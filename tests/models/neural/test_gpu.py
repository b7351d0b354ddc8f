"""Training on a CUDA device, where the step is recorded once and replayed."""

import pytest
import torch
from torch.nn.utils import parameters_to_vector

from tccast.models.neural.models import Lstm
from tccast.models.neural.trainer import learner
from tccast.nets.replay import EAGER_CALLS, Replay
from tccast.profiling.measure import measure
from tccast.profiling.points import Probe
from tests.builders import evaluate
from tests.models.neural.preparing import NAMES, panel, prepared, step_and_windows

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


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_a_full_gpu_gives_smaller_batches(share):
    """The share decides whether memory runs out in the first steps, or later."""
    sizes = {"width": 256, "layers": 8, "batch": 256, "steps": 8, "precision": "float32"}
    model, history, context = prepared("temporal_transformer", device="cuda", **sizes)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    model.fit(history, context)
    needed, whole = torch.cuda.max_memory_reserved(), context.details["batch"]
    torch.cuda.empty_cache()
    held = torch.cuda.memory_reserved()
    torch.cuda.set_per_process_memory_fraction((held + share * (needed - held)) / torch.cuda.mem_get_info()[1])
    try:
        model.fit(history, context)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert context.details["batch"] < whole
    assert any("ran out of memory" in note for note in context.notes)


def test_fitting_again_and_again_keeps_no_memory():
    model, history, context = prepared("lstm", device="cuda", steps=8)
    held = []
    for _ in range(4):
        model.fit(history, context)
        held.append(torch.cuda.memory_allocated())
    assert held[3] <= held[1]


def test_a_longer_input_takes_more_memory_on_the_curves():
    short, long = (measure(Probe(model="tcct_3", length=length, batch=32, device="cuda")) for length in (96, 3072))
    assert short.device.startswith("cuda")
    assert short.step_ms and short.inference_ms and long.peak_mb > 10 * short.peak_mb

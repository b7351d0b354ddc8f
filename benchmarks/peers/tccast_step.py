"""Prints the seconds of each training step of a preset at the paper's size, on one channel as the peer has."""

import sys
import time

import torch

from tccast.models.catalogue import find
from tccast.models.neural.step import TrainingStep, synthetic_batch
from tccast.nets.inputs import Shape

if __name__ == "__main__":
    preset, precision = sys.argv[1:3]
    lookback, horizon, size, steps = map(int, sys.argv[3:])
    model, shape = find(preset).configure("paper"), Shape(lookback, horizon)
    step = TrainingStep(model, model.build(shape), getattr(torch, precision))
    batch = synthetic_batch(shape, size, torch.device("cpu"))
    for _ in range(steps):
        started = time.perf_counter()
        step(batch, model.learning_rate)
        print(time.perf_counter() - started)

"""Prints the seconds of each training step of neuralforecast's Informer at the paper's size, in a bare loop."""

import sys
import time

import torch
from neuralforecast.models import Informer

if __name__ == "__main__":
    lookback, horizon, batch, steps = map(int, sys.argv[1:])
    network = Informer(
        horizon,
        lookback,
        decoder_input_size_multiplier=(lookback - 1.5) / lookback,  # its start token must be shorter than the lookback
        hidden_size=512,
        conv_hidden_size=2048,
        n_head=8,
        factor=5,
        encoder_layers=3,
        decoder_layers=2,
    )
    optimiser = torch.optim.Adam(network.parameters(), 1e-4)
    windows, truth = {"insample_y": torch.randn(batch, lookback, 1), "futr_exog": None}, torch.randn(batch, horizon, 1)
    for _ in range(steps):
        started = time.perf_counter()
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(network(windows), truth).backward()
        optimiser.step()
        print(time.perf_counter() - started)

"""Training steps in PyTorch on one thread, with clipped gradients and fused Adam like ours."""

import statistics
import time

import torch
from torch import nn

# The side of the images, and the channels of three 4x4 convolutions of stride 2.
CONVOLUTIONS = {64: (32, 64, 64), 24: (32, 48, 64)}


def step_seconds(net, inputs, targets):
    """The median of the faster of two forms: eager, and with the loss compiled."""
    torch.set_num_threads(1)
    weights = list(net.parameters())
    optimiser = torch.optim.Adam(weights, 1e-5, fused=True)

    def loss():
        return nn.functional.mse_loss(net(inputs), targets)

    def seconds(loss):
        began = time.perf_counter()
        optimiser.zero_grad()
        loss().backward()
        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimiser.step()
        return time.perf_counter() - began

    def median(loss):
        seconds(loss)
        return statistics.median(seconds(loss) for _ in range(int(2 / seconds(loss)) + 20))

    torch.compiler.reset()
    return min(median(loss), median(torch.compile(loss)))


def dense_seconds(sizes):
    inputs, first, second, outputs = sizes
    hidden = [nn.Linear(inputs, first), nn.ReLU(True), nn.Linear(first, second), nn.ReLU(True)]
    net = nn.Sequential(*hidden, nn.Linear(second, outputs))
    return step_seconds(net, torch.rand(256, inputs), torch.rand(256, outputs))


def convolution_seconds(side):
    channels, layers = CONVOLUTIONS[side], []
    for inputs, outputs in zip((3, *channels), channels, strict=False):
        layers += [nn.Conv2d(inputs, outputs, 4, 2, 1), nn.ReLU(True)]
    net = nn.Sequential(*layers, nn.Flatten(), nn.Linear(channels[-1] * (side // 8) ** 2, 16))
    images, targets = torch.rand(64, 3, side, side), torch.rand(64, 16)
    return min(
        step_seconds(net.to(memory_format=layout), images.to(memory_format=layout), targets)
        for layout in (torch.contiguous_format, torch.channels_last)
    )

"""Times a convolution training step here and in PyTorch, each on one thread. It needs torch."""

import json
import statistics
import subprocess
import time
from pathlib import Path

import torch

REPOSITORY = Path(__file__).parents[1]
BATCH = 64
# The side of the images, and the channels of three 4x4 convolutions of stride 2.
SIZES = {64: (32, 64, 64), 24: (32, 48, 64)}


def pytorch_seconds(side: int, layout: torch.memory_format) -> float:
    layers: list[torch.nn.Module] = []
    for inputs, outputs in zip((3, *SIZES[side]), SIZES[side], strict=False):
        layers += [torch.nn.Conv2d(inputs, outputs, 4, 2, 1), torch.nn.ReLU(inplace=True)]
    head = torch.nn.Linear(SIZES[side][-1] * (side // 8) ** 2, 16)
    net = torch.nn.Sequential(*layers, torch.nn.Flatten(), head).to(memory_format=layout)
    optimiser = torch.optim.Adam(net.parameters(), 1e-5, fused=True)
    images = torch.rand(BATCH, 3, side, side).contiguous(memory_format=layout)
    targets, times = torch.rand(BATCH, 16), []
    for _ in range(120):
        started = time.perf_counter()
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(net(images), targets).backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0)
        optimiser.step()
        times.append(time.perf_counter() - started)
    return statistics.median(times[20:])


def main() -> None:
    torch.set_num_threads(1)
    bench = ["cargo", "bench", "--quiet", "--bench", "speed", "--", "convolution"]
    subprocess.run(bench, cwd=REPOSITORY, check=True, stdout=subprocess.DEVNULL)
    print("| Images | Ours, frames/s | PyTorch, its faster layout | Ratio |\n|---|---|---|---|")
    for side in SIZES:
        estimates = REPOSITORY / f"target/criterion/convolution/{side} px/new/estimates.json"
        ours = json.loads(estimates.read_text())["median"]["point_estimate"] / 1e9
        layouts = (torch.contiguous_format, torch.channels_last)
        theirs = min(pytorch_seconds(side, layout) for layout in layouts)
        print(f"| {side} px | {BATCH / ours:,.0f} | {BATCH / theirs:,.0f} | {theirs / ours:.2f} |")


if __name__ == "__main__":
    main()

"""Measures us beside each peer and prints the table of docs/speed.md. `scripts/peers.sh` runs it."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import pace
import pytorch
import sb3
import twin

REPOSITORY = Path(__file__).parents[2]


def output(*command):
    return subprocess.run(command, cwd=REPOSITORY, check=True, stdout=subprocess.PIPE).stdout


def criterion(pattern):
    """The median seconds of each benchmark that matches, by name."""
    began = time.time()
    output("cargo", "bench", "--quiet", "--bench", "speed", "--", "--quiet", pattern)
    seconds = {}
    for path in REPOSITORY.glob("target/criterion/**/new/estimates.json"):
        if path.stat().st_mtime > began:
            name = json.loads(path.with_name("benchmark.json").read_text())["full_id"]
            seconds[name] = json.loads(path.read_text())["median"]["point_estimate"] / 1e9
    return seconds


def rate_row(work, peer, ours, theirs):
    figures = [f"{rate:,.0f}" if rate > 100 else f"{rate:.1f}" for rate in (ours, theirs)]
    return work, peer, *figures, ours / theirs


def time_row(work, peer, ours, theirs):
    return *rate_row(work, peer, ours, theirs)[:4], theirs / ours


def physics(_):
    ours = criterion("^physics/.*/[38] objects")
    for (blocks, is_shaking), (rate, substeps, _) in twin.best_rates().items():
        kind = "shaking" if is_shaking else "random"
        seconds = ours[f"physics/{kind}/{blocks} objects"]
        work, peer = f"Steps/s, {blocks} blocks, {kind}", f"MuJoCo twin, {substeps} substeps"
        yield rate_row(work, peer, twin.EPISODE_STEPS / seconds, rate)


def threads(_):
    ours = criterion("^vector env")
    one, two = (64 * twin.EPISODE_STEPS / ours[f"vector env/{n} threads"] for n in (1, 2))
    yield rate_row("Steps/s, 64 envs on 2 threads", "Ourselves on 1", two, one)
    envs = gym.make_vec("valuespace/Tabletop-v0", blocks=3, num_envs=64, threads=2)
    python = pace.steps_per_second(envs, twin.EPISODE_STEPS, 20)
    yield rate_row("The same from Python", "Ourselves from Rust", python, two)


def networks(_):
    for name, seconds in sorted(criterion("^update").items()):
        sizes = name.removeprefix("update/")
        theirs = pytorch.dense_seconds([int(size) for size in sizes.split("-")])
        yield time_row(f"µs an update, {sizes}", "PyTorch", 1e6 * seconds, 1e6 * theirs)
    ours = criterion("^convolution")
    for side in pytorch.CONVOLUTIONS:
        rates = 64 / ours[f"convolution/{side} px"], 64 / pytorch.convolution_seconds(side)
        yield rate_row(f"Images/s in training, {side} px", "PyTorch", *rates)


def pick(_):
    race = json.loads(output("cargo", "bench", "--quiet", "--bench", "pick"))
    ours = race["seconds"]
    theirs = [sb3.seconds_to_learn(race, seed) for seed in range(len(ours))]
    print(f"pick, seconds by seed: {ours} against {theirs}", file=sys.stderr)
    medians = map(statistics.median, (ours, theirs))
    yield time_row("Seconds until `pick` reaches 95%", "Stable-Baselines3 PPO", *medians)


def train(options):
    def seconds(command):
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            output(command, "train", "--out", folder, "--threads", "2")
            return time.perf_counter() - began

    if options.other_build:
        times = seconds(REPOSITORY / "target/release/valuespace"), seconds(options.other_build)
        yield time_row("Seconds for `train`", "The other build", *times)


def main():
    parts = {part.__name__: part for part in (physics, threads, networks, pick, train)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--other-build", type=Path, help="a binary to race `train` against")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    print("| Work | Peer | Ours | Theirs | Speed-up |\n|---|---|---|---|---|")
    for name in options.only:
        for *cells, ratio in parts[name](options):
            print("|", " | ".join(cells), f"| {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()

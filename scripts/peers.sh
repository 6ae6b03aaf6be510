#!/usr/bin/env bash
# Prints the peers' table of docs/speed.md, from one run on an otherwise idle machine. The first run
# installs the peers under target/. `--help` lists the flags.
set -euo pipefail
cd "$(dirname "$0")/.."

peers=target/peers
[ -x "$peers/bin/pip" ] || python3 -m venv "$peers"
"$peers/bin/pip" install --quiet --no-compile . mujoco==4.2.0 stable-baselines3==2.9.2 torch==2.16.0

cargo build --release --quiet
"$peers/bin/python" benches/peers/table.py "$@"

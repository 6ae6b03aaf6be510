#!/usr/bin/env bash
# Prints the peers' table of docs/speed.md, from one run on an otherwise idle machine. The first run
# installs the peers under target/. `--help` lists the flags.
set -euo pipefail
cd "$(dirname "$0")/.."

install() {
    local environment=target/peers/$1
    shift
    [ -d "$environment" ] || python3 -m venv "$environment"
    "$environment/bin/pip" install --quiet --no-compile "$@"
}
install main . mujoco==4.2.0 stable-baselines3==2.9.2 torch==2.16.0
# Fetch does not load in later versions of MuJoCo.
install arms mujoco==3.3.7 gymnasium-robotics==1.4.2 ogbench==1.2.2

cargo build --release --quiet
target/peers/main/bin/python benches/peers/table.py --arms-python target/peers/arms/bin/python "$@"

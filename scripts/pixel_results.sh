#!/usr/bin/env bash
# Prints the task table of docs/pixels.md. Extra flags, such as `--agent DIR`, go to every command.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --quiet
extra=("$@")

# Successes of 200, on a seed that was never used while tuning.
successes() {
    target/release/valuespace run --observe pixels --episodes 200 --seed 4242 --json "$@" \
        ${extra[@]+"${extra[@]}"} | sed -E 's/.*"successes":([0-9]+).*/\1/'
}

held_out=(--shift table,light,camera,odd-distractors --distractors 8)
echo '| Task | Plain | Held-out look and 8 held-out distractors |'
echo '|---|---|---|'
for task in stow retrieve swap; do
    echo "| \`$task\` | $(successes --task $task) | $(successes --task $task "${held_out[@]}") |"
done

#!/usr/bin/env bash
# Prints the table of docs/benchmark.md that sets one replayed plan for each task beside `mpc`.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --quiet
valuespace=target/release/valuespace
plans=$(mktemp -d)
trap 'rm -rf "$plans"' EXIT

# Of 200 episodes of each task, on a seed that was never used while tuning.
successes() {
    local chooser=$1 total=0 task choice summary
    shift
    for task in stow retrieve swap; do
        choice=(--planner mpc)
        [ "$chooser" = mpc ] || choice=(--plan "$plans/$task/plan.txt")
        summary=$("$valuespace" run --task "$task" "${choice[@]}" "$@" --episodes 200 --seed 4242 --json)
        total=$((total + $(sed -E 's/.*"successes":([0-9]+).*/\1/' <<<"$summary")))
    done
    echo "$total"
}

for task in stow retrieve swap; do
    "$valuespace" rules --task "$task" --out "$plans/$task" >/dev/null 2>&1
done
shifts=(--blocks 6 --shift odd-distractors,odd-blocks,physics,in-drawer,beside,moving,hand-start)
echo '| Skills chosen by | 16 distractors | All shifts together |'
echo '|---|---|---|'
for chooser in script mpc; do
    echo "| \`$chooser\` | $(successes $chooser --distractors 16) | $(successes $chooser --distractors 16 "${shifts[@]}") |"
done

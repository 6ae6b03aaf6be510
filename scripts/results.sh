#!/usr/bin/env bash
# Prints the skill and task tables of docs/results.md. Extra flags, such as `--agent DIR`, are
# passed to every command.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --quiet
valuespace=target/release/valuespace
# Never used while tuning.
seed=4242
extra=("$@")

row() {
    local episodes=$1
    shift
    "$valuespace" run "$@" --episodes "$episodes" --seed "$seed" --json ${extra[@]+"${extra[@]}"} |
        awk -v RS=, -F: -v flags="$*" '
            { gsub(/[{}"\n]/, ""); field[$1] = $2 }
            END {
                fewest = field["mean_optimal_skills"] + 0
                printf "| `%s` | %d of %d | %.1f%% | %.2f | %.2f | %.2f |\n", flags,
                    field["successes"], field["episodes"], 100 * field["successes"] / field["episodes"],
                    fewest, fewest ? field["mean_skills"] / fewest : 0, field["decision_ms"]
            }'
}

"$valuespace" skills --seed "$seed" ${extra[@]+"${extra[@]}"}
echo
echo '| Flags of `run` | Successes | Share | Fewest skills | Used ÷ fewest | Decision, ms |'
echo '|---|---|---|---|---|---|'
for task in stow retrieve swap; do
    row 500 --task "$task"
done
for task in stow retrieve swap; do
    row 200 --task "$task" --planner search
    row 200 --task "$task" --planner policy
    row 200 --task "$task" --planner symbolic
    row 200 --task "$task" --values critic
done
for planner in mpc search policy symbolic; do
    row 200 --planner "$planner" --task tidy --blocks 4
    row 200 --planner "$planner" --task tidy --blocks 6
    row 200 --planner "$planner" --task tower --blocks 4
    row 200 --planner "$planner" --task rearrange --blocks 5
    row 200 --planner "$planner" --task rearrange --blocks 10
    row 200 --planner "$planner" --task swap --disturb
done
for blocks in 3 4 5; do
    row 200 --planner search --task random --blocks "$blocks"
done
row 200 --planner search --task tower --blocks 5
row 200 --planner search --task swap --blocks 10 --distractors 16

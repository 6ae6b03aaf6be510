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
                printf "| `%s` | %d of %d | %.1f%% | %d | %.2f | %.2f | %.2f |\n", flags,
                    field["successes"], field["episodes"], 100 * field["successes"] / field["episodes"],
                    field["false_claims"], fewest, fewest ? field["mean_skills"] / fewest : 0, field["decision_ms"]
            }'
}

"$valuespace" skills --seed "$seed" ${extra[@]+"${extra[@]}"}
echo
echo '| Flags of `run` | Successes | Share | False claims | Fewest skills | Used ÷ fewest | Decision, ms |'
echo '|---|---|---|---|---|---|---|'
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
    row 200 --planner "$planner" --task swap --disturb
done
for size in tidy:6 tower:5 rearrange:10 random:8; do
    row 200 --planner symbolic --task "${size%:*}" --blocks "${size#*:}"
done
row 200 --task swap --blocks 10 --distractors 16

# Successes of 200, skills used for each of the fewest, and processor seconds for an episode.
timed() {
    local TIMEFORMAT='user:%U,system:%S'
    { time "$valuespace" run "$@" --episodes 200 --seed "$seed" --json ${extra[@]+"${extra[@]}"}; } 2>&1 |
        tr '\n' , | awk -v RS=, -F: '
            { gsub(/[{}"]/, ""); field[$1] = $2 }
            END {
                fewest = field["mean_optimal_skills"] + 0
                printf " %d | %.2f | %.3f |", field["successes"], fewest ? field["mean_skills"] / fewest : 0,
                    (field["user"] + field["system"]) / 200
            }'
}

echo
echo '| Task | `mpc` | Skills | Seconds | `search` | Skills | Seconds | `policy` | Skills | Seconds |'
echo '|---|---|---|---|---|---|---|---|---|---|'
for size in stow:10 retrieve:10 swap:10 tidy:6 tower:5 rearrange:10 random:8 random:10; do
    printf '| `%s`, %d blocks |' "${size%:*}" "${size#*:}"
    for planner in mpc search policy; do
        timed --planner "$planner" --task "${size%:*}" --blocks "${size#*:}"
    done
    echo
done

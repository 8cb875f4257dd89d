# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Runs `where` on the emulated node, and judges what its tasks printed.

bats_require_minimum_version 1.5.0
load ../harness/node.bash
load ../harness/wait.bash

boot_with_probe() {
    start_node "$@"
    install "$BATS_TEST_DIRNAME/where" "$GL_NODE/share/bin"
}

# launch COMMAND...: it must succeed. Leaves $output and $stderr.
launch() {
    run --separate-stderr node exec "$@"
    printf '%s\n' "$*" "$output" "$stderr"
    ((status == 0))
}

# launch_fails COMMAND...: it must fail before any task has run.
launch_fails() {
    if launch "$@"; then return 1; fi
    [[ $output != *rank=* ]]
}

# script OPTIONS... COMMAND: runs a batch job to its end, and leaves all it printed in $output.
# sbatch --wait would sleep for up to 32 seconds.
script() {
    launch sbatch --parsable --output=out "${@:1:$#-1}" --wrap="PATH=\$PATH:/share/bin; ${!#}"
    wait_until 300 grep -q "JobId=$output done" "$GL_NODE/share/log/slurmctld.log"
    launch cat out
}

# field NAME: its values, by rank.
field() {
    grep ^rank= <<<"$output" | sort -sV -k1,1 | grep -oP "\b$1=\K\S*" | paste -sd' '
}

# is NAME VALUES
is() {
    [[ $(field "$1") == "$2" ]]
}

# all_local TASKS CPUS: each task has that many CPUs, beside its GPU, and shares none.
all_local() {
    local mask seen=0 bits count=0
    [[ $(field on) =~ ^(local ?){$1}$ ]] || return
    for mask in $(field mask); do
        ((!(seen & mask))) || return
        for ((seen |= mask, bits = 0; mask; mask >>= 1)); do bits=$((bits + (mask & 1))); done
        ((bits == $2 && ++count)) || return
    done
    ((count == $1))
}

some_not_local() {
    [[ $(field on) =~ far|socket ]]
}

# told COUNT [PATTERN]: how many lines the node had for the user.
told() {
    [[ $(grep -c "^gpu-locality: n1: .*${2:-}" <<<"$stderr"$'\n'"$output") == "$1" ]]
}

# logged PATTERN: the last line of ours in the slurmd log has it.
logged() {
    grep 'gpu-locality: job=' "$GL_NODE/share/log/n1.log" | tail -n1 | tee /dev/stderr | grep -q "$1"
}

# is_in_manual: launch.md shows each line that the node had for the user.
is_in_manual() {
    ! grep '^gpu-locality: n1' <<<"$stderr" | grep -vxFf "$BATS_TEST_DIRNAME/../../docs/launch.md"
}

node_is_not_drained() {
    [[ $(node exec sinfo --noheader --format=%T) =~ ^(idle|mixed|allocated|completing)$ ]]
}

# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# A cluster whose nodes have two sockets, each of one real CPU and one GPU. Slurm binds nothing
# there, so a task has both CPUs unless the plugin has moved it.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash

# Slurm can keep a job's mount namespace only if its number is above that of the cluster's own.
# In Linux 6.18, each CPU draws those numbers from a range of its own.
cpu_of_lower_namespaces() {
    local file=$BATS_FILE_TMPDIR/namespace
    touch "$file"
    taskset --cpu-list "$FIRST" unshare --mount \
        taskset --cpu-list "$SECOND" unshare --mount="$file" true 2>/dev/null && echo "$FIRST" || echo "$SECOND"
}

# start_with_hardware LINE...
start_with_hardware() {
    local here=$BATS_TEST_DIRNAME/launch
    read -r FIRST SECOND < <(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2])')
    [[ $SECOND && $EUID == 0 ]] || return 0
    BOTH=$(taskset --cpu-list "$FIRST,$SECOND" grep -oP 'Cpus_allowed_list:\s*\K.*' /proc/self/status)
    taskset --cpu-list --pid "$BOTH" $BASHPID >/dev/null
    GL_NAMESPACE_CPU=$(cpu_of_lower_namespaces) start_cluster 'node g[1-2] cores=2 gpus=1,1' "$@"
    "$here/hardware" "$FIRST" "$SECOND"
    install "$here/where" "$GL_CLUSTER/lib"
    export FIRST SECOND BOTH WHERE=$GL_CLUSTER/lib/where
}

setup() {
    [[ ${WHERE:-} ]] || skip 'it takes two CPUs, and root to mount their sysfs'
    plugstack ''
}

teardown() {
    if [[ ${WHERE:-} ]]; then cancel_jobs; fi
}

teardown_file() {
    if [[ ${GL_CLUSTER:-} ]]; then cluster stop; fi
}

plugstack() {
    echo "required spank_gpu_locality.so $*" >"$GL_CLUSTER/etc/plugstack.conf"
}

# launch COMMAND...: it must succeed. Leaves $output and $stderr.
launch() {
    run --separate-stderr timeout 90 "$@"
    printf '%s\n' "$*" "$output" "$stderr"
    ((status == 0))
}

# launch_fails COMMAND...: it must fail by itself, and before any task has run.
launch_fails() {
    if launch "$@"; then return 1; fi
    [[ $status != 124 && $output != *rank=* ]]
}

# script OPTIONS... COMMANDS: as launch, for a batch job, whose stderr ends up in $output.
script() {
    launch sbatch --parsable "${@:1:$#-1}" --wrap="${!#}"
    read_output "$output"
}

read_output() {
    wait_until 60 has_completed "$1"
    output=$(<"$GL_CLUSTER/log/job-$1.out")
    echo "$output"
}

has_completed() {
    [[ $(job_field "$1" JobState | sort -u) == COMPLETED ]]
}

# field NAME: its values, by rank.
field() {
    grep ^rank= <<<"$output" | sort -sV -k1,1 | grep -oP "\b$1=\K\S*" | paste -sd' '
}

# These two judge a step of two tasks with both GPUs of a node.
bound() {
    [[ $(field cpus) == "$FIRST $SECOND" ]]
}

unbound() {
    [[ $(field cpus) == "$BOTH $BOTH" ]]
}

no_node_is_drained() {
    [[ -z $(sinfo --noheader --list-reasons) ]]
}

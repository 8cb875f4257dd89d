#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016
# gpu-locality show, against what `where` reads from the kernel in the same tasks. GPUs 0 and 1 are
# beside CPUs 4-7, and GPUs 2 and 3 beside CPUs 0-3.

load tasks.bash

setup_file() {
    boot_with_probe 'plugins spank' 'shape order=1,0'
    # hold FILE: a task that tells there where it is, and then stays until the job ends.
    printf '%s\n' '#!/bin/bash' 'where >>"$1"; exec sleep infinity' >"$GL_NODE/share/bin/hold"
    chmod +x "$GL_NODE/share/bin/hold"
}

teardown_file() {
    node stop
}

shown() {
    grep -v ^rank= <<<"$output" | jq -r "[.tasks[] | $1] | join(\" \")"
}

# agrees GPUS: show has the kernel's CPUs and locality for each task, and these GPUs.
agrees() {
    [[ $(shown .cpus) == "$(field cpus)" && $(shown .locality) == "$(field on)" ]] &&
        [[ $(shown '.gpus[]') == "$1" ]]
}

# look_at OPTIONS LOOK: runs LOOK in a job, beside a step of four tasks with these options.
look_at() {
    launch salloc --quiet --exclusive --gpus=4 bash -c 'seen=$(mktemp)
        srun -n4 $1 hold "$seen" 2>/dev/null &
        until (($(wc -l <"$seen") == 4)); do sleep 0.2; done
        cat "$seen"; eval "$2"' bash "$@"
}

@test "under srun it draws the node once, and agrees with the kernel that tasks are far" {
    launch srun -n4 -c2 --gpus=4 sh -c 'where; gpu-locality show --json'
    some_not_local
    agrees '0 1 2 3'
}

@test "it agrees that the plugin has moved tasks beside GPUs that only they can open" {
    launch srun --gpu-locality=socket -n4 -c2 --gpus-per-task=1 sh -c 'where; gpu-locality show --json'
    all_local 4 2
    agrees "$(field gpus)"
}

@test "it knows which GPU the plugin's map gave each task" {
    launch srun --gpu-locality=socket,map=block -n8 -c1 --gpus=4 sh -c 'where block; gpu-locality show --json'
    all_local 8 1
    agrees '0 0 1 1 2 2 3 3'
}

@test "the picture has the kernel's binding, not the plugin's" {
    launch srun --gpu-locality=socket -n4 -c2 --gpus=4 \
        sh -c 'exec taskset -c $((SLURM_LOCALID * 2 + 1)) gpu-locality show'
    [[ $output == 'step '*' on n1'*'NUMA 0'*'CPUs 0-3  . 0!. 1!'*'NUMA 1'*'CPUs 4-7  . 2!. 3!'* ]]
}

@test "from a step of its own it sees the job's running step" {
    look_at '-c2 --gpus=4' 'srun --overlap -n1 --gpus=4 gpu-locality show --json'
    some_not_local
    agrees '0 1 2 3'
}

@test "from outside the job it sees the GPUs that the plugin told each task" {
    look_at '-c2 --gpus-per-task=1 --gpu-locality=socket' 'gpu-locality show --json --job=$SLURM_JOB_ID'
    all_local 4 2
    agrees "$(field gpus)"
}

@test "in a batch script with no step it draws the script" {
    script --gpus=1 -c2 'where; gpu-locality show --json'
    agrees "$(field gpus)"
}

@test "outside a job, and for a job that is not there, it says so" {
    run -3 node exec gpu-locality show
    [[ $output == 'gpu-locality: not in a job'* ]]
    run -3 node exec gpu-locality show --job=999
    [ "$output" = 'gpu-locality: job 999 runs no task of yours on this machine' ]
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154
# One socket of four NUMA nodes, each a core of two threads. GPUs 0 to 3 are on nodes 2, 1, 3 and 0.

load tasks.bash

setup_file() {
    boot_with_probe 'shape sockets=1 cores=4 threads=2 gpus=1,1,1,1 order=2,1,3,0' 'gres shard:8' \
        LaunchParameters=use_interactive_step \
        'InteractiveStepOptions="--interactive --preserve-env /share/bin/shell"'
}

teardown_file() {
    node stop
}

@test "Slurm alone does not know of NUMA nodes, and socket binds as near as numa does" {
    launch srun -n4 -c2 --gpus=4 where
    is cpus '0-1 2-3 4-5 6-7'
    is on 'socket local socket socket'
    launch srun --gpu-locality=socket,strict -n4 -c2 --gpus=4 where
    all_local 4 2
    told 0
}

@test "numa gives each task the whole core and the memory of its GPU's NUMA node" {
    launch srun --gpu-locality=numa,mem,narrow,strict -n4 -c2 --gpus=4 where
    is cpus '4-5 2-3 6-7 0-1'
    is gpus '0 1 2 3'
    is memory 'prefer:2 prefer:1 prefer:3 prefer:0'
    is told '0/0/2/yes 0/0/1/yes 0/0/3/yes 0/0/0/yes'
}

@test "numa narrows a shared mask, and serves tasks with a GPU of their own" {
    launch salloc --gpu-locality=numa --exclusive --gpus=4 srun -n4 where
    all_local 4 2
    launch srun --gpu-locality=numa,verbose -n4 -c2 --gpus-per-task=1 where
    all_local 4 2
    told 4 'NUMA node [0-3]: \(moved\|already local\)$'
}

@test "with one thread a core, no task gets a second" {
    launch srun --gpu-locality=numa -n4 -c1 --threads-per-core=1 --gpus=4 where
    is cpus '4 2 6 0'
}

@test "a task moves to a core of its step that no task had" {
    launch salloc --exclusive --gpus=4 bash -c '
        srun -n2 --gpus=2 --cpu-bind=cores where >&2
        srun -n2 --gpus=2 --cpu-bind=cores --gpu-locality=numa where'
    all_local 2 2
    [[ $(output=$stderr field cpus) == '0-1 2-3' && $(field cpus) =~ 4-5|6-7 ]]
}

@test "without CPUs on the NUMA node, numa settles for the socket and says so" {
    launch srun --gpu-locality=numa,strict,mem -n1 -c2 --gpus=1 where
    is on socket
    [[ $(field told) == 0/0/?/socket && $(field memory) == prefer:? ]]
    told 1 "on their GPU's socket but not its NUMA node"
}

@test "salloc's shell on the node keeps its CPUs, and passes its choice on" {
    printf '%s\n' '#!/bin/sh' 'grep Cpus_allowed_list /proc/self/status' 'srun -n4 -c2 where' |
        install /dev/stdin "$GL_NODE/share/bin/shell"
    launch salloc --gpu-locality=numa,strict -n4 -c2 --gpus=4
    [[ $output == *Cpus_allowed_list:?0-7* ]]
    all_local 4 2
    grep 'gpu-locality: job=.* step=interactive ' "$GL_NODE/share/log/n1.log"
}

@test "a shard counts as its GPU" {
    launch srun --gpu-locality=numa,mem -n4 -c2 --gres=shard:1 where
    [[ $(field on) == *local* && $(field memory) =~ ^(prefer:[0-3] ?){4}$ ]]
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs to which MaxMemPerCPU adds CPUs, each at a site of its own.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load quirks.bash

teardown() { cluster stop; }

@test "enforce-binding adds no CPU to a job of several nodes that counts them by the GPU" {
    local request=(-N2 --gres=gpu:2 --cpus-per-gpu=2 --mem-per-cpu=1000)
    start_cluster 'node a[1-2] gpus=4,4' MaxMemPerCPU=700
    if slurm_is 22.05; then is '11 4' "$(given "${request[@]}" --gres-flags=enforce-binding)"; fi
    is '8 4' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "a job starts on several sockets with the CPUs that MaxMemPerCPU adds" {
    local request=(--gpus=3 -n1 -c1 --mem=5000)
    start_cluster 'node a gpus=2,1' 'node b sockets=4 gpus=2,2,2,2' MaxMemPerCPU=2000
    if slurm_is 22.05; then
        is nothing "$(given "${request[@]}" -N1 --gpus-per-node=3 --gres-flags=enforce-binding)"
    fi
    [[ $(given "${request[@]}" --gpu-locality=socket) == *' 3' ]]
}

@test "a job starts on one node with SMT where MaxMemPerCPU makes its -c odd" {
    local request=(--gpus=2 -n4 --mem-per-cpu=3000)
    start_cluster 'node a[1-2] cores=6 threads=2 memory=16000 gpus=1,1' MaxMemPerCPU=1000
    if slurm_is 22.05; then is nothing "$(given "${request[@]}" -N1 --gpus-per-node=2)"; fi
    is '12 2' "$(given "${request[@]}" --gpu-locality=node)"
}

@test "under MaxMemPerCPU, a held job of several nodes keeps its CPUs for each GPU" {
    local request=(-N2 --gres=gpu:2 --cpus-per-gpu=4 --mem=5000)
    start_cluster 'node a[1-2] gpus=2,2' MaxMemPerCPU=1000
    if slurm_is 22.05; then
        is '12 4' "$(given "${request[@]}" --ntasks-per-node=3)"
        is '16 4' "$(given "${request[@]}" -n6)"
    fi
    is '16 4' "$(given "${request[@]}" -n6 --gpu-locality=socket)"
    is '16 4' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "a total of GPUs starts on several nodes where MaxMemPerCPU raises its -c" {
    local request=(--gpus=6 --cpus-per-gpu=8 --mem=3000)
    ! slurm_is_before 24.11 || skip 'this Slurm raises no -c for --mem'
    start_cluster 'node a[1-2] cores=36 gpus=4,0' 'node b[1-2] cores=36 gpus=4,0 affinity=no' MaxMemPerCPU=700
    is nothing "$(given "${request[@]}" -N2 --gpus-per-node=3)"
    is '48 6' "$(given "${request[@]}" --gpu-locality=socket -x 'a[1-2]')"
    is '48 6' "$(given "${request[@]}" --gpu-locality=socket -x 'b[1-2]')"
}

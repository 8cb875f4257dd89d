#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# "Allocate by NUMA node" in docs/admins.md, on one socket of two NUMA nodes.

load tasks.bash

setup_file() {
    boot_with_probe 'shape sockets=1 cores=8 gpus=2,2'
}

teardown_file() {
    node stop
}

beside_another_job() {
    launch salloc --no-shell --gpus=1 -c1 --gpu-locality=numa
    launch srun --gpu-locality=numa -n2 -c2 --gpus=2 where
}

@test "numa_node_as_socket keeps a job on one NUMA node, which Slurm otherwise does not" {
    beside_another_job
    some_not_local
    node root sh -c 'echo Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 >/share/shape'
    node slurm SlurmdParameters=numa_node_as_socket
    beside_another_job
    all_local 2 2
    is gpus '2,3 2,3'
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A job too large for one node, on unlike nodes: a bare count of nodes would have it refused.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load quirks.bash

teardown() { cluster stop; }

@test "it starts beside a node with many GPUs and few CPUs" {
    local request=(-n8 --gpus-per-task=1 --cpus-per-gpu=2)
    start_cluster 'node a[1-4] sockets=1 cores=10 gpus=4 Weight=10' 'node b cores=3 gpus=4,4'
    if slurm_is 22.05; then is nothing "$(given "${request[@]}" -N2)"; fi
    is '16 8' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "it is not packed on nodes where its CPUs would not fit beside its GPUs" {
    local request=(-n12 --gpus-per-task=1 --cpus-per-gpu=4)
    start_cluster 'node a[1-4] sockets=4 gpus=2,0,2,0 CoreSpecCount=2' 'rules TasksPerNode=pack'
    if slurm_is 22.05 24.11 26.05; then is nothing "$(given "${request[@]}" -N3)"; fi
    is '48 12' "$(given "${request[@]}")"
}

@test "a rule's CPUs do not outgrow the sockets to which enforce-binding keeps it" {
    start_cluster 'node b[1-2] sockets=4 cores=12 gpus=2,2,2,2' \
        'node m cores=14 gpus=a100_3g.20gb:1,1 gpus=a100_1g.5gb:4,4' \
        SelectTypeParameters=CR_CPU_Memory 'rules CpusPerGpu=16 TasksPerNode=auto'
    is '48 8' "$(given -N2 -n4 --gpus-per-task=2 --gpu-locality=socket)"
}

@test "it is not kept to a node on which no socket has its own --gpus-per-socket" {
    local request=(--gpus-per-socket=2 --sockets-per-node=1 -n2 -c4)
    start_cluster 'node a[1-2] sockets=1 cores=6 gpus=4' 'node b gpus=1,1'
    is nothing "$(given "${request[@]}" -N1)"
    is '8 4' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "moved to nodes of which it needs two, it loses our limit of tasks on a socket too" {
    local job
    start_cluster 'node a[1-2] sockets=1 cores=12 threads=2 gpus=4' \
        'PartitionName=gpu Nodes=a[1-2] Default=YES' 'PartitionName=few Nodes=a[1-2] MaxCPUsPerNode=6'
    job=$(queue --hold --gpus=2 -n4 -c3 --gpu-locality=socket)
    scontrol update JobId="$job" Partition=few
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is '2 4 12' "$(size_of "$job")"
}

@test "it is not kept to the node that it names, if a reservation leaves that too few cores" {
    start_cluster 'node a[1-2] cores=3 gpus=2,2' \
        'scontrol create reservation ReservationName=r Users=root StartTime=now Duration=1-0 Nodes=a2 CoreCnt=4'
    sleep 8 # Slurm names a new reservation's cores up to 5 seconds late
    is nothing "$(given --gres=gpu:1 -n4 -w a2 -N1)"
    is '4 2' "$(given --gres=gpu:1 -n4 -w a2 --gpu-locality=node)"
}

@test "it starts where that node is the least loaded" {
    local request=(--gpus=6 -n12 -c4)
    start_cluster 'node a[1-2] cores=12 threads=2 gpus=2,1' 'node m cores=14 gpus=5,5' \
        SelectTypeParameters=CR_Core_Memory,CR_LLN
    if slurm_is 26.05; then is nothing "$(given "${request[@]}" -N2)"; fi
    is '48 6' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "it starts beside a node that has its share of GPUs, but not of tasks" {
    local request=(--gpus=4 -n4 -c8)
    start_cluster 'node a[1-3] cores=6 gpus=4,4' 'node b[1-2] cores=12 gpus=0,4 CoreSpecCount=2 Weight=10' \
        SelectTypeParameters=CR_Core         TopologyPlugin=topology/tree "copy $BATS_TEST_DIRNAME/random/topology.conf"
    if slurm_is 26.05; then is nothing "$(given "${request[@]}" -N2 --gpus-per-node=2)"; fi
    is '32 4' "$(given "${request[@]}" --gpu-locality=socket)"
}

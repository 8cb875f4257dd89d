# SPDX-License-Identifier: GPL-2.0-or-later
# What slurm.conf keeps from jobs, or gives them unasked, is counted as Slurm counts it.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash
load jobs.bash

setup_file() {
    start_cluster 'node m1 gpus=2,2 MemSpecLimit=32000' 'node c1 gpus=4,0 CoreSpecCount=1' \
        DefMemPerCPU=100 'PartitionName=gpu Nodes=c1 Default=YES' 'PartitionName=memory Nodes=m1' \
        'PartitionName=ample Nodes=c1 DefMemPerCPU=4000' 'PartitionName=cores Nodes=c1' \
        'rules PartitionName=cores CpusPerGpu=8' \
        'rules PartitionName=memory MemPerGpu=auto' 'rules PartitionName=gpu,ample MaxMemPerGpu=8000'
}

teardown_file() { cluster stop; }
teardown() { cancel_jobs; }

@test "each GPU's share of memory leaves out MemSpecLimit, so all four can be used" {
    for _ in 1 2 3 4; do hold -p memory --gres=gpu:1; done
}

@test "a partition's own DefMemPerCPU counts against a cap" {
    local job
    job=$(hold -p ample --gres=gpu:1 -c2)
    is '2 8000' "$(allocation "$job")"
    refused '' -p ample --gres=gpu:1 -c3
    gets 3 --gres=gpu:1 -c3
}

@test "CoreSpecCount=1 takes its core from the last socket, and leaves the first whole" {
    local job
    job=$(hold -p cores --gres=gpu:1 -n1 --gpu-locality=socket)
    is 0-7 "$(job_field "$job" CPU_IDs)"
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Text that Slurm reads otherwise than it seems. Partition open has the same nodes and no rules, and
# shows what Slurm would give. The a100 nodes are full, so a job that starts has a v100.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load rules.bash

setup_file() {
    start_cluster 'node n1 gpus=a100:1,1' 'node n2 gpus=v100:2,2 gres=nic:2 Features=old' \
        'node n3 gpus=a100:1,1' 'node n4 gpus=v100:2,2 gres=nic:2 Features=old' \
        'PartitionName=gpu Nodes=ALL Default=YES' 'PartitionName=open Nodes=ALL' \
        'rules RequireGpu=yes MaxMemPerGpu=8000' 'rules GpuType=v100 MaxCpusPerGpu=2' \
        'rules PartitionName=open Mode=off'
}
teardown_file() { cluster stop; }

setup() {
    gres=gres/
    if slurm_is_before 23.11; then gres=gres:; fi
    hold -w n1 --gpus=2
    hold -w n3 --gpus=2
}
teardown() { cancel_jobs; }

# got ID: "CPUS GRES", once it runs. It then ends.
got() {
    wait_for_job "$1" RUNNING || return
    echo "$(job_field "$1" NumCPUs) $(job_field "$1" JOB_GRES | grep -oP 'gpu:[^,]+' || echo none)"
    end_job "$1"
}

# updated PARTITION UPDATE...: what a job of one GPU and one nic gets after them, failing ones too.
updated() { got "$(updated_job "--hold -p $1 --gres=gpu:1,nic:1" "${@:2}")"; }

@test "a type that Slurm takes for another passes no cap, and a misspelt one is named" {
    is '4 gpu:v100:1' "$(got "$(queue -p open --gres=gpu:F1000:1 -c4)")"
    refused 'no node has a gpu of type "F1000"' --gres=gpu:F1000:1 -c4
    refused 'no node has a gpu of type "F1000"' -p gpu,open --gres=gpu:F1000:1 -c4
    refused 'no node has a gpu of type "a10"' --gres=gpu:a10:1
}

@test "a word that Slurm takes for a count of none passes no RequireGpu" {
    slurm_is_before 23.02 || skip 'this Slurm takes it for a type'
    is '4 none' "$(got "$(queue -p open --gres=gpu:k -c4)")"
    refused 'no node has a gpu of type "k"' --gres=gpu:k -c4
}

@test "a node that is excluded twice leaves the other of its kind under the cap" {
    local job
    is '4 gpu:v100:1' "$(got "$(queue -p open --gres=gpu:1 -c4 -x n2,n2)")"
    job=$(queue --gres=gpu:1 -c4 -x n2,n2)
    waits "$job"
    run ! scontrol update "JobId=$job" ExcNodeList=n2,n2
}

@test "the nodes that --contiguous adds to a list pass no cap" {
    local job=(--gres=gpu:1 -w 'n1,n3' --contiguous) id
    cancel_jobs
    id=$(hold -p open "${job[@]}" -c4)
    [[ $(job_field "$id" JOB_GRES) == *v100* ]]
    end_job "$id"
    refused 'at most 2 CPUs for each GPU of type v100' "${job[@]}" -c4
    id=$(queue --hold "${job[@]}" -c2)
    scontrol update "JobId=$id" Contiguous=no
    run ! scontrol update "JobId=$id" CPUsPerTask=4
    hold --gres=gpu:1 -w n1,n3 -c4
}

@test "a list that names nodes by their feature passes no cap, and keeps all of them" {
    local job=(--gres=gpu:1 -w 'feature{old}')
    ! slurm_is_before 24.11 || skip 'the fault was not seen on this Slurm'
    is '8 gpu:v100:2' "$(got "$(queue -p open "${job[@]}" -c4)")"
    refused 'at most 2 CPUs for each GPU of type v100' "${job[@]}" -c4
    is '4 gpu:v100:2' "$(got "$(queue "${job[@]}" -c2 --gpu-locality=node)")"
}

@test "no update passes a cap with CPUs for each of another GRES" {
    is '12 gpu:v100:1' "$(updated open "CpusPerTres=${gres}nic:12")"
    is '1 gpu:v100:1' "$(updated gpu "CpusPerTres=${gres}nic:12")"
}

@test "no update passes a cap with a list of which Slurm reads only a part" {
    local list
    for list in "${gres}gpu:4,x${gres}gpu:1" "${gres}gpu:4,a/${gres}gpu:1"; do
        is '8 gpu:v100:1' "$(updated open "TresPerNode=$list" 'CPUsPerTask=8 NumCPUs=8')"
        is '1 gpu:v100:1' "$(updated gpu "TresPerNode=$list" 'CPUsPerTask=8 NumCPUs=8')"
    done
    for list in "${gres}gpu:12,:" "x${gres}gpu:12" "${gres}gpu:12,a:b:c:d"; do
        is '12 gpu:v100:1' "$(updated open "CpusPerTres=$list")"
        is '1 gpu:v100:1' "$(updated gpu "CpusPerTres=$list")"
    done
}

@test "such a list does not come under a cap with a job that moves there" {
    local job
    job=$(queue --hold -p open --gres=gpu:1 -c8)
    scontrol update "JobId=$job" "TresPerNode=${gres}gpu:4,x${gres}gpu:1"
    run ! scontrol update "JobId=$job" Partition=gpu
}

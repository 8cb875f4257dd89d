#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Requests for which Slurm gives more than their options say. Each runs without a cap, and then
# under one that is just too small for what it got.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load margins.bash

teardown() { cluster stop; }

@test "the CPUs that Slurm adds for --mem pass no cap" {
    local job=(-N1 -n3 --gres=gpu:1 --mem=7000)
    start_site 'node a1 cores=16 gpus=2,2' MaxMemPerCPU=1000
    if slurm_is_before 24.11; then
        is "$(got "${job[@]}")" "$(got "${job[@]}" -JMaxCpusPerGpu=7)"
    else
        only_passes_without '9 7000 1' MaxCpusPerGpu=8 "${job[@]}"
    fi
}

@test "a --mem-per-cpu above MaxMemPerCPU counts as the memory that it asks for" {
    local job=(--gres=gpu:1 -n1 -c2 --mem-per-cpu=1500)
    start_site 'node a1 gpus=2,2' MaxMemPerCPU=1000
    is '4 3000 1' "$(got "${job[@]}" -JMaxMemPerGpu=3000)"
    is refused "$(got "${job[@]}" -JMaxMemPerGpu=2999)"
}

@test "with one task a core, the least CPUs of a node count as cores" {
    start_site 'node a1 threads=2 gpus=2,2' SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
    only_passes_without '12 1200 1' MaxCpusPerGpu=11 --gres=gpu:1 --mincpus=6
    is '6 600 1' "$(got --gres=gpu:1 --mincpus=6 -c2 -JMaxCpusPerGpu=6)"
}

@test "under CR_CPU, CPUs by the GPU count as whole cores, and a hold does not round a job up" {
    start_site 'node a[1-2] threads=2 gpus=2,2' SelectTypeParameters=CR_CPU_Memory
    if ! slurm_is_before 24.11; then is '4 400 1' "$(got --gres=gpu:1 --cpus-per-gpu=3)"; fi
    is refused "$(got --gres=gpu:1 --cpus-per-gpu=3 -JMaxCpusPerGpu=3)"
    is '2 200 2' "$(got -N2 --gres=gpu:1 -c1 --gpu-locality=socket)"
}

@test "tasks that outnumber a total of GPUs pass no cap on further nodes" {
    local job=(--gpus=1 -n4 --mem=500)
    start_site 'node a[1-2] gpus=2,2'
    is '4 500 1' "$(got "${job[@]}" -JMaxMemPerGpu=500)"
    hold -w a1 -c14
    hold -w a2 -c14
    if slurm_is 22.05; then
        is '4 1000 1' "$(got "${job[@]}")"
        [[ $(got "${job[@]}" -JMaxMemPerGpu=500) == *'set -N1'*'nodes are busy'* ]]
    elif ! slurm_is_before 24.11; then
        is '4 1000 2' "$(got "${job[@]}" -JMaxMemPerGpu=500)"
    fi
}

@test "--spread-job passes no cap on more nodes than its -N" {
    local job=(-N2 --spread-job --mem=200)
    slurm_is 22.05 || ! slurm_is_before 25.05 || skip 'Slurm 24.11 itself crashes on this request'
    start_site 'node a1 gpus=2,2 Weight=1' 'node a2 gpus=2,2 Weight=2' 'node a3 gpus=2,2 Weight=3' \
        'node a4 gpus=2,2 Weight=4'
    if slurm_is_before 25.05; then
        [[ $(got "${job[@]}" --gpus=4 -JMaxMemPerGpu=100) == *' 400 4' ]]
    else
        only_passes_without '4 800 4' MaxMemPerGpu=199 "${job[@]}" --gpus=4
    fi
    [[ $(got "${job[@]}" --gpus-per-node=2 -JMaxMemPerGpu=100) == *' '@(400 4|800 8) ]]
}

@test "a total of GPUs passes no cap on more nodes than it has tasks" {
    local job=(--gpus=4 -n2 --mem=200) node
    start_site 'node a[1-2] gpus=2,2 Weight=10' 'node b[1-2] gpus=2,2' TopologyPlugin=topology/tree \
        "copy $BATS_TEST_DIRNAME/random/topology.conf" SelectTypeParameters=CR_CPU_Memory
    for node in a1=2 a2=2 b1=3 b2=3; do hold -w "${node%=*}" --gres="gpu:${node#*=}" --mem=10; done
    if slurm_is 22.05 24.11; then
        [[ $(got "${job[@]}") == *' 600 '[34] ]]
    fi
    [[ $(got "${job[@]}" -JMaxMemPerGpu=100) == *@(' 400 4'|'nodes are busy') ]]
    if slurm_is 24.11; then
        [[ $(got --gpus=6 -n1 --mem=200) == *' 800 2' ]]
        is refused "$(got --gpus=6 -n1 --mem=200 -JMaxMemPerGpu=100)"
    fi
    cancel_jobs
    [[ $(got "${job[@]}" -JMaxMemPerGpu=100) == *' '[24]'00 4' ]]
    [[ $(got "${job[@]}" --mincpus=2 --cpus-per-gpu=1 -JMaxMemPerGpu=100) == *' '[24]'00 4' ]]
}

@test "memory from a rule costs no GPU to a total that may fill a node of MIG slices" {
    local job=(--gpus-per-task=1 -n12)
    start_cluster 'node a[1-3] gpus=v100:2,2' 'node m1 gpus=a100_1g.5gb:5,5' 'rules MemPerGpu=8000'
    if slurm_is 22.05; then [[ $(got "${job[@]}" --mem-per-gpu=8000) == *' 11' ]]; fi
    is '12 76800 12' "$(got "${job[@]}")"
    is '1 16000 2' "$(got --gpus=2 -x m1)"
}

@test "a range of nodes from us is cut to the MaxNodes of the partition that the job moves to" {
    local typed ours
    slurm_is_before 25.05 || skip 'this Slurm needs no range'
    start_cluster 'node a[1-2] gpus=2,2' TopologyPlugin=topology/tree 'rules MaxCpusPerGpu=4' \
        "copy $BATS_TEST_DIRNAME/random/topology.conf" 'PartitionName=gpu Nodes=ALL Default=YES' \
        'PartitionName=one Nodes=ALL MaxNodes=1'
    typed=$(queue --hold --gpus=3 -n2 -N1-2)
    ours=$(queue --hold --gpus=3 -n2)
    is 1-2 "$(job_field "$ours" NumNodes)"
    scontrol update "JobId=$typed" Partition=one
    scontrol update "JobId=$ours" Partition=one
    scontrol release "$typed,$ours"
    wait_for_job "$ours" RUNNING
    is '1 2 2' "$(size_of "$ours")"
    job_is "$typed" PENDING
}

@test "whole nodes without a GPU option do not count as having DefMemPerGPU" {
    start_site 'node a1 memory=64000 gpus=2,2' DefMemPerCPU= DefMemPerGPU=2000
    only_passes_without '16 64000 4' MaxMemPerGpu=15999 --exclusive
}

@test "under a cap, --gpus-per-socket gets the GPUs of all its sockets" {
    local job=(--gpus-per-socket=1 --sockets-per-node=2 --mem=3000)
    start_site 'node a1 gpus=2,2 affinity=no'
    [[ $(got "${job[@]}") == *' 3000 1' ]]
    [[ $(got "${job[@]}" -JMaxMemPerGpu=1500) == *' 3000 2' ]]
    [[ $(got "${job[@]}" --cores-per-socket=2 -JMaxMemPerGpu=1500) == *' 3000 2' ]]
    is refused "$(got "${job[@]}" --spread-job -JMaxMemPerGpu=1500)"
}

@test "a distribution by planes passes no cap" {
    local job=(--gpus-per-task=1 -n6 --cpus-per-gpu=4 -mplane=2)
    slurm_is 24.11 26.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-3] threads=2 gpus=2,2' SelectTypeParameters=CR_CPU_Memory
    is '48 4800 6' "$(got "${job[@]}")"
    is '24 2400 6' "$(got "${job[@]}" -JMaxCpusPerGpu=7)"
}

@test "a node with fewer tasks than --ntasks-per-node counts with the CPUs of all their GPUs" {
    local job=(--gpus-per-task=1 -n3 --ntasks-per-node=2 -N2 --cpus-per-gpu=2)
    start_site 'node a[1-2] gpus=2,2'
    if slurm_is 24.11; then is '8 800 3' "$(got "${job[@]}")"; fi
    is refused "$(got "${job[@]}" -JMaxCpusPerGpu=2)"
}

@test "tasks that do not fit their nodes are refused under a cap, since an update cuts their GPUs" {
    local job=(--gpus-per-task=1 -N2 -n6 --ntasks-per-node=1 --mem=3000) id
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] gpus=4,4'
    id=$(queue --hold "${job[@]}")
    scontrol release "$id"
    wait_for_job "$id" RUNNING
    is gpu:2 "$(job_field "$id" JOB_GRES)"
    is refused "$(got "${job[@]}" -JMaxMemPerGpu=2999)"
}

@test "enforce-binding counts a core on each socket where the sockets of the GPUs are unknown" {
    local job=(--gpus=1 --cpus-per-gpu=1 --gres-flags=enforce-binding)
    start_site 'node a1 gpus=2,2 affinity=no'
    if ! slurm_is_before 24.11; then is '2 200 1' "$(got "${job[@]}")"; fi
    is refused "$(got "${job[@]}" -JMaxCpusPerGpu=1)"
}

@test "a job that seems to fit no node, and names no memory, counts with all of a node's" {
    local job=(--gres=gpu:1 -n4 -c2 --ntasks-per-gpu=2)
    start_site 'node a[1-2] memory=16000 gpus=2,2' DefMemPerCPU= \
        'PartitionName=gpu Nodes=a[1-2] Default=YES MaxCPUsPerNode=6'
    [[ $(got "${job[@]}") == *' 32000 2' ]]
    is refused "$(got "${job[@]}" -JMaxMemPerGpu=15999)"
}

@test "a job passes no cap on fewer nodes than MaxMemPerNode seems to ask for" {
    local job=(--gres=gpu:1 -n8 --mem-per-cpu=2000)
    start_site 'node a[1-2] gpus=2,2' 'PartitionName=gpu Nodes=ALL Default=YES MaxMemPerNode=12000'
    only_passes_without '8 16000 1' MaxCpusPerGpu=7 "${job[@]}"
}

@test "a total of GPUs passes no cap where Slurm picks a later node first" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    start_site 'node a1 gpus=2,2 Weight=10' 'node a[2-3] gpus=2,2'
    hold -w a2 --gpus=3
    hold -w a3 --gpus=3
    is '6 600 2' "$(got --gpus=2 --cpus-per-gpu=2 -x a2)"
    is '4 400 2' "$(got --gpus=2 --cpus-per-gpu=2 -x a2 -JMaxCpusPerGpu=2)"
    is '10 1000 3' "$(got -n3 --gpus-per-task=1 --cpus-per-gpu=2)"
    is '6 600 3' "$(got -n3 --gpus-per-task=1 --cpus-per-gpu=2 -JMaxCpusPerGpu=3)"
}

@test "a total of GPUs passes no cap where a node has free CPUs only far from its GPUs" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    start_site 'node a[1-2] gpus=2,2'
    hold -w a1 -c8 -mblock:block
    hold -w a1 --gres=gpu:2 --ntasks-per-node=1 --gres-flags=enforce-binding
    hold -w a2 --gpus=3
    is '6 600 2' "$(got --gpus=2 --cpus-per-gpu=2)"
    is '4 400 2' "$(got --gpus=2 --cpus-per-gpu=2 -JMaxCpusPerGpu=2)"
    is '6 600 2' "$(got -n2 --gpus-per-task=1 --cpus-per-gpu=2)"
    is '4 400 2' "$(got -n2 --gpus-per-task=1 --cpus-per-gpu=2 -JMaxCpusPerGpu=2)"
}

@test "enforce-binding passes no cap with a core beside its GPUs that --ntasks-per-socket does not use" {
    local job=(--gres=gpu:2 --ntasks-per-node=4 --ntasks-per-socket=2 -mblock:block)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 sockets=4 threads=2 gpus=0,0,2,0'
    only_passes_without '6 600 2' MaxCpusPerGpu=2 "${job[@]}" --gres-flags=enforce-binding
}

@test "enforce-binding passes no cap on a further node that seems too small for it" {
    local job=(--gpus=2 -c4 --hint=nomultithread --gres-flags=enforce-binding)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 cores=3 gpus=1,1' 'node b1 cores=4 threads=2 gpus=0,2'
    hold -w a1 --gpus=1
    hold -w b1 --gpus=1 -c1
    only_passes_without '12 800 2' MaxCpusPerGpu=5 "${job[@]}"
}

@test "with one task a core, enforce-binding passes no cap on nodes that give equal GPUs" {
    local job=(-N3 --gpus-per-node=1 --ntasks-per-gpu=1 -c4 --gres-flags=enforce-binding)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-3] cores=16 gpus=2,2' SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
    only_passes_without '18 1800 3' MaxCpusPerGpu=5 "${job[@]}" --gpus=3
}

@test "--gpus-per-task with --overcommit and enforce-binding passes no cap" {
    local job=(--gpus-per-task=2 -n2 -c3 --overcommit --gres-flags=enforce-binding)
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 cores=6 gpus=4,4' 'node m1 cores=14 gpus=5,5' SelectTypeParameters=CR_CPU_Memory
    hold -w a1 --gres=gpu:6 -c2
    is '9 900 4' "$(got "${job[@]}")"
    is '6 600 4' "$(got "${job[@]}" -JMaxCpusPerGpu=2)"
}

@test "--gpus-per-task with enforce-binding passes no cap with fewer GPUs" {
    local bound=(--gres-flags=enforce-binding -c4) nodes
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] cores=12 gpus=1,2'
    is '12 1200 2' "$(got "${bound[@]}" -n3 --gpus-per-task=1)"
    [[ $(got "${bound[@]}" -n1 --gpus-per-task=3) == '4 400 '[12] ]]
    for nodes in -N1 -t9; do
        is '12 1200 3' "$(got "${bound[@]}" $nodes -n3 --gpus-per-task=1 -JMaxCpusPerGpu=4)"
        is '4 400 3' "$(got "${bound[@]}" $nodes -n1 --gpus-per-task=3 -JMaxCpusPerGpu=2)"
    done
    is '24 2400 6' "$(got "${bound[@]}" -n6 --gpus-per-task=1 -JMaxCpusPerGpu=4)"
    is refused "$(got "${bound[@]}" -N2 -n5 --gpus-per-task=1 -JMaxCpusPerGpu=4)"
}

@test "tasks that lie unevenly take no cap on a type along to nodes with SMT, and pass it there" {
    local job=(--gpus=2 -N2 -n6 -c1)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_cluster 'node s1 threads=2 gpus=a100:2,2' 'node v1 cores=16 gpus=v100:2,1' \
        'node w1 gpus=a100:2,2 Weight=10' SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE \
        'PartitionName=gpu Nodes=ALL Default=YES' 'PartitionName=open Nodes=ALL' \
        'rules PartitionName=gpu GpuType=v100 MaxCpusPerGpu=4'
    is '11 1100 2' "$(got "${job[@]}" -p open)"
    is '9 900 2' "$(got "${job[@]}")" # three tasks on each, so the v100 has three CPUs
    is s1,w1 "$(job_field "$(hold "${job[@]}" -n5)" NodeList)"
}

@test "--ntasks-per-socket and --ntasks-per-core pass no cap beside CPUs by the GPU" {
    ! slurm_is_before 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 gpus=2,2'
    only_passes_without '8 800 1' MaxCpusPerGpu=7 --gpus=1 --cpus-per-gpu=1 --ntasks-per-socket=8
    only_passes_without '8 800 1' MaxCpusPerGpu=7 --gpus=1 --cpus-per-gpu=1 --ntasks-per-core=8
    is '2 200 1' "$(got --gpus=1 -c2 --ntasks-per-socket=8 -JMaxCpusPerGpu=2)"
}

@test "a typed --gpus-per-task passes no cap with the CPUs of DefCpuPerGPU" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    start_site 'node a1 gpus=v100:2,2' DefCpuPerGPU=5
    only_passes_without '5 500 1' MaxCpusPerGpu=4 -n1 --gpus-per-task=v100:1 --cpus-per-gpu=2
}

@test "-m plane passes no cap on a node that it leaves without a task" {
    start_site 'node a[1-2] gpus=2,2'
    [[ $(got --gres=gpu:1 -N1-2 -n2 -mplane=2 --mem=1000) == *' 2000 1' ]]
    is refused "$(got --gres=gpu:1 -N1-2 -n2 -mplane=2 --mem=1000 -JMaxMemPerGpu=1000)"
    is '1 1000 1' "$(got --gres=gpu:1 -n1 -mplane=2 --mem=1000 -JMaxMemPerGpu=1000)"
    is '4 2000 2' "$(got --gres=gpu:1 -N2 -n4 -mplane=2 --mem=1000 -JMaxMemPerGpu=1000)"
}

@test "the CPUs that Slurm adds for the default memory pass no cap" {
    local job=(--gres=gpu:1 --ntasks-per-node=1)
    start_site 'node a1 memory=16000 gpus=2,2' DefMemPerCPU= \
        'PartitionName=all Nodes=a1 Default=YES MaxMemPerCPU=2000' \
        'PartitionName=some Nodes=a1 MaxMemPerCPU=2000 DefMemPerNode=8000'
    only_passes_without '8 16000 1' MaxCpusPerGpu=7 "${job[@]}"
    only_passes_without '8 100 1' MaxCpusPerGpu=7 "${job[@]}" --mem-per-gpu=100
    only_passes_without '4 8000 1' MaxCpusPerGpu=3 "${job[@]}" -p some
    is '1 2000 1' "$(got "${job[@]}" --mem=2000 -JMaxCpusPerGpu=1)"
}

@test "with SMT, a cap counts the whole cores of each node, and no more" {
    local pair=(-N2 --gres=gpu:1)
    start_site 'node a[1-2] threads=2 gpus=2,2'
    is '8 800 2' "$(got "${pair[@]}" --ntasks-per-node=4 -JMaxCpusPerGpu=4)"
    is '12 1200 4' "$(got -N2 --gpus=4 --ntasks-per-node=2 -c3 --mem=600 -JMaxCpusPerGpu=3)"
    is '12 1200 4' "$(got -N2 --gres=gpu:2 --cpus-per-gpu=3 -JMaxCpusPerGpu=3)"
    run -1 salloc -I "${pair[@]}" -n8 -JMaxCpusPerGpu=4 true
    [[ $output == *'add --ntasks-per-node'* ]]
    only_passes_without '8 800 2' MaxCpusPerGpu=3 "${pair[@]}" --mincpus=3
    only_passes_without '2 2000 1' MaxMemPerGpu=1999 --gres=gpu:1 --threads-per-core=2 --mem-per-cpu=1000
}

@test "enforce-binding passes no cap with a core on each socket of its GPUs" {
    start_site 'node a1 sockets=4 cores=4 gpus=2,2,2,2'
    only_passes_without '3 3000 6' MaxMemPerGpu=499 --gres=gpu:6 -N1 --ntasks-per-node=2 \
        --mem-per-cpu=1000 --gres-flags=enforce-binding
}

@test "enforce-binding passes no cap with the CPUs that Slurm works out for each GPU of a total" {
    local job=(--gpus=4 -N2 --ntasks-per-node=2 -c3 --gres-flags=enforce-binding)
    ! slurm_is_before 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 cores=12 gpus=1,0' 'node a2 cores=12 gpus=2,2' 'node a3 cores=12 gpus=2,2 Weight=9'
    is '15 1500 4' "$(got "${job[@]}" -x a3)"
    is '12 1200 4' "$(got "${job[@]}" -JMaxCpusPerGpu=3)"
}

@test "with --overcommit, a cap also counts the nodes that are too small for all the job's tasks" {
    local job=(--gpus-per-task=1 -n4 -c5 --overcommit --mem=5000)
    slurm_is 26.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 cores=12 gpus=1,1' 'node b[1-2] cores=4 gpus=1,0'
    [[ $(got "${job[@]}") == *' 15000 4' ]]
    is refused "$(got "${job[@]}" -JMaxMemPerGpu=3000)"
}

@test "a total of GPUs passes no cap on more nodes than it has tasks, with no topology either" {
    local tasks
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-4] threads=2 gpus=2,1' SelectTypeParameters=CR_CPU_Memory
    for tasks in '-n1' '-n1 --ntasks-per-node=1'; do
        read -ra tasks <<<"$tasks"
        [[ $(got --gpus=8 --mem=1000 "${tasks[@]}") == *' 3000 3' ]]
        is refused "$(got --gpus=8 --mem=1000 "${tasks[@]}" -JMaxMemPerGpu=500)"
        [[ $(got --gpus=2 --mem=1000 "${tasks[@]}" -JMaxMemPerGpu=500) == *' 1000 2' ]]
    done
}

@test "a total of GPUs passes no cap where --gpus-per-socket gives only a part of it" {
    local job=(-N1 --gpus-per-socket=1 --sockets-per-node=1 --mem=400)
    start_site 'node a1 sockets=4 cores=4 gpus=2,2,2,2'
    only_passes_without '1 400 1' MaxMemPerGpu=399 "${job[@]}" --gpus=4
    is '1 400 1' "$(got "${job[@]}" --gpus=1 -JMaxMemPerGpu=400)"
}

@test "--gpus-per-socket passes no cap where the sockets of the GPUs are unknown" {
    local job=(-N1 --gpus-per-socket=2 --sockets-per-node=1 --ntasks-per-node=2 --cpus-per-gpu=2)
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 threads=2 gpus=v100:2,1 affinity=no'
    is '8 800 3' "$(got "${job[@]}")"
    is '4 400 2' "$(got "${job[@]}" -JMaxCpusPerGpu=2)"
}

@test "a node that a total of GPUs adds beyond the job's tasks counts with its CPU" {
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] gpus=1,1'
    only_passes_without '2 1000 4' MaxMemPerGpu=249 --gpus=4 --gres=gpu:2 -n1 --mem-per-cpu=500
}

@test "--overcommit passes no cap with the CPUs that MaxMemPerCPU gives each task" {
    start_site 'node a1 gpus=2,2' MaxMemPerCPU=2000
    only_passes_without '4 6000 2' MaxCpusPerGpu=1 -N1 -n2 --gpus-per-task=1 --mem-per-cpu=3000 --overcommit
}

@test "beside --ntasks-per-node, CPUs by the GPU pass no cap where several nodes have GPUs to spare" {
    local job=(--gpus=6 -N3 --ntasks-per-node=1 --cpus-per-gpu=4)
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    start_site 'node a[1-3] gpus=4,4'
    read -r cpus _ <<<"$(got "${job[@]}")"
    ((cpus > 42))
    is '24 2400 6' "$(got "${job[@]}" -JMaxCpusPerGpu=7)"
}

@test "a total of GPUs beside --gpus-per-task passes no cap with the GPUs of one task" {
    local job=(--gpus=3 --gpus-per-task=1 -c4 --mem=3000)
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    start_site 'node a1 cores=6 gpus=2,2'
    is '4 3000 1' "$(got "${job[@]}")"
    is '12 3000 3' "$(got "${job[@]}" -JMaxMemPerGpu=1000)"
    is '12 3000 3' "$(got "${job[@]}" -N1 -JMaxMemPerGpu=1000)"
}

@test "enforce-binding passes no cap with the CPUs of a socket that has no GPUs" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    start_site 'node a[1-2] gpus=0,4'
    only_passes_without '12 1200 2' MaxCpusPerGpu=5 --gres=gpu:2 -n6 -c2 --gres-flags=enforce-binding -x a2
}

@test "--overcommit passes no cap with the CPUs of more tasks for a node than the job has" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    start_site 'node a1 gpus=2,2' DefCpuPerGPU=2
    only_passes_without '4 400 1' MaxCpusPerGpu=3 --gres=gpu:1 -N1-2 -n1 --ntasks-per-node=4 --overcommit
}

@test "--ntasks-per-socket passes no cap beside enforce-binding" {
    ! slurm_is_before 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 sockets=1 cores=4 gpus=4'
    only_passes_without '4 400 1' MaxCpusPerGpu=3 --gpus=1 -N1 -n1 --ntasks-per-socket=4 \
        --gres-flags=enforce-binding
}

@test "under topology/tree, a cap lets --ntasks-per-node take the nodes that a total of GPUs needs" {
    slurm_is 22.05 || skip 'only this Slurm takes the tasks of one node for all'
    start_site 'node a[1-2] gpus=2,2' 'node b[1-2] gpus=2,2' TopologyPlugin=topology/tree \
        "copy $BATS_TEST_DIRNAME/random/topology.conf"
    is '4 400 6' "$(got --gpus=6 --ntasks-per-node=2 -JMaxCpusPerGpu=8)"
}

@test "--overcommit passes no cap with the sockets and cores that it names" {
    local job=(--gpus-per-task=1 -n4 --overcommit)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 gpus=4,4' 'node b1 threads=2 gpus=4,4' SelectTypeParameters=CR_CPU_Memory \
        'PartitionName=gpu Nodes=b1 Default=YES' 'PartitionName=cpus Nodes=a1 DefCpuPerGPU=2'
    only_passes_without '4 400 1' MaxCpusPerGpu=3 -pcpus --gpus=1 -N1 --ntasks-per-node=4 \
        --overcommit -B2:2:1 --gres-flags=enforce-binding
    only_passes_without '2 200 4' MaxMemPerGpu=49 "${job[@]}" --sockets-per-node=2
    only_passes_without '3 300 4' MaxMemPerGpu=74 "${job[@]}" --cores-per-socket=3
    is '1 100 4' "$(got "${job[@]}" -JMaxMemPerGpu=25)"
}

@test "--gpus-per-socket passes no cap on GPUs of no known socket" {
    local job=(--gpus-per-socket=1 --sockets-per-node=1 -N1-2)
    slurm_is 24.11 26.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] cores=12 gpus=4,4 affinity=no' DefCpuPerGPU=2
    is '32 3200 4' "$(got "${job[@]}")"
    is '4 400 2' "$(got "${job[@]}" -JMaxCpusPerGpu=7)"
}

@test "with one task a core, a -c that MaxMemPerCPU raises passes no cap with CPUs by the GPU" {
    local job=(--gpus=3 -N1 --mem-per-cpu=1500)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 threads=2 gpus=2,2' DefCpuPerGPU=3 MaxMemPerCPU=700 \
        SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
    only_passes_without '12 6000 3' MaxMemPerGpu=1999 "${job[@]}"
    is '12 6000 3' "$(got "${job[@]}" -JMaxMemPerGpu=2000)"
}

@test "--ntasks-per-core with enforce-binding passes no cap with the socket of one GPU" {
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 gpus=2,2'
    only_passes_without '8 800 1' MaxCpusPerGpu=7 --gres=gpu:1 -n1 --ntasks-per-core=1 \
        --gres-flags=enforce-binding
}

@test "--gpus-per-socket passes no cap with the GPUs of a socket that has too few" {
    local job=(--gpus-per-socket=2 --sockets-per-node=1 -c2 --cores-per-socket=2)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 cores=4 gpus=3,1'
    hold -c4 -mblock:block
    is '2 200 1' "$(got "${job[@]}")"
    is '2 200 2' "$(got "${job[@]}" -JMaxCpusPerGpu=1)"
    is refused "$(got "${job[@]}" --spread-job -JMaxCpusPerGpu=1)"
}

@test "--overcommit passes no cap with more tasks than its --ntasks-per-socket seems to allow" {
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 threads=2 gpus=4,4' SelectTypeParameters=CR_Core
    only_passes_without '4 0 1' MaxCpusPerGpu=3 --gpus=1 -N1 -n4 -c3 --ntasks-per-socket=1 --overcommit
}

@test "enforce-binding passes no cap on a node that seems to lack the CPUs beside its GPUs" {
    slurm_is 24.11 26.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 sockets=4 threads=2 gpus=2,2,2,2' DefMemPerCPU=1000 MaxMemPerCPU=1000
    only_passes_without '32 3000 2' MaxCpusPerGpu=15 --gres=gpu:2 -N1 --cpus-per-gpu=8 --mem=3000 \
        --gres-flags=enforce-binding -B2:2:1
}

@test "--ntasks-per-core passes no cap with the CPUs of more tasks than --gpus-per-task has" {
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] threads=2 gpus=3,1'
    only_passes_without '22 2200 2' MaxCpusPerGpu=10 --gpus-per-task=1 -N2 -n2 -c8 --ntasks-per-core=2 \
        --gres-flags=enforce-binding
}

@test "--gpus-per-task beside --ntasks-per-socket passes no cap with fewer GPUs" {
    local job=(--gpus-per-task=2 --ntasks-per-socket=1 --mem=2400)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] sockets=4 threads=2 gpus=2,2,2,2' SelectTypeParameters=CR_CPU_Memory
    [[ $(got "${job[@]}" -n3) == *' 2400 4' ]]
    [[ $(got "${job[@]}" -n3 -JMaxMemPerGpu=400) == *' 2400 6' ]]
    [[ $(got "${job[@]}" -n6 -JMaxMemPerGpu=400) == *' 4800 12' ]]
    is refused "$(got "${job[@]}" -n5 -JMaxMemPerGpu=500)"
}

@test "--gpus-per-socket gets its GPUs under a cap where Slurm picks the least loaded nodes" {
    local job=(--gpus-per-socket=2 --sockets-per-node=1 -N3 -n8)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-3] sockets=4 gpus=2,0,2,0' SelectTypeParameters=CR_Core_Memory,CR_LLN
    hold -w a1 -c24 -mblock:block
    [[ $(got "${job[@]}") == '8 800 '[1-5] ]]
    [[ $(got "${job[@]}" -JMaxCpusPerGpu=3) == @('8 800 6'|*'nodes are busy') ]]
}

@test "--gpus-per-socket passes no cap on a further node that gives it no GPU" {
    local job=(--gpus-per-socket=1 --sockets-per-node=1 -N2 -n3 -c5)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] gpus=0,4 CoreSpecCount=2' SelectTypeParameters=CR_CPU_Memory
    is '15 1500 1' "$(got "${job[@]}")"
    [[ $(got "${job[@]}" -JMaxCpusPerGpu=8) == @(refused|'15 1500 2') ]]
}

@test "a typed --gpus-per-task beside --cpus-per-gpu passes no cap with fewer GPUs" {
    local job=(--gpus-per-task=a100:1 -N1 -n2 --cpus-per-gpu=2 --mem=1000 --threads-per-core=2)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 cores=4 threads=2 gpus=a100:4,4' SelectTypeParameters=CR_CPU_Memory DefCpuPerGPU=3
    [[ $(got "${job[@]}") == *' 1000 1' ]]
    [[ $(got "${job[@]}" -JMaxMemPerGpu=500) == *' 1000 2' ]]
}

@test "--gpus-per-task beside --ntasks-per-core passes no cap with the CPUs of free GPUs" {
    local job=(-N3 -n3 --gpus-per-task=2 --cpus-per-gpu=2 --ntasks-per-core=1)
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    start_site 'node a[1-3] cores=16 gpus=2,2'
    [[ $(got "${job[@]}") == @(20|24)' '*' 6' ]]
    is '12 1200 6' "$(got "${job[@]}" -JMaxCpusPerGpu=2)"
}

@test "enforce-binding passes no cap with a core beside GPUs of no known socket, apart from the tasks" {
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] cores=6 gpus=4,4 affinity=no'
    only_passes_without '5 500 2' MaxCpusPerGpu=2 --gpus-per-task=1 -N2 -n2 -c2 --ntasks-per-socket=1 \
        --gres-flags=enforce-binding
}

@test "with one task a core, each task of --gpus-per-task passes no cap with its whole cores" {
    slurm_is 22.05 || skip 'later releases do not start this request'
    start_site 'node a1 threads=2 gpus=2,2' SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
    only_passes_without '8 800 2' MaxCpusPerGpu=3 -N1 -n2 --gpus-per-task=1 --cpus-per-gpu=3
}

@test "a total beside --gpus-per-socket passes no cap on more nodes than it has tasks" {
    local job=(--gpus=4 --gpus-per-socket=2 --sockets-per-node=1 -n1 -c4)
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-3] gpus=2,1'
    is '8 800 4' "$(got "${job[@]}" --gpus-per-node=2)"
    is refused "$(got "${job[@]}" -JMaxCpusPerGpu=1)"
}

@test "--spread-job passes no cap on more nodes than it has tasks" {
    slurm_is 26.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] gpus=2,2' 'node a3 gpus=2,2 Weight=2' SelectTypeParameters=CR_CPU_Memory
    only_passes_without '2 600 4' MaxMemPerGpu=100 --gres=gpu:2 -n2 --spread-job --mem=200
}

@test "tasks of several GPUs pass no cap with the CPUs of all but one GPU for each other node" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    start_site 'node a[1-3] cores=16 gpus=4,4'
    only_passes_without '36 3600 8' MaxCpusPerGpu=4 --gpus-per-task=2 -N3 -n4 --cpus-per-gpu=2
    is '12 1200 6' "$(got --gpus-per-task=2 -N3 -n3 --cpus-per-gpu=2 -JMaxCpusPerGpu=2)"
}

@test "with one task a core, --ntasks-per-gpu passes no cap on two nodes with free GPUs" {
    ! slurm_is_before 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] cores=4 threads=2 gpus=4,4' SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
    hold -N2 --ntasks-per-node=1 -c10
    only_passes_without '12 1200 2' MaxCpusPerGpu=5 --gpus=2 --ntasks-per-gpu=2 --cpus-per-gpu=2
}

@test "tasks that lie unevenly pass no cap with a whole core for each" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    start_site 'node a[1-2] sockets=1 cores=2 threads=2 gpus=4' DefCpuPerGPU=1 \
        SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
    only_passes_without '8 800 3' MaxCpusPerGpu=2 --gpus-per-task=1 -N2 -n3
}

@test "enforce-binding passes no cap on the sockets of GPUs that a total does not get" {
    slurm_is 22.05 || skip 'this Slurm has no such fault'
    local job=(--gpus=2 -N2 -c5 --gres-flags=enforce-binding)
    start_site 'node a[1-2] cores=6 gpus=1,1' SelectTypeParameters=CR_CPU_Memory
    is '14 1400 2' "$(got "${job[@]}")"
    is '10 1000 2' "$(got "${job[@]}" -JMaxCpusPerGpu=6)"
}

@test "a total of GPUs with too few cores for a hold passes no cap on unequal nodes" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    local job=(--gpus=4 -N2 --mem=1000 '-pgpu,part' --gpu-locality=socket)
    start_site 'node a[1-2] gpus=1,1' 'node b1 cores=6 gpus=2,1' 'node m1 cores=14 gpus=5,5' \
        'PartitionName=gpu Nodes=ALL DefCpuPerGPU=1' 'PartitionName=part Nodes=a[1-2]'
    is '6 2000 4' "$(got "${job[@]}")"
    is '4 2000 4' "$(got "${job[@]}" -JMaxCpusPerGpu=1)"
}

@test "CPUs by the GPU pass no cap beside an odd --ntasks-per-node on nodes with SMT" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job=(--gpus=2 -N2 --ntasks-per-node=1 --cpus-per-gpu=8)
    start_site 'node a[1-2] cores=12 threads=2 gpus=2,2'
    is '18 1800 2' "$(got "${job[@]}")"
    is '16 1600 2' "$(got "${job[@]}" -JMaxCpusPerGpu=8)"
}

@test "with one task a core, --gpus-per-task passes no cap with the GPUs of fewer tasks" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job=(--gpus-per-task=1 --ntasks-per-node=2 -N2 --mem=1000)
    start_site 'node a[1-2] threads=2 gpus=2,2' SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE \
        'PartitionName=gpu Nodes=ALL Default=YES' 'PartitionName=one Nodes=ALL DefCpuPerGPU=1'
    only_passes_without '4 2000 2' MaxMemPerGpu=500 "${job[@]}" --cpus-per-gpu=1
    only_passes_without '4 2000 2' MaxMemPerGpu=500 "${job[@]}" -pone
    is '8 2000 4' "$(got "${job[@]}" --cpus-per-gpu=2 -JMaxMemPerGpu=500)"
    is '8 2000 4' "$(got "${job[@]}" -JMaxMemPerGpu=500)"
}

@test "--gpus-per-task passes no cap on a node that a higher DefCpuPerGPU leaves without GPUs" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job=(--gpus-per-task=1 --mem-per-gpu=1500 '-pone,three')
    start_site 'node a[1-2] cores=12 gpus=1,1 affinity=no' SelectTypeParameters=CR_CPU_Memory \
        'PartitionName=one Nodes=a2 DefCpuPerGPU=1 PriorityTier=2' 'PartitionName=three Nodes=ALL DefCpuPerGPU=3'
    only_passes_without '3 3000 1' MaxMemPerGpu=1500 "${job[@]}" -n3
    [[ $(got "${job[@]}" -n4 -JMaxMemPerGpu=1500) == *' 6000 4' ]]
}

@test "--ntasks-per-gpu passes no cap on the further nodes of a range" {
    slurm_is 26.05 || skip 'on idle nodes, the fault was not seen on this Slurm'
    start_site 'node a[1-4] gpus=2,2' 'node b[1-2] gpus=2,2' SelectTypeParameters=CR_CPU_Memory \
        TopologyPlugin=topology/tree "copy $BATS_TEST_DIRNAME/random/topology.conf"
    only_passes_without '1 6000 1' MaxMemPerGpu=3000 --gres=gpu:1 -N1-2 --ntasks-per-gpu=1 --mem=3000
    is '2 6000 4' "$(got --gres=gpu:2 -N1-2 --ntasks-per-gpu=1 --mem=3000 -JMaxMemPerGpu=1500)"
}

@test "an -n above what --ntasks-per-gpu gives passes no cap on nodes without GPUs" {
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-4] gpus=2,2' SelectTypeParameters=CR_CPU_Memory
    [[ $(got --gpus=2 -n6 --ntasks-per-gpu=1 --mem-per-gpu=1000) == *' 3000 2' ]]
    is refused "$(got --gpus=2 -n6 --ntasks-per-gpu=1 --mem-per-gpu=1000 -JMaxMemPerGpu=1000)"
    is '2 2000 2' "$(got --gpus=2 -n2 --ntasks-per-gpu=1 --mem-per-gpu=1000 -JMaxMemPerGpu=1000)"
}

@test "a total of GPUs of several types passes no cap with fewer of them" {
    local job=(-N1 '--gpus=small:2,big:2' -c8)
    start_site 'node a1 cores=16 gpus=small:2,2 gpus=big:1,1'
    if slurm_is 22.05; then only_passes_without '8 800 3' MaxCpusPerGpu=2 "${job[@]}"; fi
    is '8 800 4' "$(got -N1 --gpus-per-node=small:2,big:2 -c8 -JMaxCpusPerGpu=2)"
    job=(-N1 '--gpus-per-socket=small:1,big:1' --sockets-per-node=1 -c2)
    is "$(got "${job[@]}")" "$(got "${job[@]}" -JMaxCpusPerGpu=4)"
}

@test "several types of GPU pass no cap of a type on a node that seems too small for them" {
    local size job=(-N1 '--gres=gpu:small:2,gpu:big:2') node='node a1 cores=16 gpus=small:2,2 gpus=big:1,1'
    start_cluster "$node" 'plugins off'
    if slurm_is 22.05; then is '32 3200 4' "$(got "${job[@]}" --cpus-per-gpu=14)"; fi
    cluster stop
    start_cluster "$node" 'rules GpuType=small MaxCpusPerGpu=2 MaxMemPerGpu=2000'
    for size in --cpus-per-gpu=14 --mem-per-gpu=20000; do is refused "$(got "${job[@]}" "$size")"; done
    is '8 800 4' "$(got "${job[@]}" -c8)"
}

@test "a count of GPUs that a later one lowers passes no cap with the tasks of the first" {
    slurm_is 22.05 || skip 'this Slurm is not known to count them'
    start_cluster 'node a1 gpus=big:2,2' 'PartitionName=gpu Nodes=a1 Default=YES' 'PartitionName=stock Nodes=a1' \
        'rules PartitionName=gpu MaxCpusPerGpu=3' 'rules PartitionName=stock Mode=off'
    is '4 400 1' "$(got -p stock --gpus-per-node=big:2,big:1 --ntasks-per-gpu=2)"
    [[ $(got --gpus-per-node=big:2,big:1 --ntasks-per-gpu=2) == *'cannot count'* ]]
}

@test "shards with enforce-binding pass no cap" {
    local job=(-N1 --gres=shard:2 --gres-flags=enforce-binding)
    start_site 'node a1 gpus=2,2 gres=shard:16'
    if slurm_is 24.11 26.05; then only_passes_without '8 800 1' MaxCpusPerGpu=7 "${job[@]}"; fi
    is '1 100 1' "$(got "${job[@]}" --ntasks-per-node=1 -JMaxCpusPerGpu=1)"
}

@test "shards with enforce-binding pass no cap with whole cores under CR_CPU" {
    local job=(-n1 -c5 --gres=shard:1)
    start_site 'node a1 threads=2 gpus=2,2 gres=shard:16' SelectTypeParameters=CR_CPU_Memory
    if slurm_is 24.11 26.05; then only_passes_without '6 600 1' MaxCpusPerGpu=5 "${job[@]}" --gres-flags=enforce-binding; fi
    is '5 500 1' "$(got "${job[@]}" -JMaxCpusPerGpu=5)"
}

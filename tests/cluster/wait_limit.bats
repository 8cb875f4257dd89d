#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# socket@TIME, on nodes that have one GPU free on each socket.

load ../harness/cluster.bash
load jobs.bash

setup_file() {
    start_cluster 'node g[1-6] gpus=a100:2,2' 'node one sockets=1 gpus=a100:2' \
        'PartitionName=gpu Nodes=g[1-6] Default=YES' 'PartitionName=mixed Nodes=g1,one' \
        'ScronParameters=enable' 'SchedulerParameters=bf_interval=1'
    local node jobs job
    for node in g{1..6}; do
        jobs=$(for _ in 1 2 3 4; do hold -w "$node" --gpus=1 --job-name=filler; done)
        for job in $jobs; do
            if [[ $(gpus_of "$job") == [03] ]]; then scancel "$job"; fi
        done
    done
    hold -p mixed -w one --gpus=2 --job-name=filler
}
teardown_file() { cluster stop; }

only_fillers() {
    scancel --name=wrap
    [[ $(squeue --noheader --format=%j | sort -u) == filler ]]
}
setup() { wait_until 60 only_fillers; }

seconds_waited() {
    echo $(($(date -d "$(job_field "$1" StartTime)" +%s) -
        $(date -d "$(job_field "$1" EligibleTime)" +%s)))
}

# ran_split ID CPUS
ran_split() {
    wait_for_job "$1" RUNNING
    is "0,3 $2" "$(gpus_of "$1") $(job_field "$1" NumCPUs)"
    [[ $(job_field "$1" AdminComment) == *socket=relaxed* ]]
}

@test "after its limit a job runs split, at its size and priority; without one it waits on" {
    local forms=('--gpus=2 -c4' '--gres=gpu:a100:2 -n4' '-n2 --gpus-per-task=1 -c2'
        '--gpus-per-node=2 --cpus-per-gpu=2' '-n1 --gpus-per-task=2 -c4' '--gpus=2 --ntasks-per-gpu=2')
    local jobs=() priorities=() patient form i
    for form in "${forms[@]}"; do
        # shellcheck disable=SC2086
        jobs+=("$(queue $form --gpu-locality=socket@0:03)")
        priorities+=("$(job_field "${jobs[-1]}" Priority)")
    done
    patient=$(queue --gpus=2 -c4 --gpu-locality=socket)
    for i in "${!jobs[@]}"; do
        ran_split "${jobs[i]}" 4
        (($(seconds_waited "${jobs[i]}") >= 3))
        is "${priorities[i]}" "$(job_field "${jobs[i]}" Priority)"
    done
    end_job "${jobs[0]}"
    waits "$patient"
}

@test "a job that is held by its tasks, beside nodes of one socket, is relaxed too" {
    local job
    slurm_is_before 25.11 || skip 'this Slurm cannot hold a job so'
    job=$(queue -p mixed --gpus=2 -n2 -c2 --gpu-locality=socket@0:02)
    ran_split "$job" 4
    (($(seconds_waited "$job") >= 2))
}

@test "each task of an array and each part of a heterogeneous job is relaxed" {
    local array parts
    array=$(queue --array=1-3 --gpus=2 -c4 --gpu-locality=socket@0:01)
    parts=$(sbatch --parsable --gpus=2 -c4 --gpu-locality=socket@0:01 : \
        --gpus=2 -c2 --gpu-locality=socket@0:02 --wrap='sleep 600')
    for task in 1 2 3; do ran_split "${array}_$task" 4; done
    ran_split "$parts+0" 4
    ran_split "$parts+1" 2
}

@test "the limit counts from when the job became eligible, and outlasts a restart" {
    local job
    job=$(queue --begin=now+3 --gpus=2 -c4 --gpu-locality=socket@0:04)
    cluster restart
    ran_split "$job" 4
    (($(seconds_waited "$job") >= 4))
}

@test "a request that cannot be relaxed is told so" {
    local said
    said=$(sbatch --hold --gpus=2 -c1 --gpu-locality=socket@1 --wrap=true 2>&1)
    [[ $said == *'the wait limit cannot act'* ]]
    said=$(sbatch --hold --gpus=2 -c2 --gpu-locality=socket@1 --wrap=true 2>&1)
    [[ $said != *'the wait limit cannot act'* ]]
}

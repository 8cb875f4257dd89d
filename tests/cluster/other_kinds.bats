#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A held job gets the kinds of node that its hold rules out, while they have room.

load ../harness/cluster.bash
load jobs.bash
load rules.bash
load tags.bash

# The 4+4 nodes keep three GPUs free on each socket, so a job of four could only run split there.
setup_file() {
    start_cluster 'node big[1-2] gpus=a100:4,4' 'node small[1-2] gpus=a100:2,2' \
        'node single sockets=1 gpus=a100:4' 'node quad sockets=4 cores=4 gpus=a100:2,2,2,2' \
        'PartitionName=sizes Nodes=big[1-2],small[1-2] Default=YES' \
        'PartitionName=single Nodes=big1,single' 'PartitionName=quad Nodes=big1,quad'
    local node job
    for node in big1 big2; do
        for job in $(for _ in {1..8}; do hold -w "$node" --gpus=1 --job-name=filler; done); do
            if [[ $(gpus_of "$job") != [04] ]]; then scancel "$job"; fi
        done
    done
}
teardown_file() { cluster stop; }
setup() {
    scontrol update PartitionName=sizes State=UP
    scancel --name=allocation --name=blocker
    wait_until 60 only_fillers
}

# fill NODE: prints the id of a job that takes all its GPUs.
fill() {
    hold -w "$1" --partition=sizes,single --gpus=4 --job-name=blocker
}

# ran_on ID NODES
ran_on() {
    wait_for_job "$1" RUNNING
    is "$2" "$(job_field "$1" NodeList)"
}

# cpus_by_socket ID: how many it has on each socket of 8 cores.
cpus_by_socket() {
    local range
    for range in $(job_field "$1" CPU_IDs | tr , ' '); do seq "${range%-*}" "${range#*-}"; done |
        awk '{ n[int($1 / 8)]++ } END { print n[0] + 0, n[1] + 0 }'
}

# What a pending job asks for, as far as an offer could change it.
request_of() {
    local field
    for field in TresPerSocket TresPerNode CpusPerTres Socks/Node ReqB:S:C:T NtasksPerN:B:S:C \
        ExcNodeList ReqNodeList NumCPUs NumTasks MinCPUsNode Priority; do
        echo "$field=$(job_field "$1" "$field")"
    done | xargs
    requested "$1"
    comment_of "$1"
}

is_offered() { comment_has "$1" offer=; }
is_not_offered() { ! is_offered "$1"; }

# A licence that is in use keeps the job from starting, but only once the scheduler has looked.
@test "stock Slurm splits a job of four GPUs, or with the options of a hold leaves 2+2 nodes idle" {
    local split held
    split=$(start_job -w big1 --gpus=4 --gpu-locality=none)
    [[ $(gpus_of "$split") != @(0-3|4-7) ]]
    end_job "$split"
    held=$(queue -N1 --gpus-per-socket=4 --sockets-per-node=1 --gpu-locality=none)
    waits "$held"
}

@test "a job of four GPUs runs on an idle 2+2 node, at its size and with CPUs beside each GPU" {
    local level form job
    for level in socket socket@30; do
        for form in '--gres=gpu:4 -c8:4 4' '-n4 --gpus-per-task=1 -c2:4 4' \
            '--gpus=a100:4 --cpus-per-gpu=1:2 2' '--gres=gpu:4 -c6:3 3'; do
            # shellcheck disable=SC2086
            job=$(queue ${form%:*} -x small2 "--gpu-locality=$level")
            ran_on "$job" small1
            is "${form##*:}" "$(cpus_by_socket "$job")"
            end_job "$job"
        done
    done
}

@test "a job of one CPU keeps its size there" {
    local job
    job=$(queue --gres=gpu:4 -x small1 --gpu-locality=socket@30)
    ran_on "$job" small2
    is '1 1 1' "$(size_of "$job")"
}

@test "a job under enforce-binding runs on a node of one socket, and strict takes no other kind" {
    local job strict
    strict=$(queue --gres=gpu:4 -c6 --gpu-locality=socket,strict)
    job=$(queue -p single --gres=gpu:4 -c6 --gpu-locality=socket,strict)
    ran_on "$job" single
    is '1 1 6' "$(size_of "$job")"
    waits "$strict"
    is_not_offered "$strict"
}

@test "on four sockets of two GPUs the job gets two of them" {
    local job
    hold -p quad -w quad --gpus=1 --job-name=blocker
    job=$(queue -p quad --gres=gpu:4 -c4 --gpu-locality=socket)
    ran_on "$job" quad
    is 2 "$(gpu-locality explain --job "$job" --json | grep -oP '"gpu_sockets": *\K\d+')"
}

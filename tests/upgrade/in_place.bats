#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A live cluster goes from the build in GL_OLD_BUILD to this one. The tests follow one another.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load ../cluster/jobs.bash
load ../cluster/rules.bash
load ../cluster/tags.bash

LIMIT=45

setup_file() {
    GL_BUILD=${GL_OLD_BUILD:?} start_cluster 'node g[1-7] gpus=a100:2,2' \
        "rules CpusPerGpu=2 MemPerGpu=1G MaxCpusPerGpu=3 Locality=socket@0:$LIMIT"
    split_gpus g{1..7}
    # Without a wait limit, and on a node that no other job may take.
    FIRM=$(queue -w g7 --gpus=2 --gpu-locality=socket --nice=100)
    LIMITED=$(
        queue -x g7 --gpus=2
        queue -x g7 --gres=gpu:a100:2 -n4
        queue -x g7 -n2 --gpus-per-task=1 -c2
    )
    ARRAY=$(queue -x g7 --gpus=2 --array=1-2)
    ON_HOLD=$(queue -x g7 --gpus=2 --hold --gpu-locality=socket@0:05)
    RUNNING=$(squeue --noheader --name=filler --nodelist=g1 --format=%A | head -n1)
    export FIRM LIMITED ARRAY ON_HOLD RUNNING
    waits "${LIMITED%%$'\n'*}"
    wait_until 20 grep -qs MaxCpusPerGpu "$GL_CLUSTER/state/gpu_locality.rules"

    # So only the saved rules have the sizes and the cap.
    save gpu_locality.conf CpusPerGpu=broken
    cluster down
    install "$GL_BUILD"/{*_gpu_locality.so,gpu-locality} "$GL_CLUSTER/lib"
    cluster up
}

teardown_file() { cluster stop; }

# waited ID: the seconds from when it became eligible to its start.
waited() {
    echo $(($(date +%s -d "$(job_field "$1" StartTime)") - $(date +%s -d "$(job_field "$1" EligibleTime)")))
}

@test "the queued jobs still wait, and the saved rules and shapes open" {
    grep -q "$GL_CLUSTER/lib/job_submit_gpu_locality.so$" "/proc/$(cluster pid)/maps"
    is '' "$(squeue --noheader --name=wrap --states=running)"
    run ! log_has 'passed over'
    run ! sbatch --hold --gpus=1 -c4 --wrap=true
    gets 2 --gpus=1
}

@test "a job that ran through the upgrade starts steps" {
    srun --jobid="$RUNNING" true
}

@test "each job runs at its limit and not before, with its size" {
    for job in $LIMITED "${ARRAY}_1" "${ARRAY}_2"; do
        ran_split "$job" 4
        (($(waited "$job") >= LIMIT))
    done
}

@test "the limit of a job that its user held counts from its release" {
    scontrol release "$ON_HOLD"
    ran_split "$ON_HOLD" 4
    (($(waited "$ON_HOLD") >= 5))
}

@test "a job without a limit waits on, and gets one socket" {
    job_is "$FIRM" PENDING
    scancel --name=filler --nodelist=g7
    wait_for_job "$FIRM" RUNNING
    [[ $(gpus_of "$FIRM") == @(0-1|2-3) ]]
}

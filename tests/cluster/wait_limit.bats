#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# socket@TIME and the other ways out of the wait, on nodes that have one GPU free on each socket.

load ../harness/cluster.bash
load jobs.bash
load rules.bash
load tags.bash

setup_file() {
    start_cluster 'node g[1-6] gpus=a100:2,2' 'node lopsided gpus=4,0' 'node short gpus=2,2' \
        'PartitionName=gpu Nodes=g[1-6] Default=YES' 'PartitionName=lopsided Nodes=lopsided' \
        'PartitionName=short Nodes=short' 'with backup'
    split_gpus g{1..6}
}
teardown_file() { cluster stop; }
setup() { wait_until 60 only_fillers; }

seconds_waited() {
    echo $(($(date -d "$(job_field "$1" StartTime)" +%s) -
        $(date -d "$(job_field "$1" EligibleTime)" +%s)))
}

is_enforced() {
    comment_has "$(queue --hold --gpus=2 --gpu-locality=socket)" socket=held
}

whole_queue_reads() {
    sdiag | grep -oP 'REQUEST_JOB_INFO +\(.*count:\K\d+' || echo 0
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
        comment_has "${jobs[i]}" 'socket=relaxed'
        (($(seconds_waited "${jobs[i]}") >= 3))
        is "${priorities[i]}" "$(job_field "${jobs[i]}" Priority)"
    done
    end_job "${jobs[0]}"
    waits "$patient"
}

@test "once relaxed, a job has the same ReqTRES, and no more sockets to find" {
    local forms=('--gpus=2 --ntasks-per-gpu=2' '-n2 --gpus-per-task=1 -c2' '--gpus=2 -n2 -c2'
        '--gpus=2 -n2 --cpus-per-gpu=2 --mem-per-gpu=1G')
    local jobs=() before=() form i
    for form in "${forms[@]}"; do
        # shellcheck disable=SC2086
        jobs+=("$(queue $form --hold --gpu-locality=socket@1)")
        before+=("$(requested "${jobs[-1]}")")
    done
    gpu-locality release "${jobs[@]}"
    for i in "${!jobs[@]}"; do
        is '' "$(job_field "${jobs[i]}" TresPerSocket)"
        is "${before[i]}" "$(requested "${jobs[i]}")"
        is 1 "$(job_field "${jobs[i]}" Socks/Node)"
    done
}

@test "GPUs that do not divide by their sockets wait for a free core on each, until their limit" {
    local job request=(-p short --gres=gpu:3 -c4)
    hold -p short -n1 -c8 --distribution=block:block --job-name=wrap
    job=$(hold "${request[@]}" --gpu-locality=none)
    [[ $(job_field "$job" CPU_IDs) == @(0-3|8-11) ]]
    end_job "$job"
    job=$(queue "${request[@]}" --gpu-locality=socket@0:03)
    wait_for_job "$job" RUNNING
    (($(seconds_waited "$job") >= 3))
    is '1 1 4' "$(size_of "$job")"
}

@test "one GPU, or all of a 4+0 node, starts at its limit though its socket is short of CPUs" {
    local one all three=--gpus=3
    if slurm_is 23.02; then three=--gres=gpu:3; fi # it cannot hold that total
    hold -p lopsided --gpus=1 -n1 -c6 --gres-flags=enforce-binding --job-name=wrap
    hold -p short --gpus=2 -N1 -n1 -c2 --gres-flags=enforce-binding --job-name=wrap
    all=$(queue -p lopsided "$three" -c4 --gpu-locality=socket@0:02)
    one=$(queue -p short --gpus=1 -c8 --gpu-locality=socket@0:02)
    wait_for_job "$all" RUNNING
    wait_for_job "$one" RUNNING
    (($(seconds_waited "$all") >= 2))
    is '4 8' "$(job_field "$all" NumCPUs) $(job_field "$one" NumCPUs)"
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

@test "the limit counts from a release, the end of a dependency or a requeue" {
    local held first second requeued job
    held=$(queue --hold --gpus=2 -c4 --gpu-locality=socket@0:02)
    first=$(queue --hold -n1)
    second=$(queue "--dependency=afterany:$first" --gpus=2 -c4 --gpu-locality=socket@0:02)
    requeued=$(start_job -p short --gpus=2 -c4 --gpu-locality=socket@0:02)
    sleep 3
    scontrol release "$held"
    scancel "$first"
    scontrol requeue "$requeued"
    wait_for_job "$requeued" PENDING
    wait_until 20 scontrol update "JobId=$requeued" Partition=gpu StartTime=now
    for job in "$held" "$second" "$requeued"; do
        ran_split "$job" 4
        (($(seconds_waited "$job") >= 2))
    done
}

@test "release frees a job now, for its owner too, and so does Mode=off" {
    local own other off
    needs_root
    own=$(cluster user sbatch --parsable --chdir=/ --output=/dev/null -n2 --gpus-per-task=1 -c2 \
        --gpu-locality=socket --wrap='sleep 600')
    other=$(queue --gpus=2 -c4 --gpu-locality=socket,strict)
    off=$(queue --gpus=2 -c4 --gpu-locality=socket)
    is "Job $own: released" "$(cluster user gpu-locality release --all | cut -d';' -f1)"
    ran_split "$own" 4
    run cluster user gpu-locality release "$other"
    is 1 "$status"
    gpu-locality release --json "$other" | jq -e '.jobs[0].released'
    ran_split "$other" 4
    job_is "$off" PENDING
    save gpu_locality.conf Mode=off
    ran_split "$off" 4
    save gpu_locality.conf ''
    wait_until 20 is_enforced
    [[ $(gpu-locality explain --job "$off") == *'Undone:'*'Mode=off'*'GPUs on 2 of'* ]]
}

@test "a job that gets the id of a dry run, after a reconfigure, keeps its limit" {
    local said job
    # Slurm saves the end of the last test's jobs within 5 seconds, and no dry run.
    sleep 6
    said=$(sbatch --test-only --gpus=1 --gpu-locality=socket --wrap=true 2>&1)
    sleep 3
    scontrol reconfigure
    job=$(queue --gpus=2 -c4 --mem=64000 --gpu-locality=socket@0:01)
    if slurm_is_before 23.11; then [[ $said == *"Job $job to start"* ]]; fi
    wait_until 60 comment_has "$job" 'socket=relaxed;why=limit'
    end_job "$job"
}

@test "limits outlast a reconfigure, a restart and each takeover, and the whole queue is not read" {
    local upset job
    for upset in reconfigure restart takeover return; do
        # It cannot start, which it might while a new controller learns where the GPUs are.
        job=$(queue --gpus=2 -c4 --mem=64000 --gpu-locality=socket@0:04)
        case $upset in
        reconfigure) cluster reconfigure ;;
        restart) cluster restart ;;
        takeover) scontrol takeover ;;
        return) cluster up ;;
        esac
        sdiag --reset
        wait_until 60 comment_has "$job" 'socket=relaxed;why=limit'
        is '' "$(job_field "$job" TresPerSocket)"
        is 0 "$(whole_queue_reads)"
    done
}

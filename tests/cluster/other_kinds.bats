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
        'PartitionName=single Nodes=big1,single' 'PartitionName=quad Nodes=big1,quad' \
        'PartitionName=all Nodes=big[1-2],small1,single'
    local node job
    for node in big1 big2; do
        for job in $(for _ in {1..8}; do hold -w "$node" -t600 --gpus=1 -Jfiller; done); do
            if [[ $(gpus_of "$job") != [04] ]]; then scancel "$job"; fi
        done
    done
}
teardown_file() { cluster stop; }
setup() {
    scancel --name=blocker
    wait_until 60 only_fillers
}

# fill NODE: prints the id of a job that takes a GPU there, once the plugin has seen that.
fill() {
    hold -w "$1" --gpus=1 --job-name=blocker && sleep 3
}

# Prints the id of a job for which Slurm keeps the idle nodes, so that no later one starts there.
keep_idle() {
    local job
    job=$(queue -N4 --exclusive -t10 --job-name=blocker) && waits "$job" && sleep 2 && echo "$job"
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
        ExcNodeList ReqNodeList NumCPUs NumTasks MinCPUsNode; do
        echo "$field=$(job_field "$1" "$field")"
    done | xargs
    requested "$1"
    comment_of "$1"
}

is_offered() { comment_has "$1" offer=; }
is_not_offered() { ! is_offered "$1"; }

offers_to() { grep -c "JobId=$1 is offered" "$GL_CLUSTER/log/slurmctld.log" || true; }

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

@test "a job that does not start there gets its hold back as it was, and starts when it can" {
    local forms=('--gres=gpu:4 -c6 -x single' '-n4 --gpus-per-task=a100:1 -c2') jobs=() before=()
    local blocker form i
    blocker=$(keep_idle)
    for form in "${forms[@]}"; do
        # shellcheck disable=SC2086
        jobs+=("$(queue $form --hold --gpu-locality=socket@30)")
        before+=("$(request_of "${jobs[-1]}")")
    done
    scontrol release "${jobs[0]},${jobs[1]}"
    for i in 0 1; do
        wait_until 20 is_offered "${jobs[i]}"
        is "$(grep ^cpu= <<<"${before[i]}")" "$(requested "${jobs[i]}")"
    done
    gpu-locality explain --job "${jobs[0]}" | grep 'offered nodes of another kind'
    for i in 0 1; do
        wait_until 20 is_not_offered "${jobs[i]}"
        is "${before[i]}" "$(request_of "${jobs[i]}")"
    done
    scancel "$blocker"
    for i in 0 1; do wait_for_job "${jobs[i]}" RUNNING; done
    is 'small1 small2' "$(squeue -h --name=wrap -o%N | sort | xargs)"
}

@test "one free node is offered to one job, the first by priority" {
    local one two low high
    one=$(fill small1)
    two=$(fill small2)
    low=$(queue --gres=gpu:4 -c4 --gpu-locality=socket)
    high=$(queue --gres=gpu:4 -c4 --gpu-locality=socket)
    scontrol update "JobId=$low" Priority=100
    scontrol update "JobId=$high" Priority=200
    sleep 3
    scancel "$one"
    ran_on "$high" small1
    sleep 3
    is 0 "$(offers_to "$low")"
    scancel "$two"
    ran_on "$low" small2
}

@test "a job of two nodes waits until both have room, and an array takes each in turn" {
    local blocker job
    blocker=$(fill small1)
    job=$(queue -N2 --gpus-per-node=4 --ntasks-per-node=4 --gpu-locality=socket)
    sleep 3
    is 0 "$(offers_to "$job")"
    scancel "$blocker"
    ran_on "$job" 'small[1-2]'
    end_job "$job"
    job=$(queue --array=1-3 --gres=gpu:4 -c4 --gpu-locality=socket)
    wait_for_job "${job}_2" RUNNING
    wait_until 20 is_not_offered "${job}_3"
    blocker=$(job_field "${job}_1" NodeList)
    scancel "${job}_1"
    ran_on "${job}_3" "$blocker"
}

@test "a job of two nodes gets one of 2+2 together with one that has a single socket" {
    local job size=(-p all -N2 --gres=gpu:4 -c4)
    job=$(queue "${size[@]}" --gpus-per-socket=4 --sockets-per-node=1)
    waits "$job"
    end_job "$job"
    job=$(queue "${size[@]}" --gpu-locality=socket@30)
    ran_on "$job" single,small1
    is '2 2 8' "$(size_of "$job")"
}

@test "the wait limit, a release and an update of the size end an offer with the hold" {
    local job
    keep_idle
    for job in "$(queue --gres=gpu:4 -c4 -x single --gpu-locality=socket@0:04)" release resize; do
        case $job in
        release) job=$(cluster user sbatch --parsable -D/ -o/dev/null --gres=gpu:4 -c4 -x single \
            --gpu-locality=socket@30 --wrap='sleep 600') &&
            wait_until 20 is_offered "$job" && cluster user gpu-locality release "$job" ;;
        resize) job=$(queue --gres=gpu:4 -c4 -x single --gpu-locality=socket@30) &&
            wait_until 20 is_offered "$job" && scontrol update "JobId=$job" Gres=gpu:3 ;;
        *) wait_until 20 is_offered "$job" ;;
        esac
        wait_until 20 comment_has "$job" socket=relaxed
        is_not_offered "$job"
        is 'single 1' "$(job_field "$job" ExcNodeList) $(job_field "$job" Socks/Node)"
        is '' "$(job_field "$job" TresPerSocket)"
    done
}

@test "nodes that the user excludes during an offer stay excluded after it, and no others" {
    local job
    keep_idle
    job=$(queue --gres=gpu:4 -c4 --gpu-locality=socket)
    wait_until 20 is_offered "$job"
    scontrol update "JobId=$job" ExcNodeList=small1
    [[ $(job_field "$job" ExcNodeList) == small1,*big* ]]
    wait_until 20 is_not_offered "$job"
    is small1 "$(job_field "$job" ExcNodeList)"
    [[ $(job_field "$job" TresPerSocket) == *gpu:4 ]]
}

@test "a requeued job gets its hold back, also across a restart" {
    local job
    job=$(queue --gres=gpu:4 -c4 -x small2 --gpu-locality=socket)
    ran_on "$job" small1
    scontrol requeuehold "$job"
    wait_for_job "$job" PENDING
    cluster restart
    wait_until 60 is_not_offered "$job"
    is small2 "$(job_field "$job" ExcNodeList)"
    [[ $(job_field "$job" TresPerSocket) == *gpu:4 ]]
    scontrol update "JobId=$job" StartTime=now
    scontrol release "$job"
    wait_until 20 is_offered "$job"
}

@test "check names the nodes of one socket that share a partition with others" {
    echo Locality=socket >"$BATS_TEST_TMPDIR/rules.conf"
    run gpu-locality check "$BATS_TEST_TMPDIR/rules.conf"
    is 0 "$status"
    if ! slurm_is_before 24.05; then
        [[ $output == *'NodeName=single RestrictedCoresPerGPU=1'* ]]
    else
        [[ $output != *RestrictedCoresPerGPU* ]]
    fi
}

@test "a job with one CPU for its four GPUs gets a node of 2+2 too, and no further CPU" {
    local job
    job=$(queue --gres=gpu:4 --gpu-locality=socket)
    wait_for_job "$job" RUNNING
    [[ $(job_field "$job" NodeList) == small? ]]
    is 1 "$(job_field "$job" NumCPUs)"
}

@test "a job is offered the cores of a node that a reservation of others leaves" {
    local job large
    scontrol create reservation ReservationName=others Users=daemon StartTime=now Duration=60 \
        Nodes=single CoreCnt=2
    large=$(queue --hold -p single --gres=gpu:2 -c7 --gpu-locality=socket)
    job=$(queue --hold -p single --gres=gpu:2 -c3 --gpu-locality=socket)
    scontrol update NodeName=big1 State=drain Reason=test
    scontrol release "$large,$job"
    ran_on "$job" single
    (($(offers_to "$job") > 0))
    is 0 "$(offers_to "$large")"
    scancel "$large"
    scontrol update NodeName=big1 State=resume
    scontrol delete ReservationName=others
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What explain --job and report tell of a job that we hold, from the queue to accounting.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load tags.bash

setup_file() {
    start_cluster 'node g[1-2] gpus=2,2 Features=old' 'node g3 gpus=2,2' 'with slurmdbd' \
        'PartitionName=gpu Nodes=g[1-3] Default=YES' 'PartitionName=trial Nodes=g1' MinJobAge=2 \
        'rules PartitionName=trial Mode=audit Locality=socket CpusPerGpu=2 MaxCpusPerGpu=3' \
        'rules PartitionName=trial RequireGpu=yes'
    split_gpus g1 g2 g3
}

teardown_file() {
    cluster stop
}

teardown() {
    wait_until 60 only_fillers
}

# told ID JQ
told() {
    gpu-locality explain --json --job "$1" | jq --compact-output ".jobs[0] | $2"
}

has_a_reason() {
    [[ $(job_field "$1" Reason) == Res* ]] || has_found_no_room "$1"
}

is_forgotten() {
    ! scontrol show job "$1" &>/dev/null
}

@test "a job that only the hold keeps waiting is told where it could start, and starts there" {
    local job
    job=$(queue --gpus=2 -C old -x g1 --gpu-locality=socket@30)
    waits "$job"
    is '["g2",true]' "$(told "$job" '[.room_on, .only_hold]')"
    [[ $(gpu-locality explain --job "$job") == *'could start now, on g2'* ]]
    gpu-locality report --prometheus | grep -qx 'gpu_locality_jobs_waiting_only_for_hold 1'
    gpu-locality release "$job"
    ran_split "$job" 1
    is '["g2","split",2]' "$(told "$job" '[.nodes, .placement, .gpu_sockets]')"
}

@test "a node with some reserved cores has room for a job that fits the others" {
    local job
    scontrol create reservation ReservationName=some Users=root StartTime=now Duration=1-0 \
        Nodes=g2 CoreCnt=4
    has_learned 'ReservationName=some .*Cores=' # Slurm names them up to 5 seconds late
    job=$(queue --gpus=2 -c12 -w g2 --gpu-locality=socket@30)
    wait_until 60 has_a_reason "$job"
    is null "$(told "$job" .room_on)"
    scancel "$job"
    job=$(queue --gpus=2 -c2 -w g2 --gpu-locality=socket@30)
    wait_until 60 has_a_reason "$job"
    is '["g2",true]' "$(told "$job" '[.room_on, .only_hold]')"
    gpu-locality release "$job"
    wait_for_job "$job" RUNNING
    scontrol delete reservation some
}

@test "a job that would wait without the hold too is told so" {
    local job options
    for options in '--gpus=2 --mem=64000' '--gpus=4' '-N2 --gpus-per-node=2 --mem=0'; do
        # shellcheck disable=SC2086
        job=$(queue $options --gpu-locality=socket@30)
        waits "$job"
        is '[null,false]' "$(told "$job" '[.room_on, .only_hold]')"
        gpu-locality release "$job"
        sleep 2
        job_is "$job" PENDING
        scancel "$job"
    done
    job=$(queue --gpus=2 --gpu-locality=socket@30 --begin=now+1hour)
    [[ $(gpu-locality explain --job "$job") == *'waits for something else'* ]]
}

@test "report sums up what the rules would have done to the jobs in the queue" {
    local split large bare odd
    split=$(queue -p trial --gpus=2)
    ran_split "$split" 1
    bare=$(queue -p trial)
    wait_for_job "$bare" RUNNING
    large=$(queue -p trial --gpus=2 -c8)
    odd=$(queue -p trial --gpus=2 --ntasks-per-socket=1)
    queue -p trial --gpus=2 -c2 --gpu-locality=none
    end_job "$(queue -p trial --gpus=1 -c9)"
    run -0 gpu-locality report --json
    is '{"hold":[0,1,1],"cpus":[0,1,1],"nodes":[0,1,1],"tell":[1,0,0],"refuse":[1,1,0]}' "$(jq -c \
        '.audit | map_values([.pending, .running, .split_or_far] | select(add > 0))' <<<"$output")"
    is "[[$split,\"hold\"],[$bare,\"refuse\"],[$large,\"refuse\"],[$odd,\"tell\"]]" \
        "$(jq -c '[.audited_jobs[] | [.job, .would[0]]] | sort' <<<"$output")"
    [[ $(gpu-locality report) == *"job $large (root, wrap): would have been refused"* ]]
    gpu-locality report --prometheus | grep -qx 'gpu_locality_audited_jobs{would="refuse"} 2'
    is '["refuse"]' "$(told "$large" .tag.would)"
}

@test "a job that has left the controller is found in accounting" {
    local job
    job=$(sbatch --parsable --gpus=1 -w g3 --gpu-locality=socket --wrap=true)
    wait_until 120 is_forgotten "$job"
    is '[true,"socket","g3"]' "$(told "$job" '[.from_accounting, .tag.level, .nodes]')"
    run -3 gpu-locality explain --job 999999
    [[ $output == *'neither the controller nor accounting'* ]]
}

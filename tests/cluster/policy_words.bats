# SPDX-License-Identifier: GPL-2.0-or-later
# Caps of "auto", the rules on a GPU's type, Help, Group and Reservation, and Lua's totals.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

# A GPU's share is 8 CPUs and 16000M on a1, and 5 CPUs and 21333M on v1.
setup_file() {
    local name partitions=()
    for name in share typed preset group other course lua; do
        partitions+=("PartitionName=$name Nodes=ALL")
    done
    start_cluster 'node a1 cores=16 gpus=a100:2,2' 'node v1 gpus=v100:2,1 Features=old' \
        'PartitionName=free Nodes=ALL Default=YES' "${partitions[@]}" DefMemPerCPU=100 \
        'rules PartitionName=share MaxCpusPerGpu=auto MaxMemPerGpu=auto Help="See the wiki, \#gpus"' \
        'rules PartitionName=typed RequireGpuType=yes' \
        'rules PartitionName=preset DefaultGpuType=A100 CpusPerGpu=auto Locality=socket@60' \
        'rules PartitionName=group,other,course MaxCpusPerGpu=2' \
        "rules PartitionName=group Group=no-such-group,$(id -gn) MaxCpusPerGpu=no" \
        'rules PartitionName=other Group=daemon MaxCpusPerGpu=no' \
        'rules Reservation=course MaxCpusPerGpu=4'
}

teardown_file() {
    cluster stop
}

teardown() {
    cancel_jobs
}

node_for() {
    srun --quiet --immediate=20 "$@" printenv SLURMD_NODENAME
}

held() {
    sbatch --parsable --hold "$@" --wrap=true
}

# stays JOB FIELD UPDATE...
stays() {
    local before
    before=$(job_field "$1" "$2")
    run ! scontrol update job "$1" "${@:3}"
    [[ -n $before && $(job_field "$1" "$2") == "$before" ]]
}

@test "a cap of auto is the share of the node that the job lands on" {
    gets 9 --gpus=1 -c9
    refused 'at most 5 CPUs for each GPU on v1' -p share --gpus=1 -c9
    refused '' -p share --gpus=v100:1 -c6
    refused '' -p share --gpus=1 -w v1 -n6
    refused '' -p share --gpus=1 --mem=21334
    refused '' -p share --gpus=1 --mem=0
    gets 5 -p share --gpus=v100:1 -c5
    job=$(start_job -p share --gpus=1 -c8)
    [ "$(job_field "$job" NodeList) $(job_field "$job" ExcNodeList)" = 'a1 v1' ]
    [ "$(node_for -p share --gpus=1 --mem=21333)" = v1 ]
}

@test "all of a node's GPUs may have all of it, though that does not divide evenly" {
    gets 16 -p share --gres=gpu:v100:3 -c16 --mem=0
    gets 16 -p share --gres=gpu:v100:1 --exclusive
}

@test "a cap of auto holds for a list of partitions and for updates" {
    refused '' -p free,share --gpus=1 -c9
    stays "$(held --gpus=1 -c9)" Partition partition=share
    job=$(held -p share --gpus=1 -c8)
    stays "$job" ExcNodeList excnodelist=
    stays "$job" CPUs/Task cpuspertask=9
    stays "$job" MinMemoryCPU minmemorynode=17000
    scontrol update job "$job" minmemorynode=16000
}

@test "Help follows a refusal in its own partition only" {
    refused 'See the wiki, #gpus' -p free,share --gpus=1 -c9
    run ! sbatch -p typed --gpus=1 --wrap=true
    [[ $output != *wiki* ]]
}

@test "RequireGpuType refuses each untyped spelling, with the types on offer" {
    for gpus in --gpus=1 --gres=gpu --gpus-per-node=1 '-n1 --gpus-per-task=1' \
        '-n2 --ntasks-per-gpu=2' --gres=gpu:a100:0,gpu:1; do
        # shellcheck disable=SC2086
        refused 'On offer: a100,v100' -p typed $gpus
    done
    [ "$(node_for -p typed --gpus=v100:1)" = v1 ]
    gets 2 -p typed -c2
}

@test "RequireGpuType holds for a list of partitions and for updates" {
    refused '' -p free,typed --gpus=1
    stays "$(held --gpus=1)" Partition partition=typed
    stays "$(held -p typed --gres=gpu:v100:1)" TresPerNode gres=gpu:1
    stays "$(held -p typed)" Partition gres=gpu:1
}

@test "DefaultGpuType gives each spelling that type, its share, and steps that run" {
    for gpus in --gpus=2 --gres=gpu:2 --gpus-per-node=2 '-n2 --gpus-per-task=1' \
        '--gpus-per-socket=2 --sockets-per-node=1'; do
        # shellcheck disable=SC2086
        job=$(sbatch --parsable -p preset $gpus --wrap='srun true')
        job_output "$job"
        [ "$(job_field "$job" NumCPUs)" = 16 ]
        scontrol show job "$job" | grep '^ *TresPer.*gpu:a100[:=]'
    done
    gets 8 -p preset --gres=gpu
}

@test "DefaultGpuType yields to the user's type, and never keeps a job from running" {
    [ "$(node_for -p preset --gpus=v100:1)" = v1 ]
    [ "$(node_for -p preset --gpus=1 -C old)" = v1 ]
    [ "$(node_for -p preset --gpus=1 -w v1)" = v1 ]
    [ "$(node_for -p preset -N2 --gpus-per-node=1 | sort | xargs)" = 'a1 v1' ]
    run -0 sbatch --hold -p preset,free --gpus=1 --wrap=true
    [[ $output == *'does not get the default type'* ]]
    [[ $(job_field "${output##* }" TresPerJob) != *a100* ]]
}

@test "Group lifts a cap for its members alone, in lists and updates too" {
    gets 3 -p group --gpus=1 -c3
    refused '' -p other --gpus=1 -c3
    refused '' -p group,other --gpus=1 -c3
    stays "$(held -p group --gpus=1 -c3)" Partition partition=other
    scontrol update job "$(held -p group --gpus=1)" cpuspertask=3
}

@test "Reservation selects a job in it, which cannot then leave it" {
    for pair in course:a1 repair:v1; do
        scontrol create reservation "reservationname=${pair%:*}" "nodes=${pair#*:}" \
            "users=$(id -un)" starttime=now duration=60
    done
    wait_until 20 gets 4 -p course --reservation=course --gpus=1 -c4
    refused '' -p course --reservation=course --gpus=1 -c5
    refused '' -p course --gpus=1 -c4
    refused '' -p course --reservation=repair --gpus=1 -c4
    refused '' -p course --reservation=course,repair --gpus=1 -c4
    job=$(held -p course --reservation=course --gpus=1 -c4)
    stays "$job" Reservation reservationname=repair
    stays "$job" Reservation reservationname=
    cancel_jobs
    scontrol delete reservation=course
    scontrol delete reservation=repair
}

@test "check names the nodes that make auto small" {
    printf '%s\n' 'PartitionName=free CpusPerGpu=auto MemPerGpu=auto' \
        'PartitionName=typed DefaultGpuType=h100 Group=no-such-group' \
        'PartitionName=share DefaultGpuType=h100' >"$BATS_TEST_TMPDIR/rules"
    run -0 gpu-locality check "$BATS_TEST_TMPDIR/rules"
    [[ $output == *'sized for v1, with 5 CPUs'*'sized for a1, with 16000M'* ]]
    [[ $output == *'no group "no-such-group"'* && $output == *'no node there has that type'* ]]
}

@test "Lua is told the CPUs and memory that Slurm then allocates" {
    needs_lua
    save totals.lua 'function gpu_locality(job) return {Refuse = table.concat({"<", job.name,' \
        'job.time_limit, job.cpus, job.memory, job.cpus_on_node, job.memory_on_node, ">"}, " ")} end'
    save gpu_locality.conf 'PartitionName=lua LuaRules=totals.lua'
    options=(-J train -t 90 -N2 --gpus-per-node=2 --cpus-per-gpu=3 --mem-per-gpu=1G)
    wait_until 20 refused '< train 90 12 4096 6 2048 >' -p lua "${options[@]}"
    job=$(start_job "${options[@]}")
    [ "$(job_field "$job" NumCPUs) $(job_field "$job" Mem | sort -u)" = '12 2048' ]
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Slurm keeps some sizes from when it first tried a job on the nodes. It tries a job that waits for
# room or for its --begin, but no job of --hold.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load rules.bash

# site on|off: with accounting, since without it Slurm fails a change of partition at random.
site() {
    start_cluster 'node a[1-2] gpus=2,2 memory=16000' DefMemPerCPU=100 'with slurmdbd' "plugins $1" \
        'PartitionName=gpu Nodes=a2 Default=YES' 'PartitionName=pair Nodes=ALL' \
        'PartitionName=modest Nodes=ALL DefCpuPerGPU=2 DefMemPerGPU=200' \
        'PartitionName=cpus Nodes=a1 DefCpuPerGPU=6 PriorityTier=2' \
        'PartitionName=memory Nodes=a1 DefMemPerGPU=3000 PriorityTier=2' \
        'PartitionName=split Nodes=ALL MaxMemPerCPU=700' \
        'rules MaxCpusPerGpu=4 MaxMemPerGpu=2500' 'rules PartitionName=cpus,memory Mode=off' "${@:2}"
}

setup() {
    gpu=gres/gpu
    if slurm_is_before 23.11; then gpu=gres:gpu; fi
}
teardown() { cluster stop; }

# got ID: "CPUS MIB GPUS", once it runs. It then ends.
got() {
    wait_for_job "$1" RUNNING || return
    echo "$(allocation "$1") $(job_field "$1" GRES | grep -oP 'gpu:\K\d+' | head -n1)"
    end_job "$1"
}

# updated 'OPTION...' 'FIELD...'...: what a tried job gets after those updates, failing ones too.
updated() { got "$(updated_job "--begin=now+1hour $1" "${@:2}")"; }

@test "under a cap, a job that shows the defaults of its partition can still be updated" {
    site on
    is '2 200 1' "$(updated '-pmodest -n1 --gres=gpu:2' Gres=gpu:1)"
    is '4 400 2' "$(updated '-pmodest --gres=gpu:1 -c4' Gres=gpu:2)"
}

@test "a job that was held for a socket gives up CPUs and GPUs as it would without the plugins" {
    local job='--gres=gpu:2 -c8 -ppair' level
    site off
    is '8 800 2' "$(updated '--gres=gpu:2 --cpus-per-gpu=4' 'CpusPerTres= CPUsPerTask=2')"
    cluster stop
    site on
    for level in socket socket@30; do
        is '2 200 2' "$(updated "$job --gpu-locality=$level" CPUsPerTask=2)"
        is '2 200 1' "$(updated "$job --gpu-locality=$level" 'CPUsPerTask=2 Gres=gpu:1')"
        is '4 200 2' "$(updated "$job -N2 --gpu-locality=$level" CPUsPerTask=2)"
    done
}

@test "a strict job does not get the CPUs of all its tasks on each of more nodes" {
    if ! slurm_is_before 26.05; then skip 'the hold of this Slurm has no CPUs for each GPU'; fi
    site on
    is '4 400 1' "$(updated '--gres=gpu:1 -n4 -ppair --gpu-locality=socket,strict' NumNodes=2-2)"
    log_has 'a strict job cannot'
}

@test "no update passes a cap with the CPUs that Slurm first counted" {
    local job='--gres=gpu:4 --cpus-per-gpu=4' fewer='Gres=gpu:1 CpusPerTres= CPUsPerTask=2'
    site off
    is '16 1600 4' "$(updated "$job" 'CpusPerTres= CPUsPerTask=2')"
    if slurm_is_before 23.02; then is '8 800 1' "$(updated "$job -n2" Gres=gpu:1)"; fi
    cluster stop
    site on
    is '2 200 1' "$(updated "$job" "$fewer")"
    is '1 100 1' "$(updated '-pcpus --gres=gpu:1' Partition=gpu)"
    if slurm_is_before 24.11; then
        is '16 1600 4' "$(updated "$job -n2" Gres=gpu:1)"
        is '4 400 1' "$(updated "$job -n1" Gres=gpu:1 NumTasks=2)"
    else
        is '4 400 1' "$(updated "$job -n2" Gres=gpu:1)"
    fi
}

@test "the tasks that Slurm adds for more nodes pass no cap with the CPUs that it first counted" {
    slurm_is 22.05 || skip 'this Slurm adds no tasks'
    local job='-ppair --gres=gpu:2 --cpus-per-gpu=4 -n1'
    site off
    is '16 800 1' "$(updated "$job" Gres=gpu:1 NumNodes=2)"
    cluster stop
    site on
    is '4 400 1' "$(updated "$job" Gres=gpu:1 NumNodes=2)"
    is '8 400 1' "$(updated "$job" Gres=gpu:1 NumNodes=2-2)"
}

@test "under Mode=audit, such an update does what it does without the plugins" {
    local lower=('-ppair --gres=gpu:4 --cpus-per-gpu=4' 'CpusPerTres= CPUsPerTask=2') job totals=()
    for plugins in off on; do
        site "$plugins" 'rules PartitionName=pair Mode=audit'
        is '16 1600 4' "$(updated "${lower[@]}")"
        job=$(queue --hold -ppair --gres=gpu:1 -n2)
        scontrol update JobId="$job" CPUsPerTask=2
        totals+=("$(job_field "$job" NumCPUs)")
        [[ $plugins == on ]] || cluster stop
    done
    if slurm_is 22.05; then is 2 "${totals[0]}"; fi
    is "${totals[@]}"
}

@test "no update passes a cap with the CPUs that Slurm counted between two updates" {
    local job
    site on
    job=$(queue --hold --gpus=2 --cpus-per-gpu=1 -ppair)
    scontrol update JobId="$job" "TresPerJob=$gpu:4" "CpusPerTres=$gpu:2"
    run ! scontrol update JobId="$job" "CpusPerTres=$gpu:1"
    log_has "Slurm may keep the job's CPUs"
}

@test "the DefCpuPerGPU of another partition of its list takes no job past a cap" {
    site off
    hold -ppair -w a1 --gpus=4
    is '6 600 1' "$(got "$(queue -pcpus,gpu --gres=gpu:1)")"
    cluster stop
    site on
    hold -ppair -w a1 --gpus=4
    refused 'by the DefCpuPerGPU of another of its partitions' -pcpus,gpu --gres=gpu:1
    is '2 200 1' "$(got "$(queue -pcpus,gpu --gres=gpu:1 -c2)")"
    is '1 100 1' "$(got "$(queue -pcpus,gpu --gres=gpu:1 -n1)")"
}

@test "after a try under DefMemPerGPU, no job passes a cap with all of a node's memory" {
    site off
    is '1 16000 1' "$(updated '-pmemory --gres=gpu:1' Partition=gpu)"
    if slurm_is 22.05; then is '2 16000 1' "$(updated '-pmodest --gres=gpu:1' MemPerTres= Partition=gpu)"; fi
    hold -ppair -w a1 --gpus=4
    is '1 16000 1' "$(got "$(queue -pmemory,gpu --gres=gpu:1)")"
    cluster stop
    site on
    is '1 3000 1' "$(updated '-pmemory --gres=gpu:1' Partition=gpu)"
    is '2 200 1' "$(updated '-pmodest --gres=gpu:1' MemPerTres= Partition=gpu)"
    is '1 500 1' "$(updated '-pmemory --gres=gpu:1' 'Partition=gpu MinMemoryNode=500')"
    refused "all of a node's" -pmemory,gpu --gres=gpu:1
}

@test "under a cap, a job is given its default memory where a try could take that away" {
    local site=('PartitionName=first Nodes=a1 DefMemPerGPU=500 PriorityTier=2')
    site off "${site[@]}"
    hold -ppair -w a1 --gpus=4
    is '1 16000 1' "$(got "$(queue -pfirst,gpu --gres=gpu:1)")"
    cluster stop
    site on "${site[@]}"
    is '1 100 1' "$(got "$(queue -ppair,gpu --gres=gpu:1)")"
    hold -ppair -w a1 --gpus=4
    is '1 500 1' "$(got "$(queue -pfirst,gpu --gres=gpu:1)")"
    is '2 1000 2' "$(got "$(queue -pfirst,gpu --gres=gpu:2 -c2)")"
    is '1 500 1' "$(updated '-pfirst,gpu --gres=gpu:1' Partition=gpu)"
}

@test "under a cap, a partition of its list that cannot take a job does not get it refused" {
    local plugins
    for plugins in off on; do
        site "$plugins"
        is '2 200 1' "$(got "$(queue -pmodest,gpu -wa1 --gres=gpu:1)")"
        is '8 400 2' "$(got "$(queue -pmodest,gpu -N2 --gres=gpu:2)")"
        [[ $plugins == on ]] || cluster stop
    done
}

@test "an update that repeats the default memory does not hide that of the next partition" {
    local update='Partition=memory MinMemoryCPU=100'
    site off
    is '1 3000 1' "$(updated --gres=gpu:1 "$update")"
    cluster stop
    site on 'rules PartitionName=memory Mode=enforce'
    is '1 100 1' "$(updated --gres=gpu:1 "$update")"
}

@test "a -c that Slurm raised for the memory hides neither DefCpuPerGPU nor the memory" {
    local raised=('-psplit --gres=gpu:1 --mem-per-cpu=800 --hold' Partition=cpus) kept='3 2100 1'
    local split=('-psplit --gres=gpu:1 --cpus-per-gpu=3 --mem-per-cpu=100' MinMemoryCPU=1400 Partition=gpu)
    site off
    is '6 4800 1' "$(got "$(updated_job "${raised[@]}")")"
    is '3 4200 1' "$(updated "${split[@]}")"
    cluster stop
    site on 'rules PartitionName=cpus Mode=enforce'
    is '2 800 1' "$(got "$(updated_job "${raised[@]}")")"
    # 22.05 takes the raised -c for all that the job gets.
    if slurm_is_before 23.02; then kept='2 1400 1'; fi
    is "$kept" "$(updated "${split[@]}")"
}

@test "an update that repeats what Slurm made of the memory hides neither that nor the CPUs" {
    local job='-psplit --gres=gpu:1 -n1 --mem-per-cpu=800 --hold' more='CPUsPerTask=4 MinMemoryCPU=400'
    local move=('-psplit --gres=gpu:1 --mem-per-cpu=800 --hold' 'Partition=cpus CPUsPerTask=2')
    site off
    is '8 3200 1' "$(got "$(updated_job "$job" "$more")")"
    is '6 4800 1' "$(got "$(updated_job "${move[@]}")")"
    cluster stop
    site on 'rules PartitionName=cpus Mode=enforce'
    is '2 800 1' "$(got "$(updated_job "$job" "$more")")"
    is '2 800 1' "$(got "$(updated_job "${move[@]}")")"
    is '4 1200 1' "$(got "$(updated_job "$job" 'CPUsPerTask=4 MinMemoryCPU=300')")"
}

@test "an update that fails halfway does not hide that Slurm has split the memory" {
    local job='-psplit -N1 --gres=gpu:1 -n1 --mem-per-cpu=800 --hold' more='CPUsPerTask=4 MinCPUsNode=4' fields
    local -A passes=([CPUsPerTask=1]='8 3200 1' [Partition=gpu]='4 3200 1')
    site off
    for fields in "${!passes[@]}"; do
        is "${passes[$fields]}" "$(got "$(updated_job "$job" "$fields Features=none" "$more")")"
    done
    cluster stop
    site on
    for fields in "${!passes[@]}"; do
        is '2 800 1' "$(got "$(updated_job "$job" "$fields Features=none" "$more")")"
    done
}

@test "a job without GPUs may hide that, and then gets GPUs only with new memory" {
    local job='-psplit -N1 -n1 --mem-per-cpu=800 --hold' hiding='CPUsPerTask=1 Features=none'
    local more='CPUsPerTask=4 MinCPUsNode=4 Gres=gpu:1'
    site off
    is '8 3200 1' "$(got "$(updated_job "$job" "$hiding" "$more")")"
    cluster stop
    site on
    scontrol update "JobId=$(queue -H -psplit --mem-per-cpu=800)" Partition=gpu TimeLimit=5
    is '2 800 ' "$(got "$(updated_job "$job" "$hiding" "$more")")"
    is '4 1200 1' "$(got "$(updated_job "$job" "$hiding" "$more MinMemoryCPU=300")")"
}

@test "under a cap, a job whose memory Slurm has split can be moved, or given other CPUs" {
    local job='-psplit --gres=gpu:1 -n1 --mem-per-cpu=800 --hold'
    site on
    is '1 800 1' "$(got "$(updated_job "$job" Partition=gpu)")"
    is '2 800 1' "$(got "$(updated_job "$job -c2" CPUsPerTask=1)")"
    is '4 1600 1' "$(got "$(updated_job "${job/-n1/}" NumCPUs=4 Partition=gpu)")"
}

@test "a job with a count of tasks for each core passes no cap with its first CPUs" {
    if ! slurm_is_before 24.11; then skip 'this Slurm has no such fault'; fi
    local job='--gres=gpu:4 --cpus-per-gpu=4 -n1 -N1' fewer='Gres=gpu:1 CpusPerTres= CPUsPerTask=2'
    site off
    is '2 200 1' "$(updated "$job" "$fewer")"
    is '8 800 1' "$(updated "$job --ntasks-per-core=1" "$fewer")"
    cluster stop
    site on
    is '16 1600 4' "$(updated "$job --ntasks-per-core=1" "$fewer")"
    cluster stop
    site on SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
    is '16 1600 4' "$(updated "$job" "$fewer")"
}

@test "--gpus-per-task keeps its GPUs where it comes to a higher DefCpuPerGPU" {
    local site=('PartitionName=first Nodes=a1 PriorityTier=2' 'PartitionName=three Nodes=a2 DefCpuPerGPU=3')
    local job='--gpus-per-task=1 -n4 -N1 --mem=8000' moved listed='12 8000 4'
    site off "${site[@]}"
    moved=$(updated_job "--begin=now+1hour $job" Partition=three)
    if slurm_is_before 23.02; then
        is '3 8000 1' "$(got "$moved")"
        listed='4 8000 4'
    else
        run ! wait_until 3 job_is "$moved" RUNNING
    fi
    cluster stop
    site on "${site[@]}"
    is '12 8000 4' "$(updated "$job" Partition=three)"
    hold -ppair -w a1 --gpus=4
    # shellcheck disable=SC2086
    is "$listed" "$(got "$(queue $job -pfirst,three)")"
}

@test "--gpus-per-task under DefCpuPerGPU starts with its new CPUs for each GPU, and passes no cap" {
    local job='-pmodest --gpus-per-task=1 -n2 -N1 --mem=4000' raised
    site off
    if slurm_is_before 23.02; then
        is '2 4000 1' "$(got "$(updated_job "--hold $job" "CpusPerTres=$gpu:1")")"
        raised=$(updated_job "--begin=now+1hour $job" "CpusPerTres=$gpu:4")
        run ! wait_until 3 job_is "$raised" RUNNING
    fi
    cluster stop
    site on
    if slurm_is_before 23.02; then is '4 4000 2' "$(got "$(updated_job "--hold $job" "CpusPerTres=$gpu:1")")"; fi
    is '2 4000 2' "$(updated "$job" "CpusPerTres=$gpu:1")"
    is '8 4000 2' "$(updated "$job" "CpusPerTres=$gpu:4")"
}

@test "a total of GPUs on several nodes passes no cap with its first CPUs" {
    if ! slurm_is_before 24.11; then skip 'this Slurm has no such fault'; fi
    local job='-ppair --gpus=8 --cpus-per-gpu=3 -N2 -n2'
    site off
    is '12 600 1' "$(updated "$job" "TresPerJob=$gpu:2")"
    is '12 600 1' "$(updated "${job/-n2/--ntasks-per-node=1}" "TresPerJob=$gpu:2")"
    cluster stop
    site on
    is '24 1200 4' "$(updated "$job" "TresPerJob=$gpu:2")"
    is '24 1200 4' "$(updated "${job/-n2/--ntasks-per-node=1}" "TresPerJob=$gpu:2")"
}

@test "a moved job passes no cap on nodes that seem too small for a core for each task" {
    slurm_is 26.05 || skip 'the fault was not seen on this Slurm'
    local site=('node b1 cores=4 threads=2 gpus=4,4 CoreSpecCount=2'
        'SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE'
        'PartitionName=plain Nodes=a2 DefCpuPerGPU=2' 'PartitionName=threads Nodes=a1,b1 DefCpuPerGPU=2')
    local job='-pplain -n4 --ntasks-per-gpu=2 -N1 --gpu-locality=socket'
    site on "${site[@]}"
    hold -ppair -w a1 --gpus=4
    is '6 600 2' "$(updated "$job" Partition=threads)"
    cluster stop
    site on "${site[@]}" 'rules MaxCpusPerGpu=2'
    hold -ppair -w a1 --gpus=4
    is '4 400 2' "$(updated "$job" Partition=threads)"
}

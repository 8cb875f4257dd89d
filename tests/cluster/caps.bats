# SPDX-License-Identifier: GPL-2.0-or-later
# MaxCpusPerGpu, MaxMemPerGpu and RequireGpu, at submission and against scontrol update.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

setup_file() {
    start_cluster 'node g[1-2] cores=32 gpus=a100:6,6 gres=shard:24 '"$(echo gres=nic{1..9}:1)" \
        'PartitionName=gpu Nodes=ALL Default=YES' 'PartitionName=tight Nodes=ALL' \
        'PartitionName=free Nodes=ALL' 'PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE' \
        'rules RequireGpu=yes MaxCpusPerGpu=4 MaxMemPerGpu=4G' \
        'rules PartitionName=tight MaxCpusPerGpu=2' 'rules PartitionName=whole MaxCpusPerGpu=6' \
        'rules PartitionName=free RequireGpu=no MaxCpusPerGpu=unlimited MaxMemPerGpu=no'
}

teardown_file() {
    cluster stop
}

teardown() {
    cancel_jobs
}

# update_is_refused 'OPTION...' CHANGE...: and the job is as it was.
update_is_refused() {
    local job before
    # shellcheck disable=SC2086
    job=$(queue --hold $1) && before=$(request_of "$job") || return
    if scontrol update job "$job" "${@:2}" || [[ $(request_of "$job") != "$before" ]]; then
        echo "$1: ${*:2} was not refused" >&2
        return 1
    fi
}

request_of() {
    scontrol show job "$1" | grep -E 'Partition=|NumCPUs=|MinCPUsNode=|OverSubscribe=|TresPer'
}

@test "the cap on CPUs holds however the CPUs and the GPUs are spelled" {
    gets 8 --gpus=2 -N1 -c8
    for cpus in -c9 -n9 '-n3 -c3' --ntasks-per-node=9 --cpus-per-gpu=5 --mincpus=9; do
        # shellcheck disable=SC2086
        refused 'at most 4 CPUs for each GPU' --gres=gpu:2 -N1 $cpus
    done
    for gpus in --gpus=2 --gpus=a100:2 --gpus-per-node=2 '-n1 --gpus-per-task=2' \
        '-n1 --gpus-per-socket=1 --sockets-per-node=2'; do
        # shellcheck disable=SC2086
        refused 'would get 9 for 2 GPUs' -N1 -c9 $gpus
    done
    refused '' --gpus=1 --ntasks-per-gpu=5
    refused 'whole nodes' --gpus=1 --exclusive
}

@test "--cpus-per-gpu at the cap is taken, and sized by the GPU, on any count of nodes" {
    local job
    gets 16 --gpus=4 -N1-2 --cpus-per-gpu=4
    job=$(queue --hold --gpus=4 -N1-2 --cpus-per-gpu=4)
    scontrol update job "$job" MinMemoryNode=1000
    run -0 sbatch --hold --gpus=20 --cpus-per-gpu=4 --gpu-locality=node --wrap=true
    [[ $output == *'has 12 GPUs, and the job needs 20'* ]]
}

@test "gpu:12 is twelve GPUs, gpu:a100 is one, and gpu:0 is none" {
    gets 48 --gres=gpu:12 -c48 --mem=1G
    refused 'for 1 GPU' --gres=gpu:a100 -c5
    refused 'only jobs that use a GPU' --gres=gpu:0
    refused 'for 1 GPU' --gres=gpu:1,gpu:0 -c5
}

@test "a job with many other GRES counts with its own GPUs" {
    many=--gres=gpu:2$(printf ,nic%s:1 1 2 3 4 5 6 7 8 9)
    gets 8 "$many" -c8
    refused 'for 2 GPUs' "$many" -c9
}

@test "the cap on memory holds however the memory is spelled" {
    job=$(start_job --gres=gpu:2 --mem=8G)
    [ "$(job_field "$job" Mem)" = 8192 ]
    for memory in --mem=8193M --mem=0 --mem-per-gpu=5G '-c3 --mem-per-cpu=3G' '-n3 --mem-per-cpu=3G'; do
        # shellcheck disable=SC2086
        refused 'at most 4096M of memory for each GPU' -N1 --gres=gpu:2 $memory
    done
}

@test "what a refusal advises is accepted" {
    for request in '--gpus=1 -n2 -c3' '--gres=gpu:2 --cpus-per-gpu=9' '-N2 --gres=gpu:1 --mem=9G'; do
        # shellcheck disable=SC2086
        run -1 sbatch --hold --wrap=true $request
        [[ $output =~ Ask\ for\ (-[^,]*), ]]
        # shellcheck disable=SC2086
        srun $request "${BASH_REMATCH[1]}" true
    done
}

@test "RequireGpu passes shards and whole nodes, and a later line lifts each cap" {
    refused 'only jobs that use a GPU' -n1
    gets 1 --gres=shard:1
    gets 64 -p whole
    gets 1 -p free
    gets 9 -p free --gpus=1 -c9 --mem=0
}

@test "the strictest cap of a partition list holds, in any order" {
    gets 2 -p free,tight,gpu --gpus=1 -c2
    for list in tight,free free,tight gpu,tight,free free,,tight; do
        refused 'partition tight allows at most 2' -p "$list" --gpus=1 -c5
    done
    refused 'only jobs that use a GPU' -p free,gpu
}

@test "srun, salloc, arrays, each part of a heterogeneous job and the level none are capped" {
    run ! srun --gpus=1 -c5 true
    [[ $output == *gpu-locality*'at most 4 CPUs'* ]]
    run ! salloc --gpus=1 -c5 true
    [[ $output == *gpu-locality*'at most 4 CPUs'* ]]
    refused 'at most 4 CPUs' --array=1-3 --gpus=1 -c5
    refused 'at most 4 CPUs' --gpus=4 : --gpus=1 -c5
    refused 'at most 4 CPUs' --gpus=1 -c5 --gpu-locality=none
    [ -z "$(squeue --noheader)" ]
}

@test "scontrol update cannot take a job past a cap" {
    for change in CPUsPerTask=5 NumCPUs=5 NumTasks=5 MinCPUsNode=5 TasksPerNode=5 \
        MinMemoryNode=5000 MinMemoryNode=0 MinMemoryCPU=5000 Gres=gpu:0 OverSubscribe=NO; do
        update_is_refused '-N1 --gres=gpu:1' "$change"
    done
    update_is_refused '--gres=gpu:1 --mem-per-gpu=1G' MinMemoryNode=5000
    update_is_refused '--gres=gpu:2 -c8' Gres=gpu:1
    update_is_refused '--gres=gpu:1 -c4' Partition=tight
    update_is_refused '-p free --gres=gpu:1 -c5' Partition=free,gpu
    update_is_refused '-p free' Partition=gpu
    update_is_refused '--array=1-3 --gres=gpu:1' CPUsPerTask=5
}

@test "nor can an update of the memory for each GPU" {
    ! slurm_is_before 23.02 || skip 'this Slurm takes no such update'
    job=$(queue --hold --gres=gpu:1 --mem-per-gpu=1000)
    typed=$(job_field "$job" MemPerTres)
    scontrol update job "$job" "MemPerTres=${typed/1000/4000}"
    run ! scontrol update job "$job" "MemPerTres=${typed/1000/5000}"
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    [ "$(allocation "$job")" = '1 4000' ]
}

@test "an update that stays within the caps is made" {
    job=$(queue --hold -p free --gres=gpu:1 -c8)
    # Without accounting, stock Slurm fails a change of partition at random from 24.11 on.
    wait_until 60 scontrol update job "$job" Partition=gpu Gres=gpu:2
    scontrol update job "$job" MinMemoryNode=8192 TimeLimit=5
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    [ "$(job_field "$job" Partition) $(allocation "$job")" = 'gpu 8 8192' ]
}

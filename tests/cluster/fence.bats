#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Ways round a cap. Partition open has the same nodes and no caps, and shows what Slurm would give.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load rules.bash

setup_file() {
    local forever='StartTime=now Duration=1-0 Users=root'
    start_cluster 'node g[1-4] cores=16 gpus=a100:2,2' 'node v1 cores=16 gpus=v100:2,2' 'node c1' \
        'PartitionName=gpu Nodes=g[1-4] Default=YES' 'PartitionName=open Nodes=g[1-4],v1,c1' \
        'PartitionName=types Nodes=v1,g1' 'PartitionName=some Nodes=c1,g1' 'with slurmdbd' \
        'sacctmgr add qos low,high' 'sacctmgr modify account root set qos=normal,low,high' \
        "scontrol create reservation ReservationName=capped PartitionName=gpu Nodes=g3 $forever" \
        "scontrol create reservation ReservationName=free PartitionName=open Nodes=g4 $forever" \
        'rules PartitionName=gpu RequireGpu=yes MaxCpusPerGpu=8 MaxMemPerGpu=16G' \
        'rules PartitionName=types GpuType=v100 MaxCpusPerGpu=8' \
        'PartitionName=dear Nodes=g[1-2] MaxMemPerCPU=4000' 'rules PartitionName=dear MaxCpusPerGpu=8' \
        'node t1 cores=16 gpus=t4:2,1' 'PartitionName=uneven Nodes=g1,t1' 'rules GpuType=t4 MaxCpusPerGpu=2' \
        'PartitionName=short Nodes=t1' 'rules PartitionName=short MaxCpusPerGpu=2' \
        'PartitionName=cheap Nodes=t1 PriorityTier=2' \
        'PartitionName=unruled Nodes=g[1-4],t1' 'rules PartitionName=unruled Mode=off' \
        'node p[1-2] gpus=a100:1,1' 'PartitionName=pairs Nodes=p[1-2],v1' \
        'rules PartitionName=pairs GpuType=v100 MaxCpusPerGpu=4' \
        'rules PartitionName=some RequireGpu=yes' 'rules QOS=low MaxCpusPerGpu=2'
}
teardown_file() { cluster stop; }
teardown() { cancel_jobs; }

# got ID: "CPUS GPUS", once it runs.
got() {
    wait_for_job "$1" RUNNING || return
    echo "$(job_field "$1" NumCPUs) $(job_field "$1" JOB_GRES | grep -oP 'gpu:\w+:\K\d+' || echo 0)"
}

@test "--core-spec gives no whole node where Slurm ignores it" {
    is '30 0' "$(got "$(queue -p open -w g1 -S1 -c30)")"
    refused 'only jobs that use a GPU' -S1 -c30
}

@test "no part of an update passes a cap, though the rest fails" {
    local job
    job=$(queue --hold -p open --gres=gpu:1)
    run ! scontrol update JobId="$job" NumCPUs=16 Gres=gpu:4 Features=typo
    is 16 "$(job_field "$job" NumCPUs)"

    job=$(queue --hold --gres=gpu:1)
    for failing in Features=typo TimeMin=99999-0 Deadline=2001-01-01; do
        scontrol update JobId="$job" TimeLimit=5
        run ! scontrol update JobId="$job" NumCPUs=16 Gres=gpu:4 "$failing"
    done
    scontrol release "$job"
    is '1 1' "$(got "$job")"
}

@test "an update of GPUs that fails leaves the job no CPUs for them" {
    local job partition got=()
    if slurm_is_before 24.05; then skip 'this Slurm counts those CPUs only at submission'; fi
    for partition in open gpu; do
        job=$(queue --hold -p "$partition" -N1 --gpus=1)
        run ! scontrol update JobId="$job" TresPerJob=gres/gpu:2 CpusPerTres=gres/gpu:8 Features=typo
        scontrol release "$job"
        got+=("$(got "$job")")
    done
    is '16 1 1 1' "${got[*]}"
}

@test "an update of CPUs and GPUs together is made where nothing between them can fail" {
    local job
    job=$(queue --hold --gres=gpu:1)
    scontrol update JobId="$job" CPUsPerTask=16 MinCPUsNode=16 Gres=gpu:2
    scontrol release "$job"
    is '16 2' "$(got "$job")"
}

@test "a job that names only a reservation is judged in that reservation's partition" {
    refused 'partition gpu allows at most 8' --reservation=capped --gres=gpu:1 -c16
    refused 'partition gpu allows at most 8' --reservation=free,capped --gres=gpu:1 -c16
    is '16 1' "$(got "$(queue --reservation=free --gres=gpu:1 -c16)")"
}

@test "an update cannot take a job's GPUs away where it needs one" {
    local job
    job=$(queue --hold --gres=gpu:1)
    run ! scontrol update JobId="$job" Gres=
    scontrol release "$job"
    is '1 1' "$(got "$job")"
}

@test "the strictest cap of a list of QOS holds, also for a later update" {
    ! slurm_is_before 24.11 || skip 'this Slurm takes no list of QOS'
    local job
    refused 'at most 2 CPUs' -p open --qos=high,low --gres=gpu:1 -c4
    for list in high,low low,high; do
        job=$(queue --hold -p open --qos=$list --gres=gpu:1 -c2)
        run ! scontrol update JobId="$job" CPUsPerTask=4
    done
    is '4 1' "$(got "$(queue -p open --qos=high --gres=gpu:1 -c4)")"
}

@test "an untyped job never runs on a type of GPU whose cap it passes" {
    local busy job
    busy=$(hold -p open -w g1 --gres=gpu:4)
    job=$(hold -p open -x g2 --gres=gpu:1 -c16)
    is v1 "$(job_field "$job" Nodes)"
    end_job "$job"
    is v1 "$(job_field "$(hold -p types --gres=gpu:1 -c8)" Nodes)"

    run -0 sbatch -p types --gres=gpu:1 -c16 --wrap='sleep 600'
    [[ $output == *'kept off some nodes'*'at most 8 CPUs for each GPU of type v100'* ]]
    job=${output##* }
    waits "$job"
    run ! scontrol update JobId="$job" ExcNodeList=
    end_job "$busy"
    is '16 1 g1' "$(got "$job") $(job_field "$job" Nodes)"
    refused 'for each GPU of type v100' -p types -x g1 --gres=gpu:1 -c16
}

@test "a cap on a type that is all of one partition leaves an untyped job the others of its list" {
    local job
    job=$(hold -p cheap,gpu --gres=gpu:1 -c2)
    is cheap "$(job_field "$job" Partition)"
    end_job "$job"
    job=$(hold -p cheap,gpu --gres=gpu:1 -c4)
    is gpu "$(job_field "$job" Partition)"
    refused 'for each GPU of type t4' -p cheap --gres=gpu:1 -c4
    # A cap on the partition itself holds for the whole list.
    refused 'partition short allows' -p short,gpu --gres=gpu:1 -c4
}

# shellcheck disable=SC2016
@test "a job with more nodes than GPUs is not spared a core for each" {
    slurm_is_before 23.02 || skip 'this Slurm refuses such a job'
    run -0 cluster run 'node a[1-4] threads=2 gpus=2,2' 'PartitionName=open Nodes=a[1-4]' \
        'PartitionName=capped Nodes=a[1-4]' 'rules PartitionName=capped MaxCpusPerGpu=4' -- sh -c '
            for partition in open capped; do
                salloc --no-shell -I -p $partition --gpus=1 -n4 --ntasks-per-node=1
            done
            squeue --noheader --format="%P has %C"'
    [[ $output == *'open has 8'* && $output != *'capped has'* ]]
}

# updated PARTITION "OPTIONS" FIELD...: "CPUS GPUS" of such a job, whatever became of the update.
updated() {
    local job
    job=$(updated_job "--hold -p $1 $2" "${*:3}")
    got "$job"
    end_job "$job"
}

@test "no update leaves counts that contradict each other, and so pass a cap" {
    local request=(-G2 -n2 -c12 --overcommit)
    if slurm_is 24.11; then
        is '24 2' "$(updated unruled "${request[*]} -N1-2" NumNodes=1-1)"
        run ! scontrol update JobId="$(queue --hold -N1 "${request[@]}")" NumNodes=1-1
    fi
    slurm_is 22.05 || return 0
    local pair='-N2 --gpus=2 --gpus-per-node=1 -n2 -c8'
    is '16 1' "$(updated unruled "$pair" NumNodes=1-1)"
    is '16 2' "$(updated gpu "$pair" NumNodes=1-1)"
    is '16 1' "$(updated unruled "$pair" NumNodes=1)"
    is '16 2' "$(updated gpu "$pair" NumNodes=1)"
    # On fragmented nodes: -G2 -c4, and then one GPU with two CPUs.
    ((EUID == 0)) || return 0
    local adversary=("$BATS_TEST_DIRNAME/random/adversary.py" --seed 1902 --only 195)
    export PYTHONPATH=$GL_HARNESS
    is 1 "$("${adversary[@]}" --stock | jq .past_a_cap)"
    is 0 "$("${adversary[@]}" | jq .past_a_cap)"
}

@test "tasks of a GPU each that fill their nodes are kept to those, and pass no cap" {
    local job
    job=$(hold -n8 --ntasks-per-node=4 --gpus-per-task=1 -c7)
    is '2 8 56' "$(size_of "$job")"
}

@test "a job of whole nodes does not land on one without GPUs" {
    is c1 "$(job_field "$(hold -p open -x 'g[1-2],v1' --exclusive)" Nodes)"
    cancel_jobs
    hold -p open -w g1 --gres=gpu:1
    waits "$(queue -p some --exclusive)"
}

@test "a job's own enforce-binding is counted as Slurm counts it" {
    ! slurm_is_before 24.11 || skip 'this Slurm adds no CPUs to such a job'
    local job=(-N2 --gres=gpu:1 -c2 --gres-flags=enforce-binding) cpus
    cpus=$(got "$(queue -p open "${job[@]}")")
    ((${cpus% *} > 16))
    cancel_jobs
    refused 'under its --gres-flags=enforce-binding' "${job[@]}"
    is '4 2' "$(got "$(queue "${job[@]}" --ntasks-per-node=1)")"
}

@test "a total of GPUs is counted on as many nodes as Slurm could give it" {
    hold -p open -w g1 --gres=gpu:3
    hold -p open -w g2 --gres=gpu:3
    is '32 2' "$(got "$(queue -p open -x v1 -G2 -c16)")"
    refused 'could get 32 for 2 GPUs on 2 nodes' -G2 -c16
    refused 'on 2 nodes' -G2 --mem=32G
    queue -G2 -c16 -N1
}

@test "a running job may give up nodes" {
    local job
    job=$(start_job -N2 -n16 --gres=gpu:1)
    scontrol update JobId="$job" NumNodes=1
    is 1 "$(job_field "$job" NumNodes)"
    run ! scontrol update JobId="$(queue --hold -N2 -n16 --gres=gpu:1)" NumNodes=1
}

@test "an update that leaves a job fewer CPUs than its tasks need gets it no whole node" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local plugins job gets=()
    for plugins in off on; do
        cluster plugins $plugins
        job=$(queue --hold -p gpu --gres=gpu:1 -c2 -mplane=2)
        scontrol update JobId="$job" CPUsPerTask=16 Gres=gpu:4
        scontrol release "$job"
        wait_for_job "$job" RUNNING
        gets+=("$(job_field "$job" CPU_IDs | tr -d '\n') $(job_field "$job" GRES | cut -d'(' -f1)")
        end_job "$job"
    done
    is '0-31 ' "${gets[0]}"
    [[ ${gets[1]} == *' gpu:a100:4' && ${gets[1]} != 0-31* ]]
}

@test "a count of nodes that Slurm refuses leaves the job no CPUs for those nodes" {
    slurm_is_before 23.02 || skip 'this Slurm takes the count'
    local partition job cpus=()
    for partition in unruled gpu; do
        job=$(queue --hold -p $partition -N1 --gres=gpu:1 -c8)
        run ! scontrol update JobId="$job" NumNodes=2
        cpus+=("$(job_field "$job" NumCPUs)")
    done
    is '16 8' "${cpus[*]}"
}

@test "--mem=0 counts with the CPUs that MaxMemPerCPU adds for it" {
    is '16 2' "$(got "$(queue -p dear --gres=gpu:2 --mem=0)")"
    refused 'would get 16 for 1 GPU' -p dear --gres=gpu:1 --mem=0
}

@test "--ntasks-per-node counts in full beside a smaller -n" {
    local job=(-N1 -n2 --ntasks-per-node=4 -c4 --gpus=1)
    # These two releases give those CPUs only under enforce-binding.
    if slurm_is 24.11 25.05; then job+=(--gres-flags=enforce-binding); fi
    is '16 1' "$(got "$(queue -p open -w g1 "${job[@]}")")"
    refused 'would get 16 for 1 GPU' "${job[@]}"
}

@test "an update cannot hide a job's GPUs from the caps" {
    local job
    job=$(queue --hold -p unruled --gres=gpu:1)
    scontrol update JobId="$job" Gres=
    scontrol release "$job"
    if slurm_is_before 25.05; then is '1 1' "$(got "$job")"; fi

    job=$(queue --hold -p dear --gres=gpu:1)
    run ! scontrol update JobId="$job" Gres=
    run ! scontrol update JobId="$job" NumCPUs=16
}

@test "an update of the tasks passes no cap, under --overcommit or where the rest fails" {
    local job
    job=$(queue --hold --gres=gpu:1 -N1 --overcommit)
    run ! scontrol update JobId="$job" NumTasks=30
    run ! scontrol update JobId="$job" TasksPerNode=30
    job=$(queue --hold --gres=gpu:1 -N1 -n8 -c1 --overcommit)
    run ! scontrol update JobId="$job" NumCPUs=9
    job=$(queue --hold --gres=gpu:1 -N1)
    run ! scontrol update JobId="$job" TasksPerNode=16 Gres=gpu:4 Features=typo
    scontrol release "$job"
    is '1 1' "$(got "$job")"
}

@test "a total is kept off a type whose cap it passes, though no equal part fits there" {
    local job=(-N2 -n2 --gpus=7 --cpus-per-gpu=4 --mem=100)
    run -0 salloc --no-shell --immediate -p unruled -x 'g[2-4]' "${job[@]}"
    cancel_jobs
    refused 'of type t4' -p uneven "${job[@]}"
}

@test "a job's memory for each GPU counts against a cap beside its memory for the node" {
    local job
    job=$(queue --hold --gres=gpu:1 --mem=1G)
    run ! scontrol update JobId="$job" MemPerTres="$(job_field "$job" TresPerNode | sed 's/1$/60000/')"
    [[ $(job_field "$job" MemPerTres) != *60000 ]]
}

@test "an empty partition in an update is the default one, whatever the job's reservation" {
    local job
    job=$(queue --hold -p open --reservation=free -c30)
    run ! scontrol update JobId="$job" Partition=
    is open "$(job_field "$job" Partition)"
}

@test "an update that seems to fit no node is held to the caps of every type" {
    local job
    job=$(queue --hold -p uneven --gpus=2 -c1)
    run ! scontrol update JobId="$job" TasksPerNode=40
    is 1 "$(job_field "$job" NumTasks)"
}

@test "a job that names more sockets than have its GPUs is counted with the GPUs that it gets" {
    local job=(-w t1 -n1 --gpus-per-socket=2 --sockets-per-node=2 -c8 --mem=100)
    [[ $(got "$(queue -p unruled "${job[@]}")") == '8 '[23] ]]
    refused 'for each GPU' -p short "${job[@]}"
}

@test "such a job is kept off a type whose cap it passes, though that has too few GPUs for it" {
    local request=(--gpus-per-socket=2 --sockets-per-node=2 --cores-per-socket=2 -n1 -c8) job
    job=$(hold -p unruled -x 'g[1-4]' "${request[@]}")
    is '8 2' "$(got "$job")"
    end_job "$job"
    job=$(hold -p uneven "${request[@]}")
    is 'g1 t1' "$(job_field "$job" Nodes) $(job_field "$job" ExcNodeList)"
}

@test "a job that one node would take only past its cap runs on several" {
    local job=(-p pairs -n4 -c8 --gpus-per-task=1 --gpu-locality=socket)
    is 'p[1-2]' "$(job_field "$(hold "${job[@]}")" NodeList)"
    refused 'for each GPU of type v100' "${job[@]}" -N1
}

@test "whole nodes count with all their GPUs, also for a job that fits on none alone" {
    local job=(--exclusive --gpus=1 -n10 -c4 --mem=100)
    is 2 "$(job_field "$(hold -p open -x v1,c1 "${job[@]}")" NumNodes)"
    cancel_jobs
    is 2 "$(job_field "$(hold "${job[@]}")" NumNodes)"
}

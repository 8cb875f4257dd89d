#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Updates after which an addition would stop or resize a job, each at a site of its own.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load quirks.bash

teardown() { cluster stop; }

# From 24.11, Slurm fails a move at random where it enforces no limits.
accounting=('with slurmdbd' AccountingStorageEnforce=limits 'sacctmgr add account lab'
    "sacctmgr add user $(id -un) account=lab")

# as_without_plugins SIZE OPTIONS UPDATE RULE LINE...: under the rule too, the update is taken and gives that size.
as_without_plugins() {
    local plugins job options
    read -ra options <<<"$2"
    for plugins in 'plugins off' "rules $4"; do
        start_cluster "${@:5}" "$plugins"
        job=$(queue "${options[@]}")
        scontrol update JobId="$job" "$3"
        scontrol release "$job"
        wait_for_job "$job" RUNNING
        is "$1" "$(size_of "$job")"
        cluster stop
    done
}

@test "a job with a rule's CPUs has GPUs on each node after an update to more nodes than its tasks" {
    local held='--hold --gres=gpu:2 -N1 -n1' job
    start_cluster 'node a[1-2] gpus=2,2' 'rules CpusPerGpu=2'
    if slurm_is 24.11 26.05; then
        job=$(updated_job "$held -c4" NumNodes=2-2)
        run ! wait_until 3 job_is "$job" RUNNING
        scancel "$job"
    fi
    job=$(updated_job "$held" NumNodes=2-2)
    wait_for_job "$job" RUNNING
    is '2 2 8' "$(size_of "$job")"
    is 0-1 "$(gpus_of "$job")"
}

@test "under a cap, the CPUs that a hold keeps beside the GPUs do not get an update refused" {
    local job request
    start_cluster 'node a[1-2] gpus=a100:2,2' 'node b[1-2] threads=2 gpus=a100:2,2' \
        'PartitionName=gpu Nodes=a[1-2],b[1-2] Default=YES' 'PartitionName=other Nodes=a[1-2],b[1-2]' \
        'rules MaxCpusPerGpu=4'
    for request in '-n4 --gpus-per-task=a100:1 -c2' '--ntasks-per-node=1 --gres=gpu:1 -c4'; do
        # shellcheck disable=SC2086
        job=$(queue --hold -N2 $request --gpu-locality=socket@30)
        scontrol update JobId="$job" Partition=other
        [[ $(job_field "$job" CpusPerTres) == *gpu* ]]
        scontrol release "$job"
        wait_for_job "$job" RUNNING
        is 8 "$(job_field "$job" NumCPUs)"
        end_job "$job"
    done
}

@test "a job that has GPUs on every socket can still give up some of them" {
    local job
    start_cluster 'node a1 gpus=2,2'
    job=$(hold -N1 --gres=gpu:4 -c3 --gpu-locality=socket)
    [[ $(job_field "$job" CPU_IDs) =~ ^[0-7].*,([89]|1[0-5]) ]]
    end_job "$job"
    job=$(queue --hold -N1 --gres=gpu:4 -c3 --gpu-locality=socket)
    scontrol update JobId="$job" Gres=gpu:1 CPUsPerTask=12 MinCPUsNode=12
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is '1 1 12' "$(size_of "$job")"
}

@test "moved to nodes of which it needs two, a job loses our limit of tasks on a socket too" {
    as_without_plugins '2 4 12' '--hold --gpus=2 -n4 -c3' Partition=few Locality=socket "${accounting[@]}" \
        'node a[1-2] sockets=1 cores=12 threads=2 gpus=4' \
        'PartitionName=gpu Nodes=a[1-2] Default=YES' 'PartitionName=few Nodes=a[1-2] MaxCPUsPerNode=6'
}

@test "a job is not given more nodes than are in service" {
    local request=(--gpus=4 -n6)
    start_cluster 'node a[1-2] threads=2 gpus=2,2' SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE \
        'PartitionName=gpu Nodes=a[1-2] Default=YES MaxCPUsPerNode=6' \
        'scontrol update NodeName=a2 State=DRAIN Reason=test'
    has_learned Down=1
    is nothing "$(given "${request[@]}" -N2)"
    is "$(given "${request[@]}")" "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "moved to a node that a reservation leaves too few cores, a job loses the rule's CPUs" {
    local job
    start_cluster 'node a[1-2] cores=4 gpus=2,2' 'PartitionName=gpu Nodes=a1 Default=YES' \
        'PartitionName=taken Nodes=a2' 'rules CpusPerGpu=4' \
        'scontrol create reservation ReservationName=r Users=root StartTime=now Duration=1-0 Nodes=a2 CoreCnt=6'
    has_learned ' Cores='
    is nothing "$(given -p taken --gpus=1 -c4)"
    job=$(queue --hold --gpus=1)
    is 4 "$(job_field "$job" CPUs/Task)"
    scontrol update JobId="$job" Partition=taken
    scontrol release "$job"
    wait_for_job "$job" RUNNING
}

@test "under a cap, a job with --mincpus still starts after an update of its tasks" {
    as_without_plugins '2 2 2' '--hold --gres=gpu:2 -N2 -n2 --mincpus=2' NumTasks=2 MaxCpusPerGpu=8 'node a[1-2] gpus=2,2'
}

@test "a job with a task for each node's GPUs keeps the tasks that an update adds" {
    local job
    start_cluster 'node a[1-2] gpus=2,1'
    job=$(queue --hold --gpus-per-task=2 -n1 --cpus-per-gpu=2 --gpu-locality=socket)
    scontrol update JobId="$job" NumTasks=2
    sleep 2 # the plugin's thread has then seen the update
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is '2 2 8' "$(size_of "$job")"
}

@test "a job that got enforce-binding is not updated so that each node gets the CPUs of all tasks" {
    local request=(--gpus-per-node=2 -n3 -c3) job
    start_cluster 'node a[1-2] cores=12 gpus=2,2'
    slurm_is 23.11 24.05 || [[ $(given "${request[@]}" -N2 --gres-flags=enforce-binding) != '9 4' ]]
    job=$(queue --hold "${request[@]}" --gpu-locality=socket)
    is Yes "$(job_field "$job" GresEnforceBind)"
    run ! scontrol update JobId="$job" NumNodes=2-2
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is '1 3 9' "$(size_of "$job")"
}

@test "a job that got enforce-binding can be updated to nodes that divide its tasks, again and again" {
    ((EUID == 0)) || skip 'it takes root to update as an ordinary user'
    local request=(--gres=gpu:4 -n6) job
    start_cluster 'node a[1-3] gpus=4,4'
    slurm_is_before 24.11 || [[ $(given "${request[@]}" -N2 --gres-flags=enforce-binding) != '6 8' ]]
    job=$(cluster user sbatch --parsable -b now+1day -D/ -o/dev/null "${request[@]}" --gpu-locality=socket \
        --wrap='sleep 600')
    is Yes "$(job_field "$job" GresEnforceBind)"
    cluster user scontrol update JobId="$job" NumNodes=2
    wait_until 10 sh -c "scontrol show job $job | grep -F NtasksPerN:B:S:C=3:"
    cluster user scontrol update JobId="$job" NumNodes=3-3 StartTime=now
    wait_for_job "$job" RUNNING
    is '3 6 6' "$(size_of "$job")"
}

@test "a total of GPUs whose CPUs an update takes back has GPUs on each of its new nodes" {
    local job
    start_cluster 'node a[1-2] gpus=2,2' 'rules CpusPerGpu=4'
    job=$(updated_job '--hold --gpus=2 -N1 -n1' NumNodes=2-2)
    wait_for_job "$job" RUNNING
    is gpu:2 "$(job_field "$job" JOB_GRES)"
}

@test "a job that an update gives a longer list of nodes starts there with all its GPUs" {
    slurm_is_before 23.02 || skip 'this Slurm takes such a list as one to choose from'
    local job
    start_cluster 'node a[1-2] cores=12 threads=2 gpus=4,4' SelectTypeParameters=CR_CPU_Memory DefCpuPerGPU=3 \
        'rules CpusPerGpu=2'
    job=$(updated_job '--begin=now+1day --gpus=8' 'ReqNodeList=a[1-2] MinCPUsNode=8')
    wait_for_job "$job" RUNNING
    is gpu:8 "$(job_field "$job" JOB_GRES)"
    end_job "$job"
    job=$(updated_job '--hold --gres=gpu:2 --gpu-locality=node' 'ReqNodeList=a[1-2]')
    wait_for_job "$job" RUNNING
    is '2 2 8' "$(size_of "$job")"
}

@test "our count of tasks for each socket goes with the CPUs that it was made for" {
    local job
    start_cluster 'node b1 sockets=1 cores=12 threads=2 memory=64000 gpus=4' DefCpuPerGPU=2 'rules CpusPerGpu=auto'
    job=$(updated_job '--hold --gres=gpu:4 -n8 --gpu-locality=node,strict' NumTasks=1)
    wait_for_job "$job" RUNNING
    is 1 "$(job_field "$job" NumTasks)"
}

@test "a job can be moved to a list with a partition that has fewer CPUs than a rule gave it" {
    local job
    start_cluster 'node a[1-2] cores=12 gpus=4,4' 'node b[1-2] cores=2 gpus=1,1' \
        'PartitionName=gpu Nodes=a[1-2] Default=YES' 'PartitionName=small Nodes=b[1-2]' \
        'with slurmdbd' 'rules CpusPerGpu=3'
    job=$(queue --hold -N2 --gres=gpu:3 -c9)
    if slurm_is 24.11 26.05; then run ! scontrol update JobId="$job" Partition=gpu,small; fi
    job=$(queue --hold -N2 --gres=gpu:3)
    is 9 "$(job_field "$job" CPUs/Task)"
    scontrol update JobId="$job" Partition=gpu,small
    scontrol release "$job"
    wait_for_job "$job" RUNNING
}

@test "under a cap, a job that is moved to smaller nodes gets back all its CPUs with its nodes" {
    as_without_plugins '2 3 9' '--hold --gpus-per-task=1 -n3 -c3' Partition=small 'SingleNode=yes MaxCpusPerGpu=4' \
        'node a[1-2] sockets=1 cores=6 gpus=4' 'node b cores=12 gpus=2,2' "${accounting[@]}" \
        'PartitionName=large Nodes=b Default=YES' 'PartitionName=small Nodes=a[1-2]' SelectTypeParameters=CR_CPU_Memory
}

# moves_to_small "OPTIONS OF THE REWRITE" "SIZE" OPTION...: typed, those options strand the job there.
moves_to_small() {
    local job typed
    read -ra typed <<<"$1"
    is nothing "$(given -p small "${typed[@]}" "${@:3}")"
    job=$(queue --hold "${@:3}" --gpu-locality=socket)
    scontrol update JobId="$job" Partition=small
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is "$2" "$(size_of "$job")"
    end_job "$job"
}

@test "a move to nodes of which the job needs more takes our count of nodes, and reports no error" {
    start_cluster 'node a[1-3] sockets=1 cores=6 gpus=4' 'node b[1-2] cores=12 threads=2 gpus=4,4' \
        'PartitionName=gpu Nodes=b[1-2] Default=YES' 'PartitionName=small Nodes=a[1-3]' \
        'rules PartitionName=gpu CpusPerGpu=6' "${accounting[@]}"
    moves_to_small -N1 '2 4 4' --gpus=8 -n4
    moves_to_small -N2 '3 6 6' --gpus=12 -n6
}

@test "a job that needs more nodes than it has GPUs can be moved" {
    slurm_is 22.05 || skip 'this Slurm adds no nodes without GPUs'
    start_cluster 'node a[1-4] gpus=2,2' 'PartitionName=gpu Nodes=a[1-4] Default=YES' \
        'PartitionName=small Nodes=a[1-4] MaxCPUsPerNode=6'
    moves_to_small -N1 '2 4 12' --gpus=1 -n4 -c3
}

@test "a move to nodes of one socket does not strand a job that got enforce-binding" {
    local job
    start_cluster 'node a gpus=2,2' 'node b sockets=1 gpus=4' 'PartitionName=gpu Nodes=a Default=YES' \
        'PartitionName=small Nodes=b' "${accounting[@]}"
    moves_to_small '--gpus-per-socket=2 --sockets-per-node=1 --gres-flags=enforce-binding' '1 1 3' --gres=gpu:2 -c3
    job=$(queue --hold --gres=gpu:2 -c3 --gpu-locality=socket,strict)
    run ! scontrol update JobId="$job" Partition=small
    scontrol release "$job"
    wait_for_job "$job" RUNNING
}

@test "a job that got enforce-binding can be updated to fewer tasks that fit a socket" {
    local job
    start_cluster 'node a sockets=4 cores=12 gpus=2,0,2,0'
    job=$(queue --hold --gpus-per-node=2 -n8 -c3 --gpu-locality=socket)
    scontrol update JobId="$job" NumTasks=4
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is '1 4 12' "$(size_of "$job")"
}

@test "a cap on CPUs alone lets an update clear a job's memory for each GPU" {
    as_without_plugins '1 1 1' '--hold --gres=gpu:2 --mem-per-gpu=2000' MemPerTres= MaxCpusPerGpu=4 \
        'node a gpus=2,2' DefMemPerGPU=1000
}

@test "an update of its type does not give a strict job the GPUs of both types" {
    slurm_is_before 23.02 && skip 'this Slurm gives any job both'
    local job
    start_cluster 'node a gpus=a100:2,2 gpus=v100:2,2'
    job=$(updated_job '--hold --gres=gpu:a100:1 --gpus-per-socket=a100:1 --sockets-per-node=1' Gres=gpu:v100:1)
    wait_for_job "$job" RUNNING
    [[ $(job_field "$job" JOB_GRES) == *,* ]]
    end_job "$job"
    job=$(updated_job '--hold --gres=gpu:a100:1 --gpu-locality=socket,strict' Gres=gpu:v100:1)
    wait_for_job "$job" RUNNING
    is gpu:a100:1 "$(job_field "$job" JOB_GRES)"
    end_job "$job"
    job=$(updated_job '--hold --gres=gpu:a100:1 --gpu-locality=socket' Gres=gpu:v100:1)
    wait_for_job "$job" RUNNING
    is gpu:v100:1 "$(job_field "$job" JOB_GRES)"
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs that an addition would stop, each at a site of its own with unlike, reserved or limited nodes.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load quirks.bash

teardown() { cluster stop; }

@test "a job of several nodes starts beside one with many GPUs and few CPUs" {
    local request=(-n8 --gpus-per-task=1 --cpus-per-gpu=2)
    start_cluster 'node a[1-4] sockets=1 cores=10 gpus=4 Weight=10' 'node b cores=3 gpus=4,4'
    if slurm_is 22.05; then is nothing "$(given "${request[@]}" -N2)"; fi
    is '16 8' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "a job is not packed on nodes where its CPUs would not fit beside its GPUs" {
    local request=(-n12 --gpus-per-task=1 --cpus-per-gpu=4)
    start_cluster 'node a[1-4] sockets=4 gpus=2,0,2,0 CoreSpecCount=2' 'rules TasksPerNode=pack'
    if slurm_is 22.05 24.11 26.05; then is nothing "$(given "${request[@]}" -N3)"; fi
    is '48 12' "$(given "${request[@]}")"
}

@test "a rule's CPUs do not outgrow the sockets to which enforce-binding keeps it" {
    start_cluster 'node b[1-2] sockets=4 cores=12 gpus=2,2,2,2' \
        'node m cores=14 gpus=a100_3g.20gb:1,1 gpus=a100_1g.5gb:4,4' \
        SelectTypeParameters=CR_CPU_Memory 'rules CpusPerGpu=16 TasksPerNode=auto'
    if slurm_is 22.05; then
        is nothing "$(given -N2 -n4 --gpus-per-task=2 -c16 --gpus-per-node=4 --gres-flags=enforce-binding)"
    fi
    is '48 8' "$(given -N2 -n4 --gpus-per-task=2 --gpu-locality=socket)"
}

@test "an odd -c that fills whole cores, or has --mem, waits while the socket of its GPUs has no core" {
    local filler filling=(--gres=gpu:4 -n2 -c3) sized=(--gres=gpu:4 -n1 -c3 --mem=100)
    start_cluster 'node a cores=4 threads=2 gpus=4,0'
    filler=$(hold -c8 -mblock:block)
    is '4 4' "$(given "${sized[@]}" -N1 --gpus-per-socket=4 --sockets-per-node=1 --cores-per-socket=2)"
    is nothing "$(given "${sized[@]}" --gpu-locality=socket)"
    is nothing "$(given "${filling[@]}" --gpu-locality=socket)"
    end_job "$filler"
    is '4 4' "$(given "${sized[@]}" --gpu-locality=socket)"
    is '6 4' "$(given "${filling[@]}" --gpu-locality=socket)"
}

@test "a job starts on the nodes that it prefers, where only one socket has its --gpus-per-socket" {
    local request=(--gpus-per-socket=2 --sockets-per-node=2 --prefer=small)
    start_cluster 'node a gpus=2,2' 'node b gpus=2,1 Features=small'
    is nothing "$(given "${request[@]}" -N1 --gpus-per-node=4)"
    [[ $(given "${request[@]}") == *' 2' ]]
    is "$(given "${request[@]}")" "$(given "${request[@]}" --gpu-locality=node)"
}

@test "a job is not kept to a node on which no socket has its own --gpus-per-socket" {
    local request=(--gpus-per-socket=2 --sockets-per-node=1 -n2 -c4)
    start_cluster 'node a[1-2] sockets=1 cores=6 gpus=4' 'node b gpus=1,1'
    is nothing "$(given "${request[@]}" -N1)"
    is '8 4' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "--gpus-per-socket gets no even share of tasks that a named node is too small for" {
    local request=(--gpus-per-socket=2 --sockets-per-node=2 -N2 -n4 -c5 -w a1)
    ! slurm_is_before 24.11 || skip 'the fault was not seen on this Slurm'
    start_cluster 'node a1 cores=4 gpus=4,4' 'node b[1-2] cores=8 gpus=2,2'
    is nothing "$(given "${request[@]}" --ntasks-per-node=2)"
    is '20 8' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "the controller answers for a hold that needs a node count which a quirk forbids" {
    start_cluster 'node a[1-2] gpus=2,2' DefCpuPerGPU=1
    local request=(-w a1 --gpus=2 -n12 --ntasks-per-node=12)
    is "$(given "${request[@]}")" "$(given "${request[@]}" --gpu-locality=socket)"
    is '1 1' "$(given --gpus=1)"
}

@test "a job is kept off capped nodes that only the rule's memory makes too small" {
    local job
    start_cluster 'node a1 memory=16000 gpus=a100:4,4' 'node v1 cores=12 memory=16000 gpus=v100:2,2' \
        'node f1 sockets=1 cores=12 threads=2 gpus=a100:2' 'rules MemPerGpu=auto' \
        'PartitionName=gpu Nodes=a1,v1,f1 Default=YES' 'PartitionName=other Nodes=a1,v1' \
        'rules GpuType=v100 MaxCpusPerGpu=auto'
    job=$(hold -p gpu,other -N1 -n3 --gpus=2 --cpus-per-gpu=8 --gpu-locality=socket,strict)
    is f1 "$(job_field "$job" NodeList)"
}

@test "a job of whole nodes is not kept to one that lacks the memory for all its CPUs" {
    local request=(--exclusive --gpus-per-task=1 -n2 -c8 --mem-per-cpu=500)
    start_cluster 'node a1 cores=24 memory=16000 gpus=2,2' 'node b[1-2] cores=6 gpus=2,2'
    is nothing "$(given "${request[@]}" -N1)"
    is '24 8' "$(given "${request[@]}" --gpu-locality=node)"
}

@test "a job is not kept to the node that it names, if a reservation leaves that too few cores" {
    start_cluster 'node a[1-2] cores=3 gpus=2,2' \
        'scontrol create reservation ReservationName=r Users=root StartTime=now Duration=1-0 Nodes=a2 CoreCnt=4'
    has_learned ' Cores='
    is nothing "$(given --gres=gpu:1 -n4 -w a2 -N1)"
    is '4 2' "$(given --gres=gpu:1 -n4 -w a2 --gpu-locality=node)"
}

@test "a job of several nodes starts where the least loaded has most of its GPUs" {
    local request=(--gpus=6 -n12 -c4)
    start_cluster 'node a[1-2] cores=12 threads=2 gpus=2,1' 'node m cores=14 gpus=5,5' \
        SelectTypeParameters=CR_Core_Memory,CR_LLN
    if slurm_is 26.05; then is nothing "$(given "${request[@]}" -N2)"; fi
    is '48 6' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "a job of several nodes starts beside one that has its share of GPUs, but not of tasks" {
    local request=(--gpus=4 -n4 -c8)
    start_cluster 'node a[1-3] cores=6 gpus=4,4' 'node b[1-2] cores=12 gpus=0,4 CoreSpecCount=2 Weight=10' \
        SelectTypeParameters=CR_Core TopologyPlugin=topology/tree "copy $BATS_TEST_DIRNAME/random/topology.conf"
    if slurm_is 26.05; then is nothing "$(given "${request[@]}" -N2 --gpus-per-node=2)"; fi
    is '32 4' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "a total of GPUs starts on the one node that is large enough, though that is tried last" {
    local request=(--gpus=6 -n4 --cpus-per-gpu=1)
    start_cluster 'node a[1-2] gpus=2,2' 'node b cores=6 gpus=4,4 affinity=no Weight=10' SelectTypeParameters=CR_Core
    if slurm_is 22.05; then is nothing "$(given "${request[@]}" -N1)"; fi
    is '6 6' "$(given "${request[@]}" --gpu-locality=node)"
}

@test "with one task a core, a job is not held to nodes that lack the memory of its idle threads" {
    local request=(--gpus=3 -n4 --mem-per-cpu=3000 --threads-per-core=1)
    start_cluster 'node a gpus=2,1' 'node b threads=2 memory=16000 gpus=4,4' \
        SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
    is nothing "$(given "${request[@]}" -N1 --gpus-per-socket=3 --sockets-per-node=1)"
    is '4 3' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "on a range of nodes, a job with -n and --ntasks-per-node keeps its CPUs" {
    local request=(--gres=gpu:1 -N1-2 -n2 --ntasks-per-node=2 -c1)
    start_cluster 'node a[1-2] gpus=2,2'
    if slurm_is 24.11; then
        is '4 2' "$(given "${request[@]}" --gres-flags=enforce-binding)"
        is '2 2' "$(given "${request[@]}")"
    fi
    is "$(given "${request[@]}")" "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "a rule's CPUs keep within a limit for each node, where Slurm takes the job for one of one node" {
    local request=(--gpus-per-node=4 -n4 --ntasks-per-node=2 -qdeny)
    start_cluster 'node a[1-2] gpus=2,2' 'with slurmdbd' AccountingStorageEnforce=associations,limits,qos \
        'sacctmgr add qos deny MaxTRESPerNode=cpu=6 Flags=DenyOnLimit' \
        'sacctmgr modify account root set qos=normal,deny' 'rules CpusPerGpu=16'
    if slurm_is 22.05; then is nothing "$(given "${request[@]}" -c2)"; fi
    [[ $(given "${request[@]}") == *' 8' ]]
}

@test "a job of whole nodes is not kept to one that lacks the CPUs or memory for all its GPUs" {
    local size
    start_cluster 'node a[1-2] gpus=2,2' 'node b1 gpus=4,4'
    for size in --cpus-per-gpu=3 --mem-per-gpu=10000; do
        is nothing "$(given --exclusive --gpus=5 "$size" -N1)"
        is '32 8' "$(given --exclusive --gpus=5 "$size" --gpu-locality=node)"
    done
}

@test "a job with its own --gpus-per-socket can still use nodes of one socket" {
    local request=(--gpus-per-socket=2 --sockets-per-node=1 -N1 -c3) job
    start_cluster 'node a1 gpus=2,2' 'node b1 sockets=1 gpus=4'
    hold -w a1 --gpus=4
    is nothing "$(given "${request[@]}" --gpus-per-node=2 --gres-flags=enforce-binding)"
    job=$(queue "${request[@]}" --gpu-locality=socket)
    wait_for_job "$job" RUNNING
    is 'b1 3' "$(job_field "$job" NodeList) $(job_field "$job" NumCPUs)"
}

@test "a total of GPUs starts with its own enforce-binding and fewer CPUs than sockets" {
    local request=(--gpus=4 --gres-flags=enforce-binding)
    start_cluster 'node a[1-2] gpus=2,2' 'rules SingleNode=yes'
    if slurm_is 22.05 24.11; then is nothing "$(given "${request[@]}" -N1)"; fi
    [[ $(given "${request[@]}") == *' 4' ]]
    is '1 2 2' "$(size_of "$(hold "${request[@]}" -n2)")"
}

@test "tasks whose CPUs need a further socket start on the least loaded nodes" {
    local request=(--gres=gpu:2 -N2 -n8 -c2)
    start_cluster 'node a[1-4] sockets=4 cores=6 gpus=2,2,2,2' SelectTypeParameters=CR_Core,CR_LLN \
        'rules TasksPerNode=auto'
    if slurm_is 24.11; then is nothing "$(given "${request[@]}" --ntasks-per-node=4)"; fi
    is '16 4' "$(given "${request[@]}")"
}

@test "a total of GPUs is held to a socket of each of the least loaded nodes" {
    local request=(-N2 -n6 -c2 --gpus-per-task=1) job
    start_cluster 'node a[1-2] gpus=4,4' SelectTypeParameters=CR_Core,CR_LLN
    hold -N2 --gres=gpu:2 --gpus-per-socket=2 --sockets-per-node=1 --ntasks-per-node=1
    job=$(hold "${request[@]}" --gpu-locality=socket)
    is '2 6 12' "$(size_of "$job")"
    [[ $(gpus_of "$job") =~ ^((0-2|4-6) ?)+$ ]]
}

@test "a hold asks for no more cores on a socket than a reservation leaves it" {
    local request=(--gres=gpu:1 -N2 -c5 --mem=100)
    start_cluster 'node a[1-2] gpus=2,2' SelectTypeParameters=CR_Core_Memory,CR_LLN \
        'scontrol create reservation Users=daemon StartTime=now Duration=1-0 Nodes=a2 CoreCnt=4'
    has_learned ' Cores='
    if slurm_is 22.05; then
        is nothing "$(given "${request[@]}" --gpus-per-socket=1 --sockets-per-node=1 --cores-per-socket=5)"
    fi
    is '10 2' "$(given "${request[@]}" --gpu-locality=socket@30)"
}

@test "a job is sized for the cores that a reservation leaves, if the other nodes are too small" {
    local request=(--gpus-per-task=2 -N2 -n8)
    start_cluster 'node a[1-2] cores=12 gpus=4,4' 'node b[1-2] gpus=2,2' 'rules CpusPerGpu=3' \
        'scontrol create reservation Users=daemon StartTime=now Duration=1-0 Nodes=a2 CoreCnt=4'
    has_learned ' Cores='
    is nothing "$(given "${request[@]}" -c6)"
    is '32 16' "$(given "${request[@]}")"
}

@test "CPUs from a rule add no task to a total that fits on one node only as MIG slices" {
    start_cluster 'node a[1-3] cores=12 gpus=a100:2,2' 'node m1 cores=14 gpus=a100_1g.5gb:5,5' \
        'rules CpusPerGpu=auto TasksPerNode=pack'
    [[ $(size_of "$(hold --gpus=8 --cpus-per-gpu=4)") == '2 2 '* ]]
    cancel_jobs
    is '1 1 16' "$(size_of "$(hold --gpus=8)")"
    cancel_jobs
    is '1 4 16' "$(size_of "$(hold --gpus-per-task=2 -n4)")"
}

@test "a rule adds no -c1 to a job that has more tasks than DefCpuPerGPU gives it CPUs" {
    local request=(--gres=gpu:4 -N1 -n12 --gres-flags=enforce-binding)
    start_cluster 'node a1 cores=6 gpus=4,4' DefCpuPerGPU=2 'rules CpusPerGpu=3'
    is nothing "$(given "${request[@]}" -c1)"
    is '12 4' "$(given "${request[@]}")"
}

@test "the controller survives a request from slurmrestd for GPUs by the socket, with no sockets" {
    command -v slurmrestd || skip 'this Slurm has no slurmrestd'
    ! slurm_is_before 23.11 || skip 'this slurmrestd spells the request in another way'
    local version
    start_cluster 'node a1 gpus=2,2' 'rules Locality=socket'
    version=$(cluster rest GET /openapi/v3 | grep -oP 'v0\.0\.\d+' | sort -V | tail -n1)
    run cluster rest POST "/slurm/$version/job/submit" '{"script": "#!/bin/sh\ntrue", "job": {
        "tres_per_socket": "gres/gpu:1", "cpus_per_task": 4,
        "environment": ["PATH=/bin"], "current_working_directory": "/"}}'
    [[ $output == *'generic resource'* ]]
    is '1 1' "$(given --gpus=1)"
}

@test "--gpus-per-socket starts on a named node that has too few sockets for it" {
    local request=(--gpus-per-socket=2 --sockets-per-node=2 -w a)
    start_cluster 'node a gpus=2,1' 'node b gpus=2,2' 'rules SingleNode=yes CpusPerGpu=3'
    is nothing "$(given "${request[@]}" -N1 --gpus-per-node=4)"
    [[ $(given "${request[@]}") == *' 2' ]]
}

@test "CPUs from a rule do not keep a total of GPUs beside --ntasks-per-node from an idle node" {
    local request=(--gpus=3 --ntasks-per-node=2)
    start_cluster 'node a[1-2] gpus=2,2' 'rules CpusPerGpu=3'
    hold -w a1 --gpus=2 -c1
    if slurm_is 26.05; then is nothing "$(given "${request[@]}" --cpus-per-gpu=3)"; fi
    [[ $(given "${request[@]}") == *' 3' ]]
    if ! slurm_is_before 25.05; then is '9 3' "$(given "${request[@]}")"; fi
}

@test "a held job starts under MaxCPUsPerNode beside a socket without GPUs" {
    start_cluster 'node a gpus=0,4' 'PartitionName=gpu Nodes=a Default=YES MaxCPUsPerNode=6'
    if slurm_is 24.11; then
        is nothing "$(given --gres=gpu:2 --gpus-per-socket=2 --sockets-per-node=1 --gres-flags=enforce-binding)"
    fi
    is '1 2' "$(given --gres=gpu:2 -c1 --gpu-locality=socket)"
}

@test "a total of GPUs that names a node is not packed where its CPUs need a further socket" {
    local request=(--gpus=4 -n4 -c5 -w a3)
    start_cluster 'node a[1-4] cores=6 gpus=0,4' 'rules TasksPerNode=pack'
    if slurm_is 24.11 26.05; then is nothing "$(given "${request[@]}" -N2)"; fi
    is '20 4' "$(given "${request[@]}")"
}

@test "a partition of its list with too few CPUs for the job does not cost it its socket" {
    local request=(--gpus=8 -N2 -n4 --cpus-per-gpu=2) job
    start_cluster 'node a[1-2] gpus=4,4' 'PartitionName=gpu Nodes=ALL Default=YES' \
        'PartitionName=few Nodes=ALL MaxCPUsPerNode=6'
    is nothing "$(given "${request[@]}" -p few)"
    job=$(hold "${request[@]}" -p gpu,few --gpu-locality=socket)
    [[ $(gpus_of "$job") =~ ^((0-3|4-7) ?)+$ ]]
}

@test "under a cap, --gpus-per-socket gets no count for a node that too few sockets could give" {
    local request=(--gpus-per-socket=2 --sockets-per-node=2 -N1 -n1 -c2)
    start_cluster 'node a1 gpus=3,1' 'rules MaxCpusPerGpu=8'
    is nothing "$(given "${request[@]}" --gpus-per-node=4)"
    is 2 "$(given "${request[@]}" | cut -d' ' -f1)"
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Updates after which Slurm gives a job more than its fields say. Each is sent without a cap, and
# then under one that is just too small for what the job got.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load margins.bash

teardown() { cluster stop; }

# shown_after KEY "FIELDS" OPTION...: the last such value of the updated job once it runs, or "refused".
shown_after() {
    local job fields
    read -ra fields <<<"$2"
    job=$(queue --hold "${@:3}")
    if scontrol update "JobId=$job" "${fields[@]}" >&2; then
        scontrol release "$job"
        wait_for_job "$job" RUNNING
        scontrol -d show job "$job" | grep -oP "$1=\K\S+" | tail -n1
    else
        echo refused
    fi
    end_job "$job"
}

gpus_after() { shown_after JOB_GRES "$1" --gres=gpu:2 --mem=200 "${@:2}"; }
cpus_after() { shown_after CPU_IDs "$@"; }

@test "no update passes a cap on a node that it leaves without a task" {
    start_site 'node a[1-2] gpus=2,2' SelectTypeParameters=CR_Core_Memory,CR_CORE_DEFAULT_DIST_BLOCK
    if slurm_is 24.11 26.05; then
        is gpu:2 "$(gpus_after NumNodes=2-2 -n1)"
        is refused "$(gpus_after NumNodes=2-2 -n1 -JMaxMemPerGpu=100)"
    fi
    is gpu:4 "$(gpus_after NumNodes=2-2 -JMaxMemPerGpu=100)"
    is gpu:4 "$(gpus_after NumNodes=2-2 -N1 --ntasks-per-node=1 -JMaxMemPerGpu=100)"
}

@test "no update passes a cap with GPUs for each task of a job that has no task count" {
    local job=(-N2) each=TresPerTask=gres:gpu:2
    slurm_is_before 25.05 || job+=(--overcommit) # without which it never starts
    start_site 'node a[1-2] threads=2 gpus=4,4' DefCpuPerGPU=2 SelectTypeParameters=CR_CPU_Memory
    if slurm_is 22.05 24.11 26.05; then is 0-7,16-23 "$(cpus_after $each "${job[@]}")"; fi
    is refused "$(cpus_after $each "${job[@]}" -JMaxCpusPerGpu=2)"
    is 0-3 "$(cpus_after "$each NumTasks=1" -N1 -JMaxCpusPerGpu=2)"
    is 0-1 "$(cpus_after MinMemoryNode=100 -N1 --gpus-per-task=1 -JMaxCpusPerGpu=2)"
    is 0-1 "$(cpus_after MinMemoryNode=100 --gpus=1 --gpus-per-task=1 -JMaxCpusPerGpu=2)"
}

@test "with one task a core, --ntasks-per-gpu passes no cap after its release" {
    local job=(--gres=gpu:2 --ntasks-per-gpu=1 --cpus-per-gpu=2)
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 threads=2 gpus=2,2' SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE 'plugins off'
    is 0-7 "$(cpus_after Comment=x "${job[@]}")"
    cluster plugins on
    is 0-3 "$(cpus_after Comment=x "${job[@]}" -JMaxCpusPerGpu=3)"
}

@test "no update passes a cap on more nodes than the job has GPUs" {
    local job=(-G2 -N2 --cpus-per-gpu=2)
    start_site 'node a[1-3] gpus=2,2'
    if slurm_is 22.05; then
        is 0-1 "$(cpus_after 'ReqNodeList=a[1-2]' -G1 -c2)"
        is refused "$(cpus_after 'ReqNodeList=a[1-2]' -G1 -c2 -JMaxCpusPerGpu=3)"
    else
        if slurm_is 24.11 26.05; then is 0-3 "$(cpus_after NumNodes=3-3 "${job[@]}")"; fi
        is refused "$(cpus_after NumNodes=3-3 "${job[@]}" -JMaxCpusPerGpu=3)"
    fi
}

@test "no update passes a cap with DefCpuPerGPU, behind a -c that changes nothing" {
    local job=(--gres=gpu:1 --cpus-per-gpu=2) change='CPUsPerTask=1 CpusPerTres='
    start_site 'node a1 gpus=2,2' DefCpuPerGPU=4
    is 0-3 "$(cpus_after "$change" "${job[@]}")"
    is refused "$(cpus_after "$change" "${job[@]}" -JMaxCpusPerGpu=3)"
}

@test "a --nodelist that is longer than the job's fewest nodes passes no cap on a part of them" {
    local job=(--gres=gpu:2 -c2 -n2) change='ReqNodeList=a[1-2] NumTasks=2'
    ! slurm_is_before 23.02 || skip 'this Slurm gives the job all the nodes of its list'
    start_site 'node a[1-2] gpus=2,2'
    is 0-3 "$(cpus_after "$change" --gres=gpu:2 -c2)"
    is refused "$(cpus_after "$change" --gres=gpu:2 -c2 -JMaxCpusPerGpu=1)"
    hold -w a2 --gpus=4
    only_passes_without '4 400 2' MaxCpusPerGpu=1 "${job[@]}" -N1-2 -w 'a[1-2]'
    is '4 400 2' "$(got "${job[@]}" -N1-2 -w 'a[1-2]' -JMaxCpusPerGpu=2)"
}

@test "a total of CPUs passes no cap on nodes of which only some have SMT" {
    local job=(-N2 --gres=gpu:1)
    start_site 'node a1 gpus=2,2' 'node b[1-2] threads=2 gpus=2,2'
    is 9 "$(shown_after NumCPUs NumCPUs=8 "${job[@]}")"
    is refused "$(shown_after NumCPUs NumCPUs=8 "${job[@]}" -JMaxCpusPerGpu=4)"
    is 8 "$(shown_after NumCPUs NumCPUs=8 "${job[@]}" -x a1 -JMaxCpusPerGpu=4)"
    is 8 "$(shown_after NumCPUs CPUsPerTask=4 "${job[@]}" -n2 -JMaxCpusPerGpu=4)"
}

@test "no update passes a cap with memory by the GPU on nodes without one" {
    ! slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job=(--gpus-per-task=1 -N1 -n1 -c2 --mem-per-gpu=1000)
    start_site 'node a[1-3] gpus=2,2' SelectTypeParameters=CR_CPU_Memory
    is '(null)' "$(shown_after ' GRES' NumNodes=3-3 "${job[@]}")"
    is 1000 "$(shown_after ' Mem' NumNodes=3-3 "${job[@]}")"
    is refused "$(shown_after ' Mem' NumNodes=3-3 "${job[@]}" -JMaxMemPerGpu=2000)"
}

@test "an update to GPUs for each task passes no cap with the CPUs of DefCpuPerGPU" {
    ! slurm_is_before 23.11 || skip 'the fault was not seen on this Slurm'
    local job=(--gpus=1 -n1 --cpus-per-gpu=2 --mem=1000) change=TresPerTask=gres/gpu:1
    start_site 'node a1 gpus=2,2' DefCpuPerGPU=4 MaxMemPerCPU=700
    is 4 "$(shown_after NumCPUs $change "${job[@]}")"
    is refused "$(shown_after NumCPUs $change "${job[@]}" -JMaxCpusPerGpu=3)"
}

@test "no update gives a job of --ntasks-per-gpu GPUs for each task, and so fewer than a cap counts" {
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    local job=(--gpus=4 -N1 --ntasks-per-gpu=1 --mem=1000) change=TresPerTask=gres/gpu:2
    start_site 'node a1 gpus=2,2' 'plugins off'
    is gpu:2 "$(shown_after JOB_GRES $change "${job[@]}")"
    cluster plugins on
    is refused "$(shown_after JOB_GRES $change "${job[@]}" -JMaxMemPerGpu=250)"
}

@test "a new count of nodes brings a job of --ntasks-per-gpu no tasks that a cap has not counted" {
    ! slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job=(--gres=gpu:1 --ntasks-per-gpu=2) change='NumNodes=2-2 CPUsPerTask=4 NumCPUs=16'
    start_site 'node a[1-2] gpus=2,2' 'plugins off'
    is 16 "$(shown_after NumCPUs "$change" "${job[@]}")"
    cluster plugins on
    is refused "$(shown_after NumCPUs "${change% *}" "${job[@]}" -JMaxCpusPerGpu=7)"
    is 16 "$(shown_after NumCPUs "${change% *}" "${job[@]}" -JMaxCpusPerGpu=8)"
    is 8 "$(shown_after NumTasks NumNodes=2-2 --gpus=4 --ntasks-per-gpu=2 -JMaxCpusPerGpu=8)"
    is refused "$(shown_after NumTasks NumNodes=2-2 --gpus=1 --ntasks-per-gpu=2)"
}

@test "a total of CPUs passes no cap on nodes without GPUs, with no task count either" {
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a[1-2] gpus=0,4 CoreSpecCount=2'
    is 2 "$(shown_after NumNodes NumCPUs=8 -G1 --mem=1000)"
    is gpu:1 "$(shown_after JOB_GRES NumCPUs=8 -G1 --mem=1000)"
    is refused "$(shown_after NumNodes NumCPUs=8 -G1 --mem=1000 -JMaxMemPerGpu=1000)"
    is 1 "$(shown_after NumNodes NumCPUs=8 -G1 -N1 --mem=1000 -JMaxMemPerGpu=1000)"
}

@test "a total of CPUs passes no cap on the GPUs of a node that is not in the job's list" {
    slurm_is 24.11 26.05 || skip 'the fault was not seen on this Slurm'
    local gpus job=(--cpus-per-gpu=1 --mem=4000 -wv1) nodes=('node a1 gpus=small:2,2' 'node v1 gpus=big:2,2')
    start_cluster "${nodes[@]}" 'plugins off'
    for gpus in -G1 --gres=gpu:1; do is gpu:small:1,gpu:big:1 "$(shown_after JOB_GRES NumCPUs=2 "$gpus" "${job[@]}")"; done
    cluster stop
    start_cluster "${nodes[@]}" 'rules GpuType=small MaxMemPerGpu=2000'
    for gpus in -G1 --gres=gpu:1; do is refused "$(shown_after JOB_GRES NumCPUs=2 "$gpus" "${job[@]}")"; done
    is gpu:big:1 "$(shown_after JOB_GRES NumCPUs=2 -N1 -G1 --mem=4000 -wv1)"
}

@test "no refused TasksPerNode passes a cap once our count of tasks for a node is gone" {
    ((EUID == 0)) || skip 'it takes root to update as an ordinary user'
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    local cap job
    local -A cpus=([free]=16 [MaxCpusPerGpu=3]=12)
    start_site 'node a threads=2 gpus=0,4' DefCpuPerGPU=3 SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
    for cap in "${!cpus[@]}"; do
        job=$(cluster user sbatch --parsable -H -D/ -o/dev/null -G4 -J"$cap" --gpu-locality=node --wrap='sleep 600')
        run ! cluster user scontrol update JobId="$job" TasksPerNode=4
        sleep 2 # the plugin's thread has then seen the update
        scontrol release "$job"
        wait_for_job "$job" RUNNING
        is "${cpus[$cap]}" "$(job_field "$job" NumCPUs)"
        end_job "$job"
    done
}

@test "fewer NumTasks do not hide from a cap the CPUs of --ntasks-per-gpu" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job request='--hold -popen -G2 --ntasks-per-gpu=2 -N1'
    start_cluster 'node a sockets=1 gpus=4' 'PartitionName='{gpu,open}' Nodes=ALL' 'with slurmdbd' \
        'rules PartitionName=gpu MaxCpusPerGpu=1'
    job=$(updated_job "$request" NumTasks=1 Partition=gpu)
    wait_for_job "$job" RUNNING
    is '1 1 4' "$(size_of "$job")"
    is open "$(job_field "$job" Partition)"
}

@test "a job that came under a cap by a move gets no such tasks either" {
    ! slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job from request='--hold --gres=gpu:1 --ntasks-per-gpu=2' more='NumNodes=2-2 CPUsPerTask=4 NumCPUs=14'
    start_cluster 'node a[1-2] gpus=2,2' 'PartitionName='{gpu,open,audit,off}' Nodes=ALL' 'with slurmdbd' \
        'rules PartitionName=gpu,audit MaxCpusPerGpu=7' 'rules PartitionName=audit Mode=audit' \
        'rules PartitionName=off Mode=off'
    for from in audit off; do
        job=$(updated_job "$request -p$from" "${more/14/16}")
        wait_for_job "$job" RUNNING
        is '2 4 16' "$(size_of "$job")"
        end_job "$job"
    done
    for from in open audit off; do
        job=$(updated_job "$request -p$from" Partition=gpu "$more")
        wait_for_job "$job" RUNNING
        is '1 2 2' "$(size_of "$job")"
        end_job "$job"
    done
}

@test "a total of CPUs beside one of GPUs passes no cap on nodes with SMT" {
    ! slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job=(--gpus=4 --mincpus=8 --mem=5000)
    start_site 'node a[1-4] cores=12 threads=2 gpus=0,4'
    is 34 "$(shown_after NumCPUs NumNodes=4-4 "${job[@]}")"
    is refused "$(shown_after NumCPUs NumNodes=4-4 "${job[@]}" -JMaxCpusPerGpu=8)"
    is 34 "$(shown_after NumCPUs NumNodes=4-4 "${job[@]}" -JMaxCpusPerGpu=10)"
}

@test "a total of CPUs above those of a job's tasks passes no cap on nodes without GPUs" {
    local job=(--gpus=1 -n1 -c5 --mem=500)
    slurm_is_before 26.05 || skip 'this Slurm keeps such a job to one node'
    start_site 'node a[1-2] sockets=4 gpus=2,2,2,2' SelectTypeParameters=CR_CPU_Memory
    if slurm_is 24.11; then is '(null)' "$(shown_after ' GRES' NumCPUs=8 "${job[@]}")"; fi
    is refused "$(shown_after NumCPUs NumCPUs=8 "${job[@]}" -JMaxMemPerGpu=500)"
    is 8 "$(shown_after NumCPUs MinCPUsNode=8 --gpus=1 -n1 --mem=500 -JMaxMemPerGpu=500)"
}

@test "a total of GPUs beside --ntasks-per-node passes no cap on the further nodes of a new range" {
    slurm_is 26.05 || skip 'this request does not show the fault on this Slurm'
    local job=(--gpus=4 -N1 --ntasks-per-node=1 -c4)
    start_site 'node a[1-2] gpus=2,2'
    hold -w 'a[1-2]' --gres=gpu:2
    is 8 "$(shown_after NumCPUs NumNodes=1-2 "${job[@]}")"
    is refused "$(shown_after NumCPUs NumNodes=1-2 "${job[@]}" -JMaxCpusPerGpu=1)"
    is 8 "$(shown_after NumCPUs NumNodes=1-2 "${job[@]}" -JMaxCpusPerGpu=2)"
}

# cpus_after_failure NODES FIELD...: what a job of a GPU on each gets after such an update, under a cap.
cpus_after_failure() {
    local job
    job=$(queue --hold --gres=gpu:1 -c4 -N"$1" -JMaxCpusPerGpu=4)
    ! scontrol update "JobId=$job" "${@:2}" >&2 || return
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    job_field "$job" NumCPUs
    end_job "$job"
}

@test "an update that fails on its counts leaves the job no CPUs for the nodes that it named" {
    local failing=(NumNodes=4-4 NumTasks=4 CPUsPerTask=0)
    if slurm_is_before 23.02; then failing=(NumNodes=4); fi
    start_site 'node a[1-4] gpus=2,2' 'plugins off'
    is 16 "$(cpus_after_failure 1 "${failing[@]}")"
    cluster plugins on
    is 4 "$(cpus_after_failure 1 "${failing[@]}")"
    is 4 "$(cpus_after_failure 1 NumNodes=4-4 CPUsPerTask=0)"
}

@test "an update to fewer tasks than nodes leaves the job no CPUs for the GPUs that it named" {
    slurm_is 26.05 || skip 'the fault was not seen on this Slurm'
    local failing=(NumTasks=3 CPUsPerTask=8 NumCPUs=32 Gres=gpu:4)
    start_site 'node a[1-4] gpus=2,2' 'plugins off'
    is 32 "$(cpus_after_failure 4 "${failing[@]}")"
    cluster plugins on
    is 16 "$(cpus_after_failure 4 "${failing[@]}")"
}

@test "a count of tasks for each node that Slurm refuses a user passes no cap on a further node" {
    ((EUID == 0)) || skip 'it takes root to update as an ordinary user'
    local plugins job nodes=()
    start_cluster 'node s1 threads=2 gpus=a100:2,2' 'node v1 cores=16 gpus=v100:2,2' SelectTypeParameters=CR_CPU_Memory \
        'rules GpuType=v100 MaxCpusPerGpu=4'
    for plugins in off on; do
        cluster plugins $plugins
        job=$(cluster user sbatch --parsable --hold -D/ -o/dev/null --gres=gpu:1 -c16 -ws1 --wrap='sleep 600')
        run ! cluster user scontrol update "JobId=$job" TasksPerNode=2
        scontrol release "$job"
        wait_for_job "$job" RUNNING
        nodes+=("$(job_field "$job" NodeList)")
        end_job "$job"
    done
    if slurm_is 26.05; then is s1,v1 "${nodes[0]}"; fi
    is s1 "${nodes[1]}"
}

@test "tasks that an update gives more CPUs than their GPUs have pass no cap" {
    local job=(--gpus=2 -n6 --cpus-per-gpu=8)
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    start_site 'node a[1-2] cores=16 gpus=2,2'
    is 32 "$(shown_after NumCPUs CPUsPerTask=3 "${job[@]}")"
    is refused "$(shown_after NumCPUs CPUsPerTask=3 "${job[@]}" -JMaxCpusPerGpu=15)"
    is 16 "$(shown_after NumCPUs CPUsPerTask=2 "${job[@]}" -JMaxCpusPerGpu=15)"
}

@test "one task for a total of GPUs that its named node lacks passes no cap on a further node" {
    local job request=(--gpus=8 --mem=500 -wa1)
    slurm_is 26.05 || skip 'the fault was not seen on this Slurm'
    start_site 'node a1 gpus=3,1' 'node b1 cores=12 gpus=4,4 affinity=no' SelectTypeParameters=CR_CPU_Memory
    is '(null)' "$(shown_after ' GRES' NumTasks=1 "${request[@]}")"
    job=$(updated_job "--hold ${request[*]} -JMaxMemPerGpu=999" NumTasks=1)
    wait_until 30 has_reason "$job" BadConstraints
}

@test "a least of no CPUs for a node, which Slurm passes over, passes no cap" {
    local job=(--gres=gpu:4 --mincpus=16) change='MinCPUsNode=0 Gres=gpu:1'
    start_site 'node a1 cores=16 gpus=2,2' 'plugins off'
    is 16 "$(shown_after NumCPUs "$change" "${job[@]}")"
    cluster plugins on
    is refused "$(shown_after NumCPUs "$change" "${job[@]}" -JMaxCpusPerGpu=4)"
    is 4 "$(shown_after NumCPUs 'MinCPUsNode=4 Gres=gpu:1' "${job[@]}" -JMaxCpusPerGpu=4)"
}

@test "no update passes a cap with more GPUs for its tasks than its nodes give" {
    local job=(--gres=gpu:4 -n2 --mem=100)
    start_site 'node a[1-2] gpus=4,4'
    is refused "$(shown_after JOB_GRES TresPerTask=gres:gpu:4 "${job[@]}" -JMaxCpusPerGpu=1)"
    is gpu:8 "$(shown_after JOB_GRES 'TresPerTask=gres:gpu:4 NumNodes=2-2 NumTasks=2' "${job[@]}" -JMaxCpusPerGpu=1)"
}

@test "a range of nodes from an update passes no cap beyond the job's tasks" {
    local job=(--gres=gpu:2 -n1 --mem=200) stock
    start_site 'node a[1-4] threads=2 gpus=2,2 Weight=10' 'node b[1-2] threads=2 gpus=2,2' \
        TopologyPlugin=topology/tree "copy $BATS_TEST_DIRNAME/random/topology.conf" \
        SelectTypeParameters=CR_CPU_Memory
    if slurm_is 24.11; then is 4 "$(shown_after NumNodes NumNodes=1-4 "${job[@]}")"; fi
    is 1 "$(shown_after NumNodes NumNodes=1-4 "${job[@]}" -JMaxMemPerGpu=100)"
    # A count of tasks for each node leaves the range as it is.
    job=(-N1-4 --gres=gpu:2 --ntasks-per-node=2)
    stock=$(shown_after NumNodes MinMemoryNode=200 "${job[@]}")
    [[ $stock == [1-4] ]]
    if slurm_is 22.05; then is 2 "$stock"; fi
    is "$stock" "$(shown_after NumNodes MinMemoryNode=200 "${job[@]}" -JMaxCpusPerGpu=1)"
}

@test "nor beyond the nodes that its GPUs fill" {
    local job=(--gpus=3 --gpus-per-node=3 -N1 -n2 --gres-flags=enforce-binding)
    start_site 'node a[1-4] gpus=2,2'
    if slurm_is 24.11; then is 16 "$(shown_after NumCPUs NumNodes=1-4 "${job[@]}")"; fi
    is 2 "$(shown_after NumCPUs NumNodes=1-4 "${job[@]}" -JMaxCpusPerGpu=2)"
}

@test "more tasks from an update pass no cap on the further nodes that they may take" {
    local job=(--gpus=4 -n1 --mem=200) node
    start_site 'node a[1-4] gpus=2,2'
    for node in a{1..4}; do hold -w "$node" --gres=gpu:3 --mem=10; done
    is 4 "$(shown_after NumNodes NumTasks=4 "${job[@]}")"
    if slurm_is 24.11; then # where the cap has it kept to one node
        is 1-1 "$(job_field "$(updated_job "--hold ${job[*]} -JMaxMemPerGpu=100" NumTasks=4)" NumNodes)"
    else
        is refused "$(shown_after NumNodes NumTasks=4 "${job[@]}" -JMaxMemPerGpu=100)"
    fi
}

@test "no update drops or hides the GPUs that --ntasks-per-gpu made of a job's tasks" {
    local job=(-n4 --ntasks-per-gpu=2 -c1) change='CPUsPerTask=2 TresPerNode='
    start_site 'node a1 gpus=2,2' 'rules MemPerGpu=1G' 'plugins off'
    if slurm_is 22.05; then is 0-7 "$(cpus_after "$change NumCPUs=8" "${job[@]}")"; fi
    if slurm_is 26.05; then is '' "$(shown_after JOB_GRES NumTasks=2 "${job[@]}" | grep gpu)"; fi
    cluster plugins on
    is refused "$(cpus_after "$change" "${job[@]}" -JMaxCpusPerGpu=2)"
    is gpu:2 "$(shown_after JOB_GRES NumTasks=2 "${job[@]}")"
    is gpu:2 "$(shown_after JOB_GRES MinMemoryNode=100 "${job[@]}")"
    is 4 "$(shown_after NumTasks MinMemoryNode=100 "${job[@]}")"
}

@test "a job of --gpus-per-task keeps its GPUs when an update clears its CPUs for each" {
    local job=(--gpus-per-task=1 -n2 --cpus-per-gpu=2 -N1 --mem=1000)
    start_site 'node a1 gpus=2,2' 'plugins off'
    if slurm_is 22.05; then is gpu:1 "$(shown_after JOB_GRES CpusPerTres= "${job[@]}")"; fi
    cluster plugins on
    is gpu:2 "$(shown_after JOB_GRES CpusPerTres= "${job[@]}" -JMaxMemPerGpu=500)"
}

# gpus_of_part ''|+0 FIELD OPTION...: those of a heterogeneous job's first part, after that update.
gpus_of_part() {
    local job
    job=$(queue --hold "${@:3}" : --hold -n1 --mem=10)
    scontrol update "JobId=$job$1" "$2" >&2
    scontrol release "$job"
    wait_for_job "$job+0" RUNNING && job_field "$job+0" JOB_GRES
    end_job "$job"
}

@test "under a cap, a part of a heterogeneous job keeps its GPUs in an update of it or of all parts" {
    local job=(--gpus-per-task=1 -n2 --cpus-per-gpu=2 -N1 --mem=1000) change=CpusPerTres= left=gpu:1 part
    slurm_is 22.05 26.05 || skip 'the fault was not seen on this Slurm'
    if slurm_is 26.05; then job=(-n4 --ntasks-per-gpu=2 -c1 -N1 --mem=1000) change=NumTasks=2 left='(null)'; fi
    start_site 'node a[1-2] gpus=2,2' 'plugins off'
    for part in +0 ''; do is "$left" "$(gpus_of_part "$part" "$change" "${job[@]}")"; done
    cluster plugins on
    for part in +0 ''; do is gpu:2 "$(gpus_of_part "$part" "$change" "${job[@]}" -JMaxMemPerGpu=500)"; done
}

@test "after an update of its CPUs for each task, a job gets as many as a new one would" {
    local job=(--gres=gpu:2 -N1-2 -n2) stock=3
    if slurm_is_before 23.02; then stock=2; fi
    start_site 'node a[1-2] gpus=2,2'
    cluster plugins off
    is $stock "$(shown_after NumCPUs CPUsPerTask=3 "${job[@]}" -c1)"
    cluster plugins on
    is 6 "$(shown_after NumCPUs CPUsPerTask=3 "${job[@]}" -c1 -JMaxCpusPerGpu=4)"
    is 2 "$(shown_after NumCPUs CPUsPerTask=1 "${job[@]}" -c3 -JMaxCpusPerGpu=4)"
}

@test "no update of its type leaves a job the GPUs of a type whose cap it passes" {
    local change='Gres=gpu:big:1 CPUsPerTask=20' job=(--gres=gpu:small:2)
    local site=('node a cores=16 gpus=small:2,2 gpus=big:1,1')
    start_cluster "${site[@]}" 'plugins off'
    if slurm_is 22.05; then is gpu:small:2,gpu:big:1 "$(shown_after JOB_GRES "$change" "${job[@]}")"; fi
    cluster stop
    start_cluster "${site[@]}" 'rules GpuType=small MaxCpusPerGpu=2'
    is "$(slurm_is 22.05 && echo refused || echo gpu:big:1)" "$(shown_after JOB_GRES "$change" "${job[@]}")"
    is gpu:small:4 "$(shown_after JOB_GRES Gres=gpu:small:4 "${job[@]}")"
}

@test "no update passes a cap with CPUs for each GPU of a type that the job does not have" {
    slurm_is 24.11 26.05 || skip 'this Slurm is not known to give them'
    local change=CpusPerTres=gres/gpu:small:12 job=(--gpus=big:1 -c2)
    local site=('node a cores=16 gpus=big:1,1 gpus=small:2,2' DefCpuPerGPU=4)
    start_cluster "${site[@]}" 'plugins off'
    is 24 "$(shown_after NumCPUs $change "${job[@]}")"
    cluster stop
    start_cluster "${site[@]}" 'rules MaxCpusPerGpu=12'
    is refused "$(shown_after NumCPUs $change "${job[@]}")"
    is 12 "$(shown_after NumCPUs "${change/small/big} CPUsPerTask=12" "${job[@]}")"
}

@test "no update hides a job's shards from the caps" {
    local change='Gres=shard:0 CPUsPerTask=20' node='node a cores=16 gpus=2,2 gres=shard:16'
    start_cluster "$node" 'plugins off'
    if slurm_is 22.05 24.11; then is shard:2 "$(shown_after JOB_GRES "$change" --gres=shard:2)"; fi
    cluster stop
    start_cluster "$node" 'rules MaxCpusPerGpu=4'
    is refused "$(shown_after JOB_GRES "$change" --gres=shard:2)"
    is shard:4 "$(shown_after JOB_GRES Gres=shard:4 --gres=shard:2)"
}

@test "no update hides the CPUs for each GPU that Slurm keeps" {
    slurm_is 22.05 || skip 'this Slurm makes its lists anew'
    local job=(--gres=gpu:big:1 --cpus-per-gpu=16) node='node a cores=16 gpus=big:2,2' change
    start_cluster "$node" 'plugins off'
    for change in 2 big:0; do is 16 "$(shown_after NumCPUs "CpusPerTres=gres:gpu:$change" "${job[@]}")"; done
    cluster stop
    start_cluster "$node" 'rules MaxCpusPerGpu=16'
    for change in 2 big:0; do is refused "$(shown_after NumCPUs "CpusPerTres=gres:gpu:$change" "${job[@]}")"; done
    is 2 "$(shown_after NumCPUs CpusPerTres=gres:gpu:big:2 "${job[@]}")"
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Cases from real clusters. The first part of each shows what Slurm does when we are not asked.

load ../harness/cluster.bash
load jobs.bash

setup_file() {
    start_cluster 'node small gpus=2,2' 'node large cores=16 gpus=8,8' 'node eight gpus=4,4' \
        'node pair[1-2] gpus=1,1' 'node four[1-4] sockets=1 cores=4' \
        'node mixed cores=10 memory=40000 gpus=2,2' 'node plain' \
        'PartitionName=small Nodes=small Default=YES' 'PartitionName=large Nodes=large' \
        'PartitionName=eight Nodes=eight' 'PartitionName=pairs Nodes=pair[1-2]' \
        'PartitionName=single Nodes=pair[1-2]' 'PartitionName=even Nodes=small,mixed' \
        'PartitionName=spread Nodes=small,mixed' 'PartitionName=four Nodes=four[1-4]' \
        'PartitionName=pack Nodes=four[1-4]' 'PartitionName=mixed Nodes=mixed,plain' \
        'PartitionName=shared Nodes=mixed,plain' \
        'PartitionName=default1 Nodes=pair[1-2] DefCpuPerGPU=1' \
        'DefMemPerCPU=100' \
        'rules PartitionName=single SingleNode=yes' \
        'rules PartitionName=even TasksPerNode=auto' \
        'rules PartitionName=pack TasksPerNode=pack' \
        'rules PartitionName=shared CpusPerGpu=5 MemPerGpu=auto' \
        'rules PartitionName=default1 SingleNode=yes CpusPerGpu=auto'
}
teardown_file() { cluster stop; }
teardown() { cancel_jobs; }

@test "a job waits for a pair of GPUs, takes only its own CPUs, and keeps its place" {
    local first split job later
    # Without time limits, backfill may give the later job the two GPUs that are free.
    local -x SALLOC_TIMELIMIT=10 SBATCH_TIMELIMIT=60
    first=$(hold --gres=gpu:1)
    hold --gres=gpu:1
    hold --gres=gpu:1
    end_job "$first"

    split=$(hold --gres=gpu:2 --gpu-locality=none)
    is 0,3 "$(gpus_of "$split")"
    end_job "$split"

    job=$(queue --gres=gpu:2 -c2 --gpu-locality=socket)
    waits "$job"
    later=$(queue --gres=gpu:2)
    scancel --state=RUNNING --name=no-shell
    wait_for_job "$job" RUNNING
    [[ $(gpus_of "$job") =~ ^(0-1|2-3)$ ]]
    is '1 1 2' "$(size_of "$job")"
    wait_for_job "$later" RUNNING
    [[ ! $(job_field "$job" StartTime) > $(job_field "$later" StartTime) ]]
}

@test "with 2 GPUs free on each socket, a job of 4 waits for one socket" {
    local six=(-p large -n1 --gpus-per-node=6 --gpus-per-socket=6 --sockets-per-node=1) first split job
    first=$(hold "${six[@]}" --gres-flags=enforce-binding)
    hold "${six[@]}" --gres-flags=enforce-binding

    split=$(hold -p large --gpus=4 -c4)
    is 6-7,14-15 "$(gpus_of "$split")"
    end_job "$split"

    job=$(queue -p large --gpus=4 -c4 --gpu-locality=socket)
    waits "$job"
    end_job "$first"
    wait_for_job "$job" RUNNING
    is '0-3 0-3' "$(gpus_of "$job") $(job_field "$job" CPU_IDs)"
}

@test "four jobs of 2 GPUs fill a node of 8, and none is split" {
    local placed=() job
    for _ in 1 2 3 4; do
        job=$(hold -p eight --gpus=2 -c4 --gpu-locality=socket)
        placed+=("$(gpus_of "$job"):$(job_field "$job" CPU_IDs)")
    done
    is '0-1:0-3 2-3:4-7 4-5:8-11 6-7:12-15' "$(printf '%s\n' "${placed[@]}" | sort | xargs)"
}

@test "with one GPU free on each node, a job stays one task on one node" {
    local first split job asked
    hold -p pairs -w pair2 --gpus=1
    for asked in '-p single' '-p pairs --gpu-locality=node'; do
        first=$(hold -p pairs -w pair1 --gpus=1)
        split=$(hold -p pairs --gpus=2 -c8)
        is '2 2 16' "$(size_of "$split")"
        end_job "$split"

        # shellcheck disable=SC2086
        job=$(queue $asked --gpus=2 -c8)
        waits "$job"
        end_job "$first"
        wait_for_job "$job" RUNNING
        is '1 1 8' "$(size_of "$job")"
        end_job "$job"
    done
}

@test "tasks that need a node each get one, packed or not" {
    local partition job
    for partition in four pack; do
        job=$(hold -p "$partition" -n4 -c3)
        is '4 4 12' "$(size_of "$job")"
        end_job "$job"
    done
}

@test "TasksPerNode=pack waits for the fewest nodes" {
    local node scattered job
    for node in four{1..4}; do hold -p four -w "$node" -c2; done
    scattered=$(hold -p four -n8)
    is '4 8 8' "$(size_of "$scattered")"
    end_job "$scattered"

    job=$(queue -p pack -n8)
    waits "$job"
    scancel --name=no-shell
    wait_for_job "$job" RUNNING
    is '2 8 8' "$(size_of "$job")"
}

@test "TasksPerNode=auto puts as many tasks on each node" {
    local count=(-N2 -n8 --gpus-per-node=4 printenv SLURMD_NODENAME)
    [[ $(srun -p spread "${count[@]}" | sort | uniq -c | xargs) != '4 mixed 4 small' ]]
    is '4 mixed 4 small' "$(srun -p even "${count[@]}" | sort | uniq -c | xargs)"
}

@test "among CPU nodes, each GPU gets its share of CPUs and memory, and none is stranded" {
    local job
    job=$(hold -p mixed --gpus=1)
    is '1 100' "$(job_field "$job" NumCPUs) $(job_field "$job" Mem)"
    end_job "$job"
    for _ in 1 2 3 4; do
        job=$(hold -p shared --gpus=1)
        is '5 9500' "$(job_field "$job" NumCPUs) $(job_field "$job" Mem)"
    done
}

@test "each part of a heterogeneous job is judged alone" {
    local job
    job=$(sbatch --parsable -p shared -w plain -n3 : -p shared --gpus=2 : \
        -p eight --gpus=2 -c2 --gpu-locality=socket --wrap='sleep 600')
    wait_for_job "$job+2" RUNNING
    is '3 10 2' "$(job_field "$job" NumCPUs | xargs)"
    is '' "$(job_field "$job+0" AdminComment)$(job_field "$job+1" TresPerSocket)"
    [[ $(job_field "$job+2" TresPerSocket) == *gpu:2 ]]
}

@test "the rules and DefCpuPerGPU do not fight" {
    local first second
    first=$(hold -p default1 -c2 --gpus=1)
    second=$(hold -p default1 -c2 --gpus=1)
    is "$(job_field "$first" Nodes) 2" "$(job_field "$second" Nodes) $(job_field "$second" NumCPUs)"
    is 8 "$(job_field "$(hold -p default1 --gpus=1)" NumCPUs)"
}

@test "the user reads what was changed, and typing that changes nothing more" {
    local said typed
    said=$(sbatch --hold -p shared --gpus=2 --gpu-locality=socket --wrap=true 2>&1 >/dev/null)
    [[ $said == 'sbatch: gpu-locality: set -N1 -c10 '* && $said != *$'\n'* ]]
    read -ra typed <<<"${said#*set }"
    is '' "$(sbatch --hold -p shared --gpus=2 --gpu-locality=socket "${typed[@]}" --wrap=true \
        2>&1 >/dev/null)"
}

@test "a job without GPUs, or for which nothing is configured or asked, is left as it came" {
    stored() {
        local options job
        for options in '-p shared -n3' '-p single -c2 --gpu-locality=socket' '-p eight --gpus=2'; do
            [[ $1 == on ]] || options=${options% --gpu-locality=*}
            # shellcheck disable=SC2086
            job=$(queue --hold $options)
            scontrol -d show job "$job" | grep -Ev 'Time=|JobId=|Std(Out|Err)=|Eval=|SubmitLine=|SLUID'
        done
    }
    stored on >"$BATS_TEST_TMPDIR/on"
    cluster plugins off
    stored off | diff - "$BATS_TEST_TMPDIR/on"
}

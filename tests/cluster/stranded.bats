#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What we added is taken back when it, and nothing else, keeps a job from ever running.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load rules.bash
load tags.bash

HOLD='--gpus-per-node=2 --gpus-per-socket=2 --sockets-per-node=1 --ntasks-per-node=1'

setup_file() {
    needs_root
    start_cluster 'node big[1-2] gpus=2,2' 'node split[1-2] gpus=1,1' 'node single[1-4] gpus=1,0' \
        'node small[1-4] cores=2 memory=8000 gpus=2,2' 'node cpu' \
        'PartitionName=big Nodes=big[1-2] Default=YES' 'PartitionName=split Nodes=split[1-2]' \
        'PartitionName=single Nodes=single[1-4]' 'PartitionName=small Nodes=small[1-4]' \
        'PartitionName=cpu Nodes=cpu' 'PartitionName=shrinking Nodes=big1,split1 State=DOWN' \
        'PartitionName=limited Nodes=big1 MaxCPUsPerNode=2' 'PartitionName=few Nodes=split[1-2],single[1-4]' \
        'rules QOS=later SingleNode=yes CpusPerGpu=auto MemPerGpu=auto Locality=socket@30' \
        'rules QOS=capped MaxCpusPerGpu=2 MaxMemPerGpu=1000' \
        'with slurmdbd' 'AccountingStorageEnforce=associations,limits,qos' \
        'sacctmgr add qos later,capped' \
        'sacctmgr add qos each MaxTRESPerUser=cpu=8' \
        'sacctmgr modify account root set qos=normal,later,each,capped defaultqos=normal' \
        'sacctmgr add account lab' 'sacctmgr add user daemon account=lab'
}
teardown_file() { cluster stop; }
teardown() { cancel_jobs; }

# moved CHANGE KEYS ADDED OPTION...: such a job, after a change that job_modify could not mend.
moved() {
    local job
    job=$(queue_added "$3" "${@:4}") && cluster user scontrol update "JobId=$job" "$1" &&
        tag_and_release "$job" "$2" "$3"
}

# runs_with ID "NODES TASKS CPUS" TAG
runs_with() {
    wait_for_job "$1" RUNNING
    is "$2" "$(size_of "$1")"
    wait_until 10 comment_has "$1" "$3" || ! comment_of "$1" >&2
}

@test "moved to smaller sockets, a job loses its constraint and keeps its size, unless it is strict" {
    local job strict busy
    # With room there, the job would first be offered those nodes.
    busy=$(start_job -p split -N2 --exclusive)
    strict=$(moved Partition=split 'level=socket,strict;socket=held' "-N1 -c4 $HOLD" --gpus=2)
    job=$(moved Partition=split 'level=socket;socket=held' "-N1 -c4 $HOLD" --gpus=2)
    wait_until 70 comment_has "$job" why=stranded
    end_job "$busy"
    runs_with "$job" '1 1 4' 'socket=relaxed;why=stranded'
    logged "JobId=$job could never have run" 'the socket constraint'
    job_is "$strict" PENDING
    comment_has "$strict" socket=held
}

@test "moved to smaller nodes, a job loses only the size that is too large" {
    local cpus per_gpu memory memory_per_gpu
    cpus=$(moved Partition=small 'level=socket;socket=held' \
        "-N1 -c8 --mem=2000M $HOLD --cores-per-socket=8" --gpus=2)
    per_gpu=$(moved Partition=small 'level=socket;socket=held' \
        "-N1 --cpus-per-gpu=4 ${HOLD%1}2 --cores-per-socket=8" -n2 --gpus=2)
    memory=$(moved Partition=small level=node '-N1 -c2 --mem=30000M' --gpus=2)
    memory_per_gpu=$(moved Partition=small level=node '-N1 -c2 --mem-per-gpu=15000M' --gpus=2)
    runs_with "$cpus" '1 1 1' 'socket=held;back=cpus;'
    is 2000 "$(job_field "$cpus" Mem)"
    runs_with "$per_gpu" '1 2 2' 'socket=held;back=cpus;'
    runs_with "$memory" '1 1 2' 'back=memory;'
    runs_with "$memory_per_gpu" '1 1 2' 'back=memory;'
    is '200 200' "$(job_field "$memory" Mem) $(job_field "$memory_per_gpu" Mem)"
}

@test "moved to nodes with fewer GPUs, a job is spread over them as Slurm would spread it" {
    local bare tasks
    bare=$(moved Partition=single 'level=socket;socket=held;tasks=nodes' "-N1 -c8 $HOLD" \
        --gpus=2)
    tasks=$(moved Partition=single 'level=socket;socket=held' "-N1 ${HOLD%1}2" \
        -n2 --gpus-per-task=1 -c2)
    runs_with "$bare" '2 2 2' 'back=cpus,nodes;'
    runs_with "$tasks" '2 2 4' 'socket=relaxed;back=nodes;'
}

@test "under a cap, our count of tasks on a node does not keep a job on too few nodes" {
    local job
    job=$(moved Partition=single 'level=socket;socket=held' "-N1 ${HOLD%1}2" \
        --qos=capped -n2 --gpus-per-task=1 -c2)
    runs_with "$job" '2 2 4' 'back=nodes;'
}

@test "where a cap allows a job no open count of nodes, it gets the fewest that it now needs" {
    local job
    run ! hold -p few -N1 --gpus=4 -n4 --mem=2000 --gpu-locality=none
    job=$(moved Partition=few 'level=node' '-N1 --gpus-per-node=4' --gpus=4 -n4 --mem=2000 --qos=capped)
    runs_with "$job" '2 4 4' 'back=nodes;why=stranded'
}

@test "our CPUs do not fail a move to a list of partitions, one of which the job cannot use" {
    local job
    job=$(queue_tagged level=node -c8 --begin=now+1day -N2 --gres=gpu:1)
    cluster user scontrol update "JobId=$job" Partition=big,limited
    cluster user scontrol update "JobId=$job" StartTime=now
    runs_with "$job" '2 2 2' back=cpus
}

@test "a take-back that Slurm refuses is not tried again at once" {
    cat >"$BATS_TEST_TMPDIR/job_submit.lua" <<'END'
function slurm_job_submit() return slurm.SUCCESS end
function slurm_job_modify(update)
    return update.cpus_per_task == slurm.NO_VAL16 and slurm.SUCCESS or slurm.ERROR
end
END
    # shellcheck disable=SC2016
    run -0 cluster run 'node g1 gpus=2,2' 'node small cores=2 gpus=2,2' 'rules CpusPerGpu=8' \
        'PartitionName=gpu Nodes=g1,small Default=YES' 'JobSubmitPlugins=gpu_locality,lua' \
        "copy $BATS_TEST_TMPDIR/job_submit.lua" -- sh -c '
            scontrol update PartitionName=gpu Nodes=g1 State=DOWN && sleep 3
            sbatch --output=/dev/null -N1 --gpus=1 --wrap=true
            scontrol update PartitionName=gpu Nodes=small State=UP
            tries() { grep -c "but cannot take back" "$GL_CLUSTER/log/slurmctld.log"; }
            for _ in $(seq 60); do tries >/dev/null && break; sleep 1; done
            sleep 5 && echo "tries: $(tries)"'
    is 'tries: 1' "${lines[-1]}"
}

@test "a job that could not run without us either is left alone, as is a size of the user's own" {
    local no_gpus typed changed other job
    no_gpus=$(moved Partition=cpu 'level=socket;socket=held' "-N1 -c4 $HOLD" --gpus=2)
    typed=$(moved Partition=small 'level=socket;socket=held' "-N1 $HOLD" --gpus=2 -c8)
    changed=$(queue_tagged level=node '-N1 -c8' --begin=now+1day --gpus=2)
    cluster user scontrol update "JobId=$changed" CPUsPerTask=6 Partition=small StartTime=now
    other=$(moved Partition=small level=node '-N1 -c8' --gpus=2)
    wait_for_job "$other" RUNNING
    for job in "$no_gpus" "$typed"; do comment_has "$job" 'socket=held;set='; done
    is '8 6' "$(job_field "$typed" CPUs/Task) $(job_field "$changed" CPUs/Task)"
}

@test "our CPUs give way to a QOS limit, and the job stays under the limits" {
    local job waiting
    job=$(moved QOS=each level=node '-N1 -c16' -n1 --gpus=2)
    runs_with "$job" '1 1 1' 'back=cpus;why=stranded'
    # Eight CPUs could run alone, so they wait their turn.
    waiting=$(queue_tagged level=node '-N1 -c8' --qos=each --gpus=1)
    job=$(queue_tagged level=node '-N1 -c2' --qos=each -n8 --gpus=1)
    wait_until 60 comment_has "$job" back=cpus
    wait_until 60 has_reason "$job" QOSMaxCpuPerUserLimit
    has_reason "$waiting" QOSMaxCpuPerUserLimit
    is 8 "$(job_field "$waiting" CPUs/Task)"
}

@test "a limit or a partition that shrinks later frees the job within a minute" {
    local limited dropped busy
    busy=$(start_job -p split -w split1 --exclusive) # or the job could be offered that node
    scontrol update PartitionName=big State=DOWN
    limited=$(cluster user sbatch --parsable --chdir=/ --output=/dev/null --qos=later --gpus=2 \
        --wrap='srun true')
    dropped=$(queue_tagged 'level=socket;socket=held' "-N1 -c4 $HOLD" -p shrinking --gpus=2)
    sleep 8 # past the looks that follow an update
    is 8 "$(job_field "$limited" CPUs/Task)"
    sacctmgr --immediate --quiet modify qos later set MaxTRESPerJob=cpu=4,mem=4G
    scontrol update PartitionName=shrinking Nodes=split1 State=UP
    wait_until 60 comment_has "$limited" back=cpus
    scontrol update PartitionName=big State=UP
    wait_for_job "$limited" COMPLETED
    # 23.02 gives the job a CPU for each GPU, now that it has a count of tasks.
    is "$(slurm_is 23.02 && echo 2 || echo 1)" "$(job_field "$limited" NumCPUs)"
    wait_until 60 comment_has "$dropped" why=stranded
    end_job "$busy"
    runs_with "$dropped" '1 1 4' socket=relaxed
}

@test "our CPUs give way to a reservation of cores" {
    local job
    scontrol create reservation ReservationName=cores Nodes=big2 CoreCnt=4 Accounts=lab \
        StartTime=now Duration=1-0
    job=$(moved ReservationName=cores level=node '-N1 -c8' --gpus=1)
    runs_with "$job" '1 1 1' back=cpus
}

@test "what goes in the owner's update is noted in the tag, also if the job starts at once" {
    local job range
    range=$(queue_tagged level=node '-N1-2 --use-min-nodes -c8' --begin=now+1day -n2)
    job=$(queue_tagged level=node '-N1 -c8' --begin=now+1day --gpus=2)
    cluster user scontrol update "JobId=$job" Partition=small StartTime=now
    runs_with "$job" '1 1 1' 'back=cpus;why=updated'
    comment_has "$range" 'level=node;set='
}

@test "a job that loses our CPUs does not get the nodes that Slurm had guessed for them" {
    slurm_is 24.11 || skip 'only this Slurm was seen to leave such a job pending'
    local job
    job=$(queue_tagged level=none -c6 --gres=gpu:2 --ntasks-per-node=2)
    waits "$job"
    is 2 "$(job_field "$job" NumNodes)"
    wait_until 70 comment_has "$job" why=stranded
    runs_with "$job" '1 2 2' back=cpus
}

@test "a hold that fits by our count, but that Slurm's scheduler never starts, goes within a minute" {
    # Slurm tries only the first socket that has the GPUs, and there most cores are reserved.
    local job two=--gpus=2
    if slurm_is 23.02; then two=--gres=gpu:2; fi # it cannot hold that total
    # The job comes first: one that is planned with the reservation in view may get two sockets.
    scontrol update PartitionName=big State=DOWN
    job=$(queue -w big1 "$two" -n1 -c7 --gpu-locality=socket@30)
    scontrol create reservation ReservationName=corner Users=root StartTime=now Duration=1-0 \
        Nodes=big1 CoreCnt=6 >&2
    scontrol update PartitionName=big State=UP
    # Later releases reserve cores on both sockets, and then our own count shows it at once.
    if slurm_is_before 23.02; then waits "$job"; fi
    wait_until 70 comment_has "$job" why=stranded
    wait_for_job "$job" RUNNING
    is '1 1 7' "$(size_of "$job")"
    scontrol delete reservation corner
}

@test "our count of sockets gives way to reserved cores on one, also in a list of partitions" {
    local job added='-N1 --sockets-per-node=2 --ntasks-per-node=1'
    scontrol create reservation ReservationName=one Nodes=big1 CoreCnt=1 Accounts=lab \
        StartTime=now Duration=1-0
    has_learned 'ReservationName=one .*Cores='
    job=$(moved ReservationName=one 'level=socket;socket=held' "$added" --gres=gpu:3 -p big,limited)
    runs_with "$job" '1 1 1' socket=relaxed
}

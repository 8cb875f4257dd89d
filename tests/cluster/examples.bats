# SPDX-License-Identifier: GPL-2.0-or-later
# The policies in rules/examples, each on a cluster of the kind that it describes.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

EXAMPLES=$BATS_TEST_DIRNAME/../../rules/examples

teardown() {
    if [[ ${GL_CLUSTER:-} ]]; then cluster stop; fi
}

# start_site EXAMPLE LINE...: check must find nothing to warn of.
start_site() {
    start_cluster "copy $EXAMPLES/$1.conf gpu_locality.conf" "${@:2}"
    gpu-locality check --json | tee /dev/stderr | jq -e '.warnings == [] and .not_compared == null'
}

@test "small lab: a job gets its GPUs' share of a node, on one socket" {
    start_site small-lab 'node g[1-2] gpus=2,2' DefMemPerCPU=
    one=$(start_job --gpus=1 -w g1)
    [ "$(allocation "$one")" = '4 15200' ]
    two=$(start_job --gpus=2 -w g1)
    [ "$(allocation "$two")" = '8 30400' ]
    [[ $(job_field "$two" CPU_IDs) =~ ^(0-7|8-15)$ ]]
    start_job --gpus=1 -w g1
    gets 16 --gpus=1 -c16
}

# Slurm puts off a requeued job for minutes, and may do so only after its epilog. A node fails a
# job that comes back within a second of being killed, as its credential is still revoked.
starts_now() {
    sleep 3
    job_is "$1" RUNNING || { scontrol update job "$1" StartTime=now && false; }
}

@test "university: caps by model and count hold after the site's own plugin picks the partition" {
    needs_lua
    cat >"$BATS_TEST_TMPDIR/job_submit.lua" <<'END'
function slurm_job_submit(job)
  if not job.partition and job.tres_per_node then job.partition = "gpu" end
  return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
END
    start_site university "copy $EXAMPLES/university.lua" "copy $BATS_TEST_TMPDIR/job_submit.lua" \
        JobSubmitPlugins=lua,gpu_locality PreemptType=preempt/partition_prio PreemptMode=REQUEUE \
        'node c1' 'node v1 cores=24 memory=360000 gpus=v100:2,2 Features=v100' \
        'node t1 cores=16 memory=180000 gpus=t4:2,2 Features=t4' \
        'node a1 cores=32 memory=900000 gpus=a100:2,2 Features=a100,bigmem' \
        'PartitionName=cpu Nodes=c1 Default=YES' 'PartitionName=gpu Nodes=v1,t1,a1 PriorityTier=2' \
        'PartitionName=scavenge Nodes=v1,t1,a1 PriorityTier=1'
    gpus=0
    for most in 20 24 44 48; do
        gets "$most" --gres=gpu:v100:$((++gpus)) -c "$most"
        refused '' --gres=gpu:v100:$gpus -c $((most + 1))
    done
    refused '' --gres=gpu:2 -C v100 -N1 -n25
    refused '' --gres=gpu:3 -C v100 -N1 -n45
    refused '' -p gpu -n1
    refused '' --gres=gpu:a100:1 --mem=200G
    gets 16 --gres=gpu:1 -C bigmem --mem=200G
    gets 30 --gres=gpu:v100:1 -c30 -A genomics

    # The model is chosen with --constraint.
    gets 4 --gres=gpu:1 -C t4
    gets 12 --gres=gpu:1 -C v100

    # A preempted job is requeued, and starts again at the same size.
    filler=$(start_job -p scavenge --gres=gpu:4 -C t4 --requeue)
    [ "$(allocation "$filler")" = '16 171000' ]
    gets 4 --gres=gpu:1 -C t4
    wait_for_job "$filler" PENDING
    wait_until 60 starts_now "$filler"
    [ "$(job_field "$filler" Restarts) $(allocation "$filler")" = '1 16 171000' ]
}

@test "large-node centre: 7 CPUs a GPU on shared nodes, and whole nodes without asking for GPUs" {
    start_site large-node-centre \
        'node n[1-2] sockets=1 cores=64 memory=512000 gpus=mi250:8 CoreSpecCount=8' \
        'PartitionName=small Nodes=n1 Default=YES' \
        'PartitionName=standard Nodes=n2 OverSubscribe=EXCLUSIVE'
    gets 7 --gpus=1
    gets 56 --gpus=8
    refused '' --gpus=1 -c8
    refused '' --gpus=1 --mem=0
    refused '' -n1
    whole=$(start_job -p standard -N1 -n8 -c7)
    [[ $(job_field "$whole" GRES) == gpu:mi250:8* ]]
    [ "$(job_field "$whole" NumTasks)" = 8 ]
}

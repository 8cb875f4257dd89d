# SPDX-License-Identifier: GPL-2.0-or-later
# The node shapes that the plugin learns and saves. CpusPerGpu=auto shows in a job what it knows.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

setup_file() {
    start_cluster 'node g1 cores=12 gpus=2,2' 'rules CpusPerGpu=auto MaxCpusPerGpu=10'
}

teardown_file() {
    cluster stop
}

teardown() {
    cancel_jobs
}

# Held, so that it needs no node. The client tries until the controller listens.
submit_once_it_listens() {
    wait_until 60 queue --hold --gres=gpu:1 >"$BATS_TEST_TMPDIR/job" 2>/dev/null
}

@test "the first job after a crash is sized, though the plugin cannot ask the controller yet" {
    cluster kill
    submit_once_it_listens 3>&- &
    cluster up
    wait $!
    job=$(<"$BATS_TEST_TMPDIR/job")
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    [ "$(job_field "$job" NumCPUs)" = 6 ]
}

@test "a snapshot that is cut short is logged and replaced" {
    cluster down
    truncate --size=-12 "$GL_CLUSTER/state/gpu_locality.shapes"
    cluster up
    logged gpu_locality.shapes
    gets 6 --gpus=1
}

@test "a snapshot of other hardware gives way to what the controller says" {
    cluster down
    sed -i 's/CoresPerSocket=12/CoresPerSocket=4/; s/Cpus=24/Cpus=8/' "$GL_CLUSTER/state/gpu_locality.shapes"
    grep -q Cpus=8 "$GL_CLUSTER/state/gpu_locality.shapes"
    cluster up
    wait_until 20 gets 6 --gpus=1
}

@test "a partition that scontrol creates is learned" {
    scontrol create PartitionName=late Nodes=g1
    refused '' -p late --gpus=1 -c11
    wait_until 20 gets 6 -p late --gpus=1
}

node_questions() {
    sdiag | awk '$1 == "REQUEST_NODE_INFO" { print $(NF - 2) }' | grep count:
}

# The plugin looks every two seconds.
asks_nothing_for_a_while() {
    local before
    before=$(node_questions) && sleep 4 && [ "$(node_questions)" = "$before" ]
}

@test "the controller is asked for its nodes only after a change" {
    wait_until 60 asks_nothing_for_a_while
    scontrol create PartitionName=after_rest Nodes=g1
    wait_until 20 gets 6 -p after_rest --gpus=1
}

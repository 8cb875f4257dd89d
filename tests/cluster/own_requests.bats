# SPDX-License-Identifier: GPL-2.0-or-later
# The hooks leave the plugin's own probes and updates alone. A user's that look the same are judged.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load tags.bash

setup_file() {
    start_cluster 'node g1 gpus=2,2' 'rules MaxCpusPerGpu=4'
}

teardown_file() { cluster stop; }
setup() { needs_root; }

@test "a job with the name of a probe keeps to the caps" {
    queue_added '' --job-name=gpu-locality-probe --gres=gpu:1 -c4
    run ! queue_added '' --job-name=gpu-locality-probe --gres=gpu:1 -c5
}

@test "an update with the plugin's mark keeps to the caps" {
    local update=$GL_CLUSTER/bin/update job
    ${CC:-cc} -D_GNU_SOURCE -I"$BATS_TEST_DIRNAME/../.." -o "$update" \
        "$BATS_TEST_DIRNAME/own_requests/update.c" -lslurm
    job=$(queue_added '' --gres=gpu:1 -c2)
    cluster user "$update" "$job" 4
    run ! cluster user "$update" "$job" 5
    [ "$(job_field "$job" CPUs/Task)" = 4 ]
}

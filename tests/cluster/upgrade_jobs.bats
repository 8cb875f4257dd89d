#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs that an earlier release queued keep their wait limits after an upgrade in place.

load ../harness/cluster.bash
load jobs.bash
load tags.bash

teardown() { cluster stop; }

# queue_as_stored TYPED COMMENT: the job as that release left it. The plugins must be off.
queue_as_stored() {
    local added=${2#*set=} job
    # Its job had one task, as sbatch's own has only with -n.
    [[ $1 == *-n[0-9]* ]] || set -- "$1 -n1" "$2"
    # shellcheck disable=SC2086
    job=$(queue --begin=now+1day $1 ${added%)}) &&
        scontrol update "JobId=$job" "AdminComment=$2" StartTime=now && echo "$job"
}

@test "jobs of release 0.1.0 run at their limit, also if the list of followed jobs is damaged" {
    local jobs=() typed comment job
    start_cluster 'node g[1-4] gpus=a100:2,2' 'plugins off'
    split_gpus g{1..4}
    while IFS='|' read -r typed comment; do
        # From 25.11, that release held no job by its tasks.
        if [[ $comment == *ntasks-per-socket* ]] && ! slurm_is_before 25.11; then continue; fi
        # On 23.02, its enforce-binding gave one task its CPUs once for each GPU of a total.
        if [[ $typed == --gpus=2 ]] && slurm_is 23.02; then continue; fi
        jobs+=("$(queue_as_stored "$typed" "$comment")")
    done < <(grep -v '^#' "$BATS_TEST_DIRNAME/upgrade_jobs.txt")
    waits "${jobs[0]}"

    cluster set 'plugins on'
    cluster restart
    wait_until 20 grep -qs next "$GL_CLUSTER/state/gpu_locality.jobs"
    cluster down
    truncate --size=24 "$GL_CLUSTER/state/gpu_locality.jobs"
    cluster up
    for job in "${jobs[@]}"; do
        ran_split "$job" 4
        comment_has "$job" 'socket=relaxed;why=limit'
    done
    ((${#jobs[@]} < 4)) || comment_of "${jobs[3]}" | jq -e '.a == 1'
}

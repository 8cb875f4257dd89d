# SPDX-License-Identifier: GPL-2.0-or-later
# Taking both plugins out of a busy cluster, as docs/admins.md describes it.

load ../harness/cluster.bash

teardown() {
    cluster stop
}

# submit OPTION...: a job that starts a step before and after the file "go" appears.
submit() {
    local srun
    srun=$(srun_in_job)
    sbatch --parsable --chdir="$GL_CLUSTER" "$@" --wrap \
        "$srun /bin/echo before && until [ -e go ]; do sleep 0.1; done && $srun /bin/echo after"
}

turn_off_under_load() {
    start_cluster 'node g1 gpus=2,2' 'rules CpusPerGpu=auto Locality=socket@60' \
        'plugstack default=socket'
    running=("$(submit --gpus=2 --gpu-locality=socket,verbose)" "$(submit --gpus=2)")
    for job in "${running[@]}"; do
        wait_until 60 grep -qsx before "$GL_CLUSTER/log/job-$job.out"
    done
    pending=("$(submit --gpus=2 --gpu-locality=socket,strict)" "$(submit --gpus=1)"
        "$(submit --gpus=2 --gpu-locality=numa@60 --export=NONE)")
    for job in "${pending[@]}"; do
        job_is "$job" PENDING
        [ "$(job_field "$job" TresPerSocket)" ]
    done

    cluster set 'plugins off'
    "$@"
    rm "$GL_CLUSTER"/lib/*.so
    [[ $(sbatch --help) != *gpu-locality* ]]
    [ "$(job_field "$(sbatch --parsable --hold --gpus=2 --wrap true)" TresPerSocket)" = '' ]

    touch "$GL_CLUSTER/go"
    for job in "${running[@]}" "${pending[@]}"; do
        [ "$(job_output "$job" | grep -x 'before\|after' | xargs)" = 'before after' ]
    done
    [[ $(sinfo --noheader --format=%T) != drain* ]]
}

restart_daemons() {
    cluster restart g1
    cluster restart slurmctld
}

@test "turned off by a reconfigure, running and pending jobs all complete, with their steps" {
    turn_off_under_load cluster reconfigure
}

@test "turned off by a restart, running and pending jobs all complete, with their steps" {
    turn_off_under_load restart_daemons
}

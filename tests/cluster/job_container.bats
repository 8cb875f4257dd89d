#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Steps with a /tmp and a /dev/shm of their own. Under contain_spank, Slurm also runs user_init in
# there, in a process that shares only its memory with slurmstepd.
# shellcheck disable=SC2016,SC2154

load launch/steps.bash

JOB=(-N1 -n2 --gpus=2)

setup_file() {
    local lines=(PrologFlags=Contain JobContainerType=job_container/tmpfs)
    slurm_is_before 25.11 || lines[1]=NamespaceType=namespace/tmpfs
    slurm_is_before 24.05 || lines+=('SlurmdParameters=config_overrides,contain_spank')
    # The cluster's own files must not be in the /tmp that jobs lose.
    export TMPDIR=/var/tmp
    BASE=$(mktemp -d) && export BASE
    printf 'NodeName=%s AutoBasePath=true BasePath=%s\n' g1 "$BASE/g1" g2 "$BASE/g2" >"$BATS_FILE_TMPDIR/job_container.conf"
    start_with_hardware "${lines[@]}" "copy $BATS_FILE_TMPDIR/job_container.conf"
    if [[ ${WHERE:-} ]]; then install "$BATS_TEST_DIRNAME"/../workers/{launcher,worker} "$GL_CLUSTER/lib"; fi
    unset TMPDIR
}

teardown_file() {
    if [[ ${GL_CLUSTER:-} ]]; then cluster stop; fi
    rm -rf "$BASE"
}

@test "tasks in a job container are bound, and are not without a level" {
    launch srun --gpu-locality=socket "${JOB[@]}" sh -c 'findmnt --noheadings /tmp && exec "$0"' "$WHERE"
    [[ $output == *"$BASE"* ]]
    bound
    launch srun "${JOB[@]}" "$WHERE"
    unbound
}

@test "the steps of a batch job in a container are bound, on each of its nodes" {
    script --gpu-locality=socket -N2 -n4 --gpus-per-node=2 "srun $WHERE"
    [[ $(field cpus) == "$FIRST $SECOND $FIRST $SECOND" ]]
    no_node_is_drained
}

@test "workers in a container are bound" {
    local said=$GL_CLUSTER/log/said
    launch srun -N1 -n1 -c2 --gpus=2 --gpu-locality=socket,verbose \
        --error="$said" launcher 2 worker "$said"
    bound
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Real mpirun on two nodes, where it starts its own daemons with srun.
# shellcheck disable=SC2016,SC2154

load launch/steps.bash

setup_file() {
    start_with_hardware 'plugins spank'
    export PATH=$BATS_TEST_DIRNAME/../workers:$PATH
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    # Open MPI's daemons do not use a loopback. Both ends of this link are in the cluster's namespace.
    [[ -z ${WHERE:-} ]] || "$GL_CLUSTER/run/enter" sh -ec '
        ip link add mpi0 type veth peer name mpi1; ip address add 192.0.2.1/24 dev mpi0
        ip link set mpi0 up; ip link set mpi1 up'
}

# ranks LEVEL MPIRUN...: the GPUs are in reverse, so that mpirun's own order is the wrong one.
ranks() {
    script --gpu-locality="$1" -N2 --ntasks-per-node=2 --gpus-per-node=2 \
        "${*:2} env CUDA_VISIBLE_DEVICES=1,0 sh -c 'sleep 2; exec worker'"
}

all_local() {
    [[ $(field cpus) == "$SECOND $SECOND $FIRST $FIRST" ]]
}

@test "a bare mpirun of Open MPI has all ranks on both nodes local, and not without a level" {
    ranks socket mpirun.openmpi
    all_local
    ranks none mpirun.openmpi
    [[ $(field cpus | wc -w) == 4 ]]
    run ! all_local
}

@test "ranks that all take one GPU do not end up pinned to one CPU" {
    script --gpu-locality=socket -N1 -n2 --gpus=2 \
        "mpirun.openmpi env CUDA_VISIBLE_DEVICES=1 PAIR=$BATS_TEST_TMPDIR/pair sh -c 'sleep 2; exec worker'"
    [[ $(field cpus) == "$SECOND $BOTH" || $(field cpus) == "$BOTH $SECOND" ]]
}

@test "what the user told Open MPI stays on every node" {
    ranks socket mpirun.openmpi --bind-to none
    [[ $(field cpus) == "$BOTH $BOTH $BOTH $BOTH" ]]
}

@test "a bare mpirun of MPICH has all ranks on both nodes local, and not without a level" {
    ranks socket mpirun.mpich
    all_local
    ranks none mpirun.mpich
    [[ $(field cpus) == "$BOTH $BOTH $BOTH $BOTH" ]]
}

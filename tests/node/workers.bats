#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Workers on two sockets, under real Open MPI and MPICH. `make test-workers` has real PyTorch,
# and tests/cluster/launch_mpirun.bats has several nodes.
# shellcheck disable=SC2016,SC2154

load ../workers/node.bash

setup_file() {
    local mpi
    boot_for_workers 'plugins spank'
    for mpi in openmpi mpich; do
        mpicc.$mpi -D_GNU_SOURCE -o "$GL_NODE/share/bin/where.$mpi" "$BATS_TEST_DIRNAME/mpi_where.c"
    done
}

teardown_file() { node stop; }

OPEN_MPI='OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 mpirun.openmpi'

@test "a bare mpirun of Open MPI has 4 of 4 ranks local after MPI_Init, and fewer without" {
    job socket -n4 -c2 "$OPEN_MPI where.openmpi"
    all_local 4 2
    is told '/// /// /// ///'
    job none -n4 -c2 "$OPEN_MPI where"
    some_not_local
}

@test "Open MPI's default for a given count of ranks is no choice of the user's either" {
    job socket -n4 -c2 "$OPEN_MPI -n 4 where"
    all_local 4 2
}

@test "what the user told Open MPI stays, even where it is the default" {
    job socket -n4 -c2 "$OPEN_MPI --bind-to core where"
    is cpus '0 1 2 3'
    told 4 'worker .*: kept'
}

@test "a bare mpirun of MPICH has 4 of 4 ranks local after MPI_Init, and fewer without" {
    job socket -n4 'mpirun.mpich where.mpich'
    all_local 4 1
    job none -n4 'mpirun.mpich where'
    some_not_local
}

@test "what the user told MPICH stays" {
    job socket -n8 'mpirun.mpich -n 4 -bind-to core where'
    is cpus '0 1 2 3'
    told 4 'worker .*: kept'
}

# Neighbours share a GPU. `where block` counts the workers as tasks.
IN_BLOCKS='env SLURM_NTASKS=8 launcher 8 where block'

@test "more workers than GPUs follow map=, and without it a user's level guesses and says so" {
    job socket,map=block -c8 "$IN_BLOCKS"
    all_local 8 1
    told 0 map=block
    job socket -n8 "$OPEN_MPI where"
    all_local 8 1
    told 1 'workers .*map=block'
}

@test "a site's level moves them only if a wrapper gives each one GPU" {
    node plugstack default=socket
    job '' -c8 "$IN_BLOCKS"
    is cpus '0-7 0-7 0-7 0-7 0-7 0-7 0-7 0-7'
    job '' -c8 "AWAIT=moved launcher 8 sh -c 'ROCR_VISIBLE_DEVICES=\$((3 - LOCAL_RANK / 2)) exec where'"
    node plugstack
    all_local 8 1
}

@test "fewer workers than GPUs keep their CPUs, since each may use several" {
    job socket -c8 'launcher 2 where'
    is cpus '0-7 0-7'
}

@test "exec gives tasks that share a mask even shares, and follows --map" {
    launch salloc --exclusive --gpus=4 srun -n4 gpu-locality exec -- where
    all_local 4 2
    job none -c8 'SLURM_NTASKS=8 launcher 8 gpu-locality exec --map=block -- where block'
    all_local 8 1
}

@test "the follower runs as the user, who cannot look into it, and leaves with its step" {
    job socket -c8 'pid=$(pgrep --pgroup 0 --exact gpu-locality)
        ps -o user=,args= "$pid"; cat /proc/$pid/environ; ls /proc/$pid/fd'
    [[ $output =~ user\ +gpu-locality$'\n' && $(grep -c 'Permission denied' <<<"$output") == 2 ]]
    run -1 node exec pgrep --exact --runstates=R,S,D,T gpu-locality
    node_is_not_drained
}

@test "a step that waits for all its processes does not wait for the follower" {
    [[ $(node exec srun --help) == *wait-for-children* ]] || skip 'this Slurm has no --wait-for-children'
    launch timeout 60 srun --wait-for-children -c8 --gpus=4 --gpu-locality=socket \
        /share/workers/follower
    [[ $output =~ ^[0-9]+$ ]]
}

@test "without a cgroup, ranks get only the job's own CPUs" {
    node slurm 'plugins spank' 'cgroup none'
    launch salloc --no-shell -n2 --distribution=block:cyclic
    job socket -n4 "$OPEN_MPI where"
    all_local 4 1
    [[ $(field cpus) != *[04]* ]]
}

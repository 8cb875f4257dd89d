#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Each launcher's request and its way of starting copies, without the plugins and with them.

load ../harness/cluster.bash
load jobs.bash

MPIRUN=$BATS_TEST_DIRNAME/launchers/mpirun
# name | sbatch's options | what the script starts the program with | GPUs that each copy sees
LAUNCHERS=(
    "torchrun|--gpus=2|srun|2"
    "torchrun-on-two-nodes|-N2 --gpus-per-node=2|srun|2 2"
    "deepspeed|-N2 --ntasks-per-node=1 --gres=gpu:4|srun|4 4"
    "lightning|--ntasks-per-node=2 --gres=gpu:2|srun|2 2"
    "jax|-N2 -n4 --gpus-per-node=2 --ntasks-per-node=2|srun|2 2 2 2"
    "mpi|-n4 --gpus-per-task=1|srun|1 1 1 1"
    "mpirun|--gpus=2|$MPIRUN|2"
    "mpirun-with-tasks|-n3 --gpus=2|$MPIRUN|2 2 2"
    "mpirun-with-no-level|--gpus=2 LEVEL=none|$MPIRUN|2"
    "ondemand|-N1 --ntasks-per-node=6 --gres=gpu:1|env|1"
    "dask|-n1 -c4 --gpus=1|env|1"
    "snakemake|--gpus=2 --ntasks-per-gpu=1|srun -n1|1*"
    "nextflow|--gres=gpu:1|env|1"
    "submitit|--ntasks-per-node=1 --gpus-per-node=2|srun|2"
    "nested|--gpus=2|$BATS_TEST_DIRNAME/launchers/nested|1"
)

run_launchers() {
    local launcher name options starter
    for launcher in "${LAUNCHERS[@]}"; do
        IFS='|' read -r name options starter _ <<<"$launcher"
        if [[ $1 == on ]]; then options=${options/LEVEL=/--gpu-locality=}; fi
        # shellcheck disable=SC2086
        sbatch --quiet ${options% LEVEL=*} "$BATS_TEST_DIRNAME/launchers/job" \
            "$BATS_FILE_TMPDIR/$name.$1" $starter
    done
    wait_until 120 all_have_ended
}

all_have_ended() {
    [[ -z $(squeue --noheader) ]]
}

setup_file() {
    start_cluster 'node g[1-4] gpus=2,2' 'plugins off' 'plugstack default=socket' \
        'rules SingleNode=yes CpusPerGpu=auto MemPerGpu=auto TasksPerNode=auto'
    run_launchers off
    cluster plugins on
    run_launchers on
}
teardown_file() { cluster stop; }
teardown() { cancel_jobs; }

@test "each launcher runs as many copies, with as many GPUs, as without the plugins" {
    local launcher name wanted off on
    for launcher in "${LAUNCHERS[@]}"; do
        IFS='|' read -r name _ _ wanted <<<"$launcher"
        off=$(xargs <"$BATS_FILE_TMPDIR/$name.off")
        on=$(xargs <"$BATS_FILE_TMPDIR/$name.on")
        echo "$name: $off without, $on with"
        # shellcheck disable=SC2053
        [[ $off == $wanted && $on == "$off" ]]
    done
}

@test "a job on several nodes with no task count keeps one rank a node" {
    local job
    job=$(sbatch --parsable --error=/dev/null --gpus=6 --wrap='printenv SLURM_TASKS_PER_NODE; srun echo task')
    is '1(x2) task task' "$(job_output "$job" | xargs)"
}

@test "steps have the CPUs that a rule gave" {
    local count=(printenv SLURM_CPUS_ON_NODE) job
    is 8 "$(srun --quiet --gpus=2 "${count[@]}")"
    is 8 "$(salloc --quiet -n1 --gpus=2 srun "${count[@]}")"
    job=$(sbatch --parsable --error=/dev/null --gpus=2 --wrap="${count[*]}; srun ${count[*]}")
    is '8 8' "$(job_output "$job" | xargs)"
}

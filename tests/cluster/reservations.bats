# SPDX-License-Identifier: GPL-2.0-or-later
# A job is judged where it will run: in its reservation, or in the alternate of its partition.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

setup_file() {
    start_cluster 'node big1 cores=16 gpus=a100:2,2 Features=a100' 'node small[1-2] cores=4 gpus=t4:1,1 Features=t4' \
        'PartitionName=open Nodes=ALL Default=YES' 'PartitionName=capped Nodes=ALL' \
        'PartitionName=old Nodes=ALL State=INACTIVE Alternate=capped' \
        'PartitionName=closing Nodes=ALL Alternate=open' \
        'rules CpusPerGpu=auto SingleNode=yes' 'rules PartitionName=capped,closing MaxCpusPerGpu=2'
}

teardown_file() {
    cluster stop
}

teardown() {
    cancel_jobs
    scontrol delete ReservationName=r 2>/dev/null || true
    wait_until 20 snapshot_lacks ReservationName=
}

snapshot_lacks() {
    ! grep -q "$1" "$GL_CLUSTER/state/gpu_locality.shapes"
}

create() {
    scontrol create reservation ReservationName=r Users="$(id -un)" StartTime=now Duration=60 "$@"
}

reserve() {
    create "$@" && has_learned ReservationName=r
}

@test "a job that names only a reservation has the rules of the reservation's partition" {
    create PartitionName=capped Nodes=big1
    refused '' --reservation=r --gpus=1 -c3
    wait_until 20 gets 2 --reservation=r --gpus=1
    refused 'capped' --reservation=r --gpus=1 -c3
    [ "$(srun --reservation=r --gpus=1 printenv SLURM_JOB_PARTITION)" = capped ]
}

@test "auto is the share on the reservation's nodes, unless it is FLEX" {
    reserve Nodes=big1
    gets 8 --reservation=r --gpus=1
    scontrol update ReservationName=r Flags=FLEX
    wait_until 20 gets 4 --reservation=r --gpus=1
}

@test "in a reservation of cores, a job is given no more than those" {
    reserve Nodes=big1 CoreCnt=4
    run ! srun --immediate=1 --reservation=r --gpus=1 -c8 true
    [[ $(cpus_for --reservation=r --gpus=1) == [1-4] ]]
    has_learned ' Cores='
    gets 2 --reservation=r --gpus=2
}

# nodes_for OPTION...: of a job that starts at once.
nodes_for() {
    srun --quiet --immediate=1 "$@" printenv SLURM_JOB_NUM_NODES | head -n1
}

@test "a job is not kept to one node when a reservation has just taken the only one that fits" {
    [ "$(nodes_for --gpus=3)" = 1 ]
    create Nodes=big1
    has_learned Active=1
    run ! srun --immediate=1 -N1 --gpus=3 true
    [ "$(nodes_for --gpus=3)" = 2 ]
}

@test "a closed partition's job has the rules of the alternate" {
    refused 'capped' -p old --gpus=1 -c3
    [ "$(srun -p old --gpus=1 printenv SLURM_JOB_PARTITION SLURM_CPUS_ON_NODE | xargs)" = 'capped 2' ]
}

@test "a queued job keeps the caps of its partition when that closes" {
    job=$(queue --hold -p closing --gpus=1 -c2)
    scontrol update PartitionName=closing State=DRAIN
    wait_until 20 gets 3 -p closing --gpus=1 -c3
    run ! scontrol update JobId="$job" CPUsPerTask=3 MinCPUsNode=3
    [ "$(job_field "$job" CPUs/Task)" = 2 ]
}

@test "a job that prefers nodes too small for one node's worth still runs" {
    run ! srun --immediate=1 -N1 --gpus=3 --prefer=t4 true
    [[ $(cpus_for --gpus=2 --prefer=t4) ]]
}

@test "a job that can use the unreserved cores only in unequal parts is not spread evenly" {
    local job=(-N2 -n6 -c2 --gres=gpu:t4:1 --mem=100)
    reserve Nodes=small2 CoreCnt=4
    has_learned 'ReservationName=r .*Cores='
    run ! srun --immediate=2 "${job[@]}" --ntasks-per-node=3 true
    srun --immediate=20 "${job[@]}" --gpu-locality=socket true
}

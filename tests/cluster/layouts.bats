# SPDX-License-Identifier: GPL-2.0-or-later
# How many GPUs each socket has, with no GpusPerSocket line. strict shows what the plugin knows:
# it takes a job for one socket only if one has that many GPUs, and Slurm then shows which it gave.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash
load jobs.bash

teardown() {
    cluster stop
}

# on_one_socket NODE COUNT GPUS
on_one_socket() {
    local job
    job=$(hold -w "$1" --gres="gpu:$2" --gpu-locality=socket,strict) || return
    is "$3" "$(gpus_of "$job")" && end_job "$job"
}

layout_of() {
    grep -P "^NodeName=\Q$1\E " "$GL_CLUSTER/state/gpu_locality.shapes" | grep -oP 'Layout=\K\S+'
}

has_layout() {
    [[ $(layout_of "$1") == "$2" ]]
}

# The nodes go on reporting what they read at their start, as they would what they detected.
forget_cores() {
    sed -i 's/ Cores=.*//' "$GL_CLUSTER/etc/gres.conf"
    cluster down
    rm "$GL_CLUSTER/state/gpu_locality.shapes"
    cluster up
}

@test "the counts come from gres.conf, and without Cores= there from the scheduler" {
    start_cluster 'node a1 gpus=1,3' 'node b1 cores=6 gpus=2,2' 'node c1 gpus=4,2'
    [ "$(scontrol show node a1 | grep Gres=)" = "$(scontrol show node b1 | grep Gres=)" ]
    on_one_socket a1 3 1-3
    on_one_socket c1 4 0-3
    has_layout a1 'gpu:1(S:0),gpu:3(S:1)'

    forget_cores
    wait_until 30 has_layout a1 'gpu:1(S:0),gpu:3(S:1)'
    wait_until 30 has_layout b1 'gpu:2(S:0),gpu:2(S:1)'
    wait_until 30 has_layout c1 'gpu:2(S:0),gpu:4(S:1)'
    on_one_socket a1 3 1-3
    on_one_socket c1 4 0-3
    [ -z "$(squeue --noheader --states=all --name=gpu-locality-probe)" ]
}

# start_with_cores NODE SED LINE...: the node starts afresh with an edited gres.conf.
start_with_cores() {
    start_cluster "${@:3}"
    cluster down
    cluster down "$1"
    sed -i "$2" "$GL_CLUSTER/etc/gres.conf"
    rm "$GL_CLUSTER"/state/{gpu_locality.shapes,node_state*}
    cluster up
    cluster up "$1"
}

@test "a GPU beside several of Slurm's sockets, as with l3cache_as_socket, counts on the first" {
    slurm_is_before 25 || skip 'Slurm drains such a node'
    start_with_cores l1 's/Cores=0-1/Cores=0-7/; s/Cores=8-9/Cores=8-15/' \
        'node l1 sockets=8 cores=2 gpus=2,0,0,0,2,0,0,0'
    scontrol show node l1 | grep -F 'gpu:4(S:0-7)'
    has_layout l1 'gpu:2(S:0),gpu:2(S:4)'
    on_one_socket l1 2 0-1
    forget_cores
    wait_until 30 has_layout l1 'gpu:2(S:0),gpu:2(S:4)'
}

@test "a GPU beside all sockets has none, and sockets are counted over all boards" {
    start_with_cores v1 's/Cores=.*/Cores=0-15/' 'node v1 gpus=2,2' \
        'NodeName=b1 NodeAddr=127.0.0.1 Boards=2 SocketsPerBoard=2 CoresPerSocket=3 State=DOWN'
    sbatch --test-only --gres=gpu:4 --gpus-per-socket=4 --sockets-per-node=1 --wrap=true
    has_layout v1 gpu:4
    hold --gres=gpu:2 --gpu-locality=socket
    grep -q '^NodeName=b1 Sockets=4 CoresPerSocket=3 Cpus=12' "$GL_CLUSTER/state/gpu_locality.shapes"
    forget_cores
    wait_until 30 has_layout v1 gpu:4
}

@test "cloud nodes that are powered down are known" {
    start_cluster 'node c[1-2] cores=6 gpus=3,1 started=no State=CLOUD' 'rules CpusPerGpu=auto' \
        SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=3600
    wait_until 20 has_layout 'c[1-2]' 'gpu:3(S:0),gpu:1(S:1)'
    job=$(queue --gres=gpu:3 --gpu-locality=socket,strict)
    wait_for_job "$job" CONFIGURING
    is 0-2 "$(gpus_of "$job")"
    job=$(queue --gres=gpu:1)
    wait_for_job "$job" CONFIGURING
    is 3 "$(job_field "$job" NumCPUs)"
}

@test "cores that are restricted to other GPUs are not counted on" {
    if slurm_is_before 24; then skip 'RestrictedCoresPerGPU came with 24.05'; fi
    start_cluster 'node g1 gpus=2,2 RestrictedCoresPerGPU=3' 'rules CpusPerGpu=8 Locality=socket@30'
    run ! srun --immediate=1 --gres=gpu:1 -c8 --gpu-locality=none true
    [[ $(cpus_for --gres=gpu:1) == [1-7] ]]
    gets 5 --gres=gpu:1 -c5
    gets 6 --gres=gpu:1 -c6
    refused 'socket' --gres=gpu:1 -c6 --gpu-locality=socket,strict
}

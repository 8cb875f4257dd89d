#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The follower and `exec`, with a stand-in for torchrun. tests/node/workers.bats has real launchers.
# shellcheck disable=SC2016,SC2154

load launch/steps.bash

setup_file() {
    start_with_hardware 'plugins spank'
    export PATH=$BATS_TEST_DIRNAME/../workers:$PATH SAID=$BATS_FILE_TMPDIR/said
}

# step [OPTION...] COMMAND...: one task with both GPUs. The lines of verbose go to $SAID.
step() {
    : >"$SAID"
    launch srun -N1 -n1 -c2 --gpus=2 --gpu-locality=socket,verbose --error="$SAID" "$@"
    cat "$SAID"
}

# said COUNT PATTERN
said() {
    [[ $(grep -c "^gpu-locality: g.: worker [0-9]*: .*$2" "$SAID") == "$1" ]]
}

# The cluster has process ids of its own, so only a step can look.
has_ended() {
    [[ $1 =~ ^[0-9]+$ ]] &&
        srun --quiet -N1 -n1 sh -c '! grep -qs "^State:.[^Z]" "/proc/$0/status"' "$1"
}

@test "workers under srun are bound, and are not without a level" {
    step launcher 2 worker "$SAID"
    bound
    said 2 ': moved$'
    grep -q 'workers=2 job=[0-9]* step=0 uid=[0-9]* level=socket local=0 moved=2 kept=0 ' \
        "$GL_CLUSTER"/log/g?.log
    step --gpu-locality=none launcher 2 worker
    unbound
}

@test "workers straight from a batch script are bound at the site's level, unless it only audits" {
    plugstack default=socket
    script -N1 -c2 --gpus=2 'launcher 2 sh -c "sleep 1; exec worker"'
    bound
    [[ $output != *gpu-locality* ]]
    plugstack default=socket action=audit
    script -N1 -c2 --gpus=2 'launcher 2 worker'
    unbound
}

@test "DeepSpeed's variables count too, and workers go by their own order of GPUs" {
    step env COUNT_VARIABLE=LOCAL_SIZE CUDA_VISIBLE_DEVICES=1,0 launcher 2 worker "$SAID"
    [[ $(field cpus) == "$SECOND $FIRST" ]]
}

@test "a worker follows a slow wrapper that gives it another GPU" {
    step launcher 2 bash -c 'worker "$SAID" >/dev/null
        CUDA_VISIBLE_DEVICES=$((1 - LOCAL_RANK)) AWAIT="GPU $((1 - LOCAL_RANK)) " exec worker "$SAID"'
    [[ $(field cpus) == "$SECOND $FIRST" ]]
}

@test "but two that it gives the same GPU do not end up on one share" {
    step launcher 2 bash -c 'worker "$SAID" >/dev/null
        while ((LOCAL_RANK == 1)) && ! grep -q "worker 0: .*GPU 1 " "$SAID"; do sleep 0.2; done
        CUDA_VISIBLE_DEVICES=1 PAIR=$0 exec sh -c "sleep 2; exec worker"' "$BATS_TEST_TMPDIR/pair"
    [[ $(field cpus) == "$SECOND $BOTH" ]]
}

@test "workers are bound again after a restart, and after their launcher has left its parent" {
    step bash -c 'launcher 2 worker "$SAID" >/dev/null
        (setsid launcher 2 sh -c "sleep 1; exec worker" &) | cat'
    bound
    said 4 ': moved$'
}

@test "threads and children go with their worker, but not those that the program has bound" {
    step bash -c 'pid=$(follower) && kill -STOP "$pid"
        launcher 2 python3 "$0" "$SECOND" "$1" &
        until [[ -e ${1}0 && -e ${1}1 ]]; do sleep 0.1; done
        kill -CONT "$pid" && wait' "$BATS_TEST_DIRNAME/../workers/threads.py" "$BATS_TEST_TMPDIR/"
    bound
    [[ $(field pinned) == "$SECOND $SECOND" && $(field wide) == '2 2' ]]
    said 2 ''
}

@test "an affinity that the user gave a worker, its launcher or its step stays" {
    step launcher 2 taskset --cpu-list "$SECOND" sh -c 'sleep 1; exec worker'
    [[ $(field cpus) == "$SECOND $SECOND" ]]
    step taskset --cpu-list "$SECOND" launcher 2 worker "$SAID"
    [[ $(field cpus) == "$SECOND $SECOND" ]]
    said 2 ': kept, as you'
    step --cpu-bind=none launcher 2 worker
    unbound
}

@test "the --cpu-bind=none of Open MPI's own srun is the user's only if mpirun was told to bind" {
    local srun='srun --ntasks-per-node=1 --mpi=none --cpu-bind=none --ntasks=1'
    slurm_is_before 23.11 || srun+=' --external-launcher'
    local mpirun="exec -a prterun bash -c '$srun launcher 2 sh -c \"sleep 1; exec worker\"; true'"
    launch salloc -N1 -n2 --gpus=2 --gpu-locality=socket bash -c "$mpirun"
    bound
    launch salloc -N1 -n2 --gpus=2 --gpu-locality=socket bash -c "$mpirun --bind-to core"
    unbound
}

@test "a worker that takes all its CPUs back keeps them" {
    step launcher 2 bash -c 'worker "$SAID" >/dev/null; exec taskset --cpu-list "$BOTH" worker'
    unbound
}

@test "a slow wrapper's numactl still finds the CPUs that it names" {
    printf '%s\n' '#!/bin/bash' 'sleep 1' 'exec numactl --physcpubind="$SECOND" worker' |
        install /dev/stdin "$BATS_TEST_TMPDIR/wrapper"
    step launcher 2 "$BATS_TEST_TMPDIR/wrapper"
    [[ $(field cpus) == "$SECOND $SECOND" ]]
}

@test "what only looks like one worker for each GPU keeps its CPUs" {
    step env CUDA_VISIBLE_DEVICES=0 PAIR="$BATS_TEST_TMPDIR/pair" launcher 2 worker "$SAID"
    [[ $(field cpus) == "$FIRST $BOTH" || $(field cpus) == "$BOTH $FIRST" ]]
    grep 'not one for each GPU' "$SAID"
    step env LOCAL_WORLD_SIZE=2000000000 bash -c 'LOCAL_RANK=1 worker; true'
    [[ $(field cpus) == "$BOTH" ]]
    step env LOCAL_WORLD_SIZE=2 bash -c 'LOCAL_RANK=0 worker; true'
    [[ $(field cpus) == "$BOTH" ]]
    LOCAL_RANK=1 LOCAL_WORLD_SIZE=2 step bash -c 'worker; true'
    [[ $(field cpus) == "$BOTH" ]]
    step bash -c 'for LOCAL_RANK in -1 2 1x "" 99999999999999999999; do
        LOCAL_WORLD_SIZE=2 LOCAL_RANK=$LOCAL_RANK worker & done; wait'
    [[ $(field cpus | tr ' ' '\n' | sort -u) == "$BOTH" ]]
}

@test "more workers than CPUs go on sharing them" {
    step launcher 3 worker "$SAID"
    [[ $(field cpus) == "$BOTH $BOTH $BOTH" ]]
}

@test "workers of another job are left alone" {
    srun -N1 -n1 -c2 --gpus=2 --gpu-locality=socket sleep 30 3>&- &
    wait_until 30 grep -q "gpu-locality: job=$(wait_until 30 running_job) " "$GL_CLUSTER"/log/g?.log
    step --gpu-locality=none launcher 2 worker
    unbound
}

running_job() {
    squeue --noheader --states=running --format=%i | grep .
}

@test "show lists workers where the kernel has them, in a step and in a batch script" {
    local workers='launcher 2 sh -c "worker $SAID; touch $SAID.\$LOCAL_RANK; sleep 60" >/dev/null &
        until [ -e $SAID.0 -a -e $SAID.1 ]; do sleep 0.1; done; rm $SAID.?'
    step bash -c "$workers; gpu-locality show --json"
    [[ $(jq -c '[.workers[] | [.worker, .gpus[], .cpus, .local]]' <<<"$output") == \
        "[[0,0,\"$FIRST\",true],[1,1,\"$SECOND\",true]]" ]]
    script -N1 -c2 --gpus=2 "taskset --cpu-list $FIRST $workers; gpu-locality show"
    grep -E "^ +0 +[0-9]+  0 +local +$FIRST$" <<<"$output"
    grep -E "^! +1 +[0-9]+  1 +far +$FIRST$" <<<"$output"
}

@test "a launcher is not told that it is local" {
    step launcher 2 worker "$SAID"
    [[ $(grep -c 'told=$' <<<"$output") == 2 ]]
}

@test "the follower is no child of the program, holds nothing of Slurm's, and ends with the task" {
    step bash -c 'pid=$(follower); echo "$pid $(cut -d" " -f4 /proc/$pid/stat) $$"
        readlink /proc/$pid/fd/*'
    read -r pid parent task <<<"$output"
    ((parent != task))
    [[ $output != *socket:* && $(grep -c pipe: <<<"$output") == 1 ]]
    wait_until 10 has_ended "$pid"
    run ! has_ended "$parent"
    step python3 -c 'import os
try: os.wait()
except ChildProcessError: print("no child")'
    [[ $output == 'no child' ]]
}

@test "signals to the job do not end the follower, and its death harms nothing" {
    step bash -c 'for signal in HUP INT TERM USR1; do kill -$signal "$(follower)"; done
        launcher 2 worker "$SAID"'
    bound
    step bash -c 'kill -KILL "$(follower)"; launcher 2 worker'
    unbound
    no_node_is_drained
}

@test "a stopped follower does not keep its step alive" {
    step bash -c 'pid=$(follower); kill -STOP "$pid"; echo "$pid"'
    wait_until 10 has_ended "$output"
}

@test "a step with a terminal has its workers bound, and ends" {
    launch python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' srun --pty -N1 -n1 -c2 --gpus=2 \
        --gpu-locality=socket launcher 2 sh -c 'sleep 1; exec worker' </dev/null
    output=$(grep -ao 'rank=[0-9]* cpus=[-,0-9]*' <<<"$output")
    bound
}

@test "exec binds a launcher's workers without the plugins, and its follower ends with the command" {
    : >"$GL_CLUSTER/etc/plugstack.conf"
    launch srun -N1 -n1 -c2 --gpus=2 bash -c \
        'gpu-locality exec -v -- launcher 2 worker "$SAID" 2> >(cat >"$SAID"); wait $!'
    bound
}

@test "exec binds one command: by --gpu, by its rank, by its task or by its only GPU" {
    local none=(srun -N1 --gpus=2 --gpu-locality=none)
    launch "${none[@]}" -n1 -c2 gpu-locality exec --gpu 1 -- "$WHERE"
    [[ $output == "rank=0 cpus=$SECOND gpus=0,1" ]]
    launch "${none[@]}" -n1 -c2 launcher 2 gpu-locality exec -- worker
    bound
    [[ $(field told) == 'yes yes' ]]
    launch "${none[@]}" -n2 gpu-locality exec -- "$WHERE"
    bound
    launch "${none[@]}" -n1 -c2 env CUDA_VISIBLE_DEVICES=1 gpu-locality exec -- "$WHERE"
    [[ $(field cpus) == "$SECOND" ]]
}

@test "the follower leaves to exec what exec has bound" {
    step launcher 2 bash -c 'exec gpu-locality exec --gpu=$((1 - LOCAL_RANK)) -- worker'
    [[ $(field cpus) == "$SECOND $FIRST" ]]
}

@test "exec says why it cannot bind, and refuses a GPU that is not there" {
    local one=(srun -N1 -n1 -c2 --gpus=2)
    launch "${one[@]}" taskset --cpu-list "$FIRST" gpu-locality exec --gpu=1 -- "$WHERE"
    [[ $(field cpus) == "$FIRST" && $stderr == *'not bound beside GPU 1: '* ]]
    launch_fails "${one[@]}" gpu-locality exec --gpu=2 -- "$WHERE"
    [[ $status == 2 && $stderr == *'no GPU 2; those visible here are 0 to 1'* ]]
}

@test "where Slurm tracks only the task's descendants, the follower ends by itself" {
    cluster set ProctrackType=proctrack/linuxproc
    for daemon in slurmctld g1 g2; do cluster restart "$daemon"; done
    step follower
    wait_until 10 has_ended "$output"
}

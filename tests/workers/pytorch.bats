#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Real launchers on the emulated node, where importing PyTorch takes a minute. Each worker is judged
# by the CPUs that it had when its import ended. Debian has neither accelerate nor Apptainer: they
# are taken from PATH, or from GL_ACCELERATE and GL_APPTAINER.
# shellcheck disable=SC2016,SC2154

load node.bash

setup_file() {
    export GL_NODE_LIMIT=900
    boot_for_workers 'plugins spank'
}

teardown_file() { node stop; }

TORCHRUN='/usr/bin/python3 -m torch.distributed.run --nproc_per_node=4 --monitor_interval=1'
# PyTorch 1.13 on Python 3.11 cannot read its own defaults for these two. There is no worker 9.
TORCHRUN+=' --redirects=9:1 --tee=9:1'
TRAIN='/share/workers/train.py /share/bin/where'

all_bound() {
    all_local 4 2
    [[ $output != *'stray thread'* && $output != *Traceback* ]]
}

# need VARIABLE PROGRAM: leaves its path in $program.
need() {
    program=${!1:-$(command -v "$2" || true)}
    [[ $program ]] || skip "$2 is not installed"
}

@test "without a level, torchrun has fewer than 4 of 4 workers local" {
    job none -c8 "srun -c8 $TORCHRUN $TRAIN"
    is on 'far far far far'
}

@test "torchrun under srun has 4 of 4 workers local" {
    job socket -c8 "srun -c8 $TORCHRUN $TRAIN"
    all_bound
}

@test "torchrun straight from a batch script has 4 of 4 local, after an elastic restart too" {
    job socket -c8 "$TORCHRUN --max_restarts=1 $TRAIN 1"
    all_bound
    told 8 'worker .*: moved'
}

@test "exec does the same without a level" {
    job none -c8 "/share/lib/gpu-locality exec -- $TORCHRUN $TRAIN"
    all_bound
}

@test "torchrun inside Apptainer, with its own ids and variables, has 4 of 4 local" {
    need GL_APPTAINER apptainer
    job socket -c8 "for name in usr etc/alternatives share dev proc sys tmp var/tmp; do mkdir -p image/\$name; done
        for name in bin lib lib64; do ln -s usr/\$name image; done; cp /etc/passwd /etc/group image/etc
        srun -c8 $program exec --containall --bind /usr,/etc/alternatives,/share,/dev/dri image \
            $TORCHRUN $TRAIN"
    all_bound
}

@test "accelerate has 4 of 4 workers local" {
    need GL_ACCELERATE accelerate
    job socket -c8 "$program launch --multi_gpu --num_processes=4 $TRAIN"
    all_bound
}

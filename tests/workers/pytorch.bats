#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Real torchrun with four workers on the emulated node, where each test takes two minutes.
# shellcheck disable=SC2016,SC2154

load node.bash
load pytorch.bash

setup_file() {
    export GL_NODE_LIMIT=900
    boot_for_workers 'plugins spank'
}

teardown_file() { node stop; }

TRAIN='/share/workers/train.py /share/bin/where'

all_bound() {
    all_local 4 2
    no_stray_thread
}

@test "without a level, torchrun has fewer than 4 of 4 workers local" {
    job none -c8 "srun -c8 $TORCHRUN --nproc_per_node=4 $TRAIN"
    is on 'far far far far'
}

@test "torchrun under srun has 4 of 4 workers local" {
    job socket -c8 "srun -c8 $TORCHRUN --nproc_per_node=4 $TRAIN"
    all_bound
}

@test "torchrun straight from a batch script has 4 of 4 local, after an elastic restart too" {
    job socket -c8 "$TORCHRUN --nproc_per_node=4 --max_restarts=1 $TRAIN 1"
    all_bound
    told 8 'worker .*: moved'
}

@test "torchrun inside Apptainer, with its own ids and variables, has 4 of 4 local" {
    need GL_APPTAINER apptainer
    job socket -c8 "for name in usr etc/alternatives share dev proc sys tmp var/tmp; do mkdir -p image/\$name; done
        for name in bin lib lib64; do ln -s usr/\$name image; done; cp /etc/passwd /etc/group image/etc
        srun -c8 $program exec --containall --bind /usr,/etc/alternatives,/share,/dev/dri image \
            $TORCHRUN --nproc_per_node=4 $TRAIN"
    all_bound
}

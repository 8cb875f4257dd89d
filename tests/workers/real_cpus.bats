#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Real launchers with two workers on real CPUs, where the follower has to keep up with `import torch`.
# shellcheck disable=SC2086,SC2154

load ../cluster/launch/steps.bash
load pytorch.bash

setup_file() {
    BATS_TEST_DIRNAME=$BATS_TEST_DIRNAME/../cluster start_with_hardware 'plugins spank'
}

# train LEVEL LAUNCHER...
train() {
    launch srun -N1 -n1 -c2 --gpus=2 --gpu-locality="$1" "${@:2}" "$BATS_TEST_DIRNAME/train.py" "$WHERE"
    no_stray_thread
}

@test "torchrun's workers are bound before their import of torch ends, and not without a level" {
    train socket $TORCHRUN --nproc_per_node=2
    bound
    train none $TORCHRUN --nproc_per_node=2
    unbound
}

@test "exec does the same without a level" {
    train none gpu-locality exec -- $TORCHRUN --nproc_per_node=2
    bound
}

@test "accelerate's workers are bound, and not without a level" {
    need GL_ACCELERATE accelerate
    train socket "$program" launch --multi_gpu --num_processes=2
    bound
    train none "$program" launch --multi_gpu --num_processes=2
    unbound
}

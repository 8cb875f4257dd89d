# SPDX-License-Identifier: GPL-2.0-or-later
# How `exec` runs a command. tests/cluster/workers.bats has what it binds.

bats_require_minimum_version 1.5.0

setup() {
    PATH=${GL_BUILD:-$PWD/build}:$PATH
    export CUDA_VISIBLE_DEVICES='' ROCR_VISIBLE_DEVICES='' ZE_AFFINITY_MASK=''
}

@test "without a GPU the command runs all the same, with its words, environment and status" {
    run -7 --separate-stderr gpu-locality exec -- sh -c 'echo "$@"; exit 7' sh --help -v
    [[ $output == '--help -v' && ${stderr?} == 'gpu-locality: not bound: '* ]]
    run -0 --separate-stderr env -i CUDA_VISIBLE_DEVICES= "$(command -v gpu-locality)" exec -- env
    [[ $output == CUDA_VISIBLE_DEVICES= ]]
}

@test "a command that is missing or cannot be run has the status that a shell gives" {
    run -127 gpu-locality exec -- ./no-such-command
    run -126 gpu-locality exec -- ./VERSION
}

@test "a wrong command line runs nothing" {
    local words
    for words in '' '--gpu=0' '--gpu=-1 -- echo ran' '--gpu=one -- echo ran' '--map=plane -- echo ran' \
        '--cpu -- echo ran'; do
        # shellcheck disable=SC2086
        run -2 --separate-stderr gpu-locality exec $words
        [[ -z $output && $stderr ]]
    done
}

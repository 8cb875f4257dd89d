# SPDX-License-Identifier: GPL-2.0-or-later
# What all of the command has in common: help, manual, exit status and completion.

bats_require_minimum_version 1.5.0

setup() {
    PATH=${GL_BUILD:-$PWD/build}:$PATH
    export SLURM_CONF=$BATS_TEST_TMPDIR/slurm.conf
    commands=(report explain check doctor plan show exec replay release)
    # shellcheck source=cli/gpu-locality.bash
    . cli/gpu-locality.bash
}

# offers WORD...: the completions of the last word, given the words as readline splits them.
offers() {
    local COMP_WORDS=(gpu-locality "$@") COMP_CWORD=$#
    _gpu_locality gpu-locality "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "each command has help on stdout, with examples and exit status, that fits 80 columns" {
    local command
    for command in '' "${commands[@]}"; do
        run -0 --separate-stderr gpu-locality ${command:+"$command"} --help
        [[ $output == Usage:*Examples:*'Exit status:'* && -z ${stderr?} ]]
        run -1 grep '.\{81\}' <<<"$output"
    done
}

@test "a wrong command line has status 2, and prints nothing on stdout" {
    local words
    for words in '' explian 'doctor --fix' 'doctor now' 'explain --rules' 'explain --job 1 -G1'; do
        # shellcheck disable=SC2086
        run -2 --separate-stderr gpu-locality $words
        [[ -z $output && $stderr ]]
    done
}

@test "a result that cannot be written has status 3" {
    run -3 sh -c 'gpu-locality --version >/dev/full'
}

@test "without a slurm.conf, what needs the controller says so in one line" {
    local words
    for words in doctor report 'explain -G1' 'explain --job 1'; do
        # shellcheck disable=SC2086
        run -3 gpu-locality $words
        [[ ${#lines[@]} == 1 && $output == "gpu-locality: $SLURM_CONF: "* ]]
    done
}

@test "the manual has every option of the help, and every finding of doctor" {
    local manual command word
    manual=$(sed 's/\\-/-/g' docs/man/gpu-locality.1)
    for command in "${commands[@]}"; do
        for word in $(gpu-locality "$command" --help | grep -oP '^ +(-., )?\K--[a-z-]+'); do
            grep -qE -- "^\.B.* $word( |$)" <<<"$manual"
        done
    done
    diff <(grep -ohP 'gl_doctor_find\([^,]+, "\K[a-z-]+' cli/doctor/*.c | sort -u) \
        <(grep -oP '^[a-z-]+(?=\t)' <<<"$manual" | sort)
}

@test "bash completes commands, options, levels, users and files" {
    [ "$(offers '')" = "--help --version ${commands[*]}" ]
    [ "$(offers doctor --)" = '--node --json --help' ]
    [ "$(offers plan --step)" = '--step-cpus --step-gpus' ]
    [ "$(offers explain --gpus-per-t)" = --gpus-per-task ]
    [ "$(offers explain --gpu-locality =)" = 'none node socket numa' ]
    [ "$(offers explain --gpu-locality = socket,v)" = socket,verbose ]
    [ "$(offers explain --user roo)" = root ]
    [ "$(offers check VERS)" = VERSION ]
}

# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Completion for gpu-locality. Commands and options come from its --help, so they cannot go stale.

_gpu_locality_options() {
    "$1" "$2" --help 2>/dev/null | sed -nE 's/^ +(-[a-z], )?(--[a-z-]+).*/\2/p'
    echo --help
    if [[ $2 == explain ]]; then
        echo --gpu-locality --gpus --gpus-per-{node,socket,task} --gres --nodes --ntasks \
            --ntasks-per-{gpu,node} --cpus-per-{gpu,task} --mem --mem-per-{cpu,gpu} --partition \
            --account --qos --constraint --nodelist --exclude --exclusive
    fi
}

_gpu_locality() {
    local word=$2 before=$3 command=${COMP_WORDS[1]} offer=(-f)

    # Readline splits --option=value into three words.
    if [[ $word == = ]]; then word=; fi
    if [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi

    if ((COMP_CWORD == 1)); then
        offer=(-W "--help --version $("$1" --help 2>/dev/null | sed -nE 's/^  ([a-z]+)  .*/\1/p')")
    elif [[ $before == --gpu-locality && $word == *,* ]]; then
        offer=(-P "${word%,*}," -W 'strict verbose narrow mem')
        word=${word##*,}
    elif [[ $before == --gpu-locality ]]; then
        offer=(-W 'none node socket numa')
    elif [[ $before == --user ]]; then
        offer=(-u)
    elif [[ $word == -* ]]; then
        offer=(-W "$(_gpu_locality_options "$1" "$command")")
    elif [[ $before == --job || $command =~ ^(doctor|show|release|report)$ ]]; then
        offer=(-W '')
    fi
    mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$word")
    if [[ ${offer[0]} == -f ]]; then compopt -o filenames 2>/dev/null || true; fi
}

complete -F _gpu_locality gpu-locality

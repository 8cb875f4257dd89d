# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Draws nodes of two sockets, with a one-character label on each CPU and GPU that is in use.

declare -A label # by "NODE cpu NUMBER" and "NODE gpu NUMBER"
bold='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then bold=$'\e[1;7m' plain=$'\e[0m'; fi

# numbers LIST: the members of a list such as 0-2,5.
numbers() {
    local range
    for range in ${1//,/ }; do seq "${range%-*}" "${range#*-}"; done
}

# mark NODE cpu|gpu LIST LABEL
mark() {
    local number
    for number in $(numbers "$3"); do label["$1 $2 $number"]=$4; done
}

# row NODE cpu|gpu EACH HIGHLIGHT: the CPUs or the GPUs of both sockets, EACH on a socket.
row() {
    local socket number text
    for socket in 0 1; do
        printf '  | %ss' "${2^^}"
        for ((number = socket * $3; number < (socket + 1) * $3; number++)); do
            text=${label["$1 $2 $number"]:-.}
            if [[ $4 == *"$text"* ]]; then text=$bold$text$plain; fi
            printf ' %s' "$text"
        done
        printf '%*s|' $((17 - 2 * $3)) ''
    done
    echo
}

# draw CORES GPUS HIGHLIGHT NODE...: the counts are for one socket. It then forgets the labels.
draw() {
    local node edge='  +----------------------+'
    for node in "${@:4}"; do
        printf '  +- %s, socket %d -------+' "$node" 0 "$node" 1
        echo
        row "$node" cpu "$1" "$3"
        row "$node" gpu "$2" "$3"
        echo "$edge$edge"
    done
    label=()
}

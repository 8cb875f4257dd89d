# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Jobs with workers on the emulated node.

load ../node/tasks.bash

boot_for_workers() {
    local tests=$BATS_TEST_DIRNAME/..
    start_node "$@"
    install "$tests/node/where" "$GL_NODE/share/bin"
    install -D -t "$GL_NODE/share/workers" "$tests"/workers/{follower,launcher,worker,where,*.py}
}

# job LEVEL OPTIONS... COMMANDS: a batch job with the whole node. Unless the level is none, `where`
# waits for the line about its worker. The node has no network for Open MPI but the loopback.
job() {
    local said=out
    [[ $1 != none ]] || said=''
    script --gpu-locality="${1:+$1,}verbose" --gpus=4 "${@:2:$#-2}" \
        "export PATH=/share/workers:\$PATH SAID=$said OMPI_MCA_oob_tcp_if_include=lo; ${!#}"
}

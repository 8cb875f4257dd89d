#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A seeded slice of the random requests. `make test-random` sends many more.

load ../harness/version.bash

setup() {
    export PYTHONPATH=$BATS_TEST_DIRNAME/../harness
    cd "$BATS_TEST_DIRNAME/random" || return
}

# holds CONDITION PROGRAM...: judges the counts that it prints.
holds() {
    local counts
    counts=$("${@:2}")
    echo "# $counts" >&3
    jq --exit-status "$1" <<<"$counts"
}

@test "on fragmented nodes, stock Slurm splits many jobs" {
    holds '.split > .ran / 5' ./socket_promise.py --stock --requests "${GL_REQUESTS:-60}"
}

@test "with socket, none is split or resized, and none waits while a socket has room" {
    holds '.ran > 60 and .faults == 0' ./socket_promise.py --several-sockets 0
}

@test "the same holds with SMT, four sockets, uneven GPUs and mixed shapes" {
    for shapes in smt four-sockets uneven sizes; do
        holds '.ran > 5 and .faults == .waited and .waited <= .ran / 20' \
            ./socket_promise.py --several-sockets 0 --patience 1 \
            --cluster "$shapes" --requests "${GL_REQUESTS:-40}"
    done
}

@test "beside nodes of one socket, none is split or resized, and few wait with room" {
    slurm_is_before 25.11 || skip 'this Slurm cannot hold a job so'
    holds '.ran > 5 and .split + .far_cpus + .resized == 0 and .waited <= .ran / 20' \
        ./socket_promise.py --cluster one-socket --several-sockets 0 --patience 1 \
        --requests "${GL_REQUESTS:-40}"
}

@test "what stock Slurm starts keeps the user's counts" {
    holds '.started > .sent / 2 and .left_as_typed < .with_level / 2
        and all(keys[]; startswith("resized") | not)' \
        ./differential.py --clusters "${GL_CLUSTERS:-2}" --requests "${GL_REQUESTS:-60}" --patience 1
}

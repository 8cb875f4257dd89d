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
    holds '.ran > 60 and .split + .far_cpus + .resized + .waited == 0' ./socket_promise.py
}

@test "the same holds with SMT, four sockets, uneven GPUs and mixed shapes" {
    for shapes in smt four-sockets uneven sizes; do
        holds '.ran > 5 and .split + .far_cpus + .resized + .waited == 0' \
            ./socket_promise.py --cluster "$shapes" --requests "${GL_REQUESTS:-40}"
    done
}

@test "beside nodes of one socket, none is split or resized, and few wait with room" {
    slurm_is_before 25.11 || skip 'this Slurm cannot hold a job so'
    holds '.ran > 5 and .split + .far_cpus + .resized == 0 and .waited <= .ran / 20' \
        ./socket_promise.py --cluster mixed --requests "${GL_REQUESTS:-40}"
}

@test "what stock Slurm starts still starts, with the user's counts and the asked locality" {
    holds '.started > .sent / 2 and .rewritten > .sent / 4 and .faults == 0
        and .wrong_guesses <= .sent / 100' \
        ./differential.py --clusters "${GL_CLUSTERS:-2}" --requests "${GL_REQUESTS:-60}"
}

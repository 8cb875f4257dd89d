#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A seeded slice of the random requests. `make test-random` sends many more.

setup() {
    export PYTHONPATH=$BATS_TEST_DIRNAME/../harness
    cd "$BATS_TEST_DIRNAME/random" || return
}

# holds CONDITION PROGRAM...: judges the counts that it prints.
holds() {
    local counts
    counts=$("${@:2}" --requests "${GL_REQUESTS:-40}")
    echo "# $counts" >&3
    jq --exit-status "$1" <<<"$counts"
}

needs_ordinary_user() {
    ((EUID == 0)) || skip 'it takes root to submit as an ordinary user'
}

@test "on fragmented nodes, stock Slurm splits many jobs" {
    holds '.split > .ran / 5' ./socket_promise.py --stock
}

@test "with socket, none is split, far or resized, and none waits beside room" {
    for shapes in plain smt four-sockets uneven sizes one-socket; do
        holds '.ran > 5 and .faults == 0' ./socket_promise.py --cluster "$shapes"
    done
}

@test "the same holds on the mixed site, with a wait limit or without, but for one leak" {
    needs_ordinary_user
    # The one known fault is the leak under "Sockets" in docs/submission.md.
    local wanted='.ran > 5 and .faults == .leaks and .leaks < .ran / 10'
    holds "$wanted" ./socket_promise.py --cluster mixed
    holds "$wanted" ./socket_promise.py --cluster mixed --level socket@30 --seed 2
}

@test "what stock Slurm starts still starts, with the user's counts and the asked locality" {
    needs_ordinary_user
    holds '.started > .sent / 2 and .left_as_typed < .with_level / 2 and .faults == 0' \
        ./differential.py --clusters "${GL_CLUSTERS:-3}"
}

@test "without the plugins, random options and updates pass the caps" {
    needs_ordinary_user
    holds '.past_a_cap > .started / 10' ./adversary.py --stock --clusters 1
}

@test "with them, none does" {
    needs_ordinary_user
    holds '.started > .sent / 5 and .updated > 0 and .past_a_cap == 0' \
        ./adversary.py --clusters "${GL_CLUSTERS:-3}"
}

@test "nor does a request pass a cap that is just below what Slurm gives it" {
    needs_ordinary_user
    holds '.capped > .sent / 4 and .past_a_cap == 0' ./margins.py --clusters "${GL_CLUSTERS:-3}"
}

@test "on busy nodes, a job that is not held for a socket does not wait beside room" {
    needs_ordinary_user
    holds '.changed > .sent / 4 and .waited > 0 and .beside_room == 0' \
        ./room.py --clusters "${GL_CLUSTERS:-3}"
}

@test "report agrees with scontrol on the mixed site, and its rules leave fewer jobs split or far" {
    needs_ordinary_user
    holds 'all(.[]; .faults == 0 and .unknown == 0) and .before.split > 0 and
        .after.split + .after.far < (.before.split + .before.far) / 2' ./report_agrees.py
}

@test "nor one that is crowded with rare options, or whose counts disagree" {
    needs_ordinary_user
    holds '.capped > .sent / 4 and .past_a_cap == 0' ./crowded.py --clusters "${GL_CLUSTERS:-3}"
}

@test "nor a plain one after updates of its counts" {
    needs_ordinary_user
    holds '.capped > .sent / 4 and .past_a_cap == 0' ./updates.py --clusters "${GL_CLUSTERS:-2}"
}

@test "nor one that Slurm tries under the defaults of several partitions" {
    needs_ordinary_user
    holds '.capped > .sent / 4 and .past_a_cap == 0' ./moves.py --clusters "${GL_CLUSTERS:-1}"
}

@test "nor one that builds on updates which failed halfway" {
    needs_ordinary_user
    holds '.capped > .sent / 4 and .past_a_cap == 0' ./halfway.py --clusters "${GL_CLUSTERS:-1}"
}

@test "nor one for some of a node's several types of GPU" {
    needs_ordinary_user
    holds '.started > .sent / 8 and .updated > 0 and .past_a_cap == 0' \
        ./gpu_types.py --clusters "${GL_CLUSTERS:-1}"
}

@test "nor one for shards" {
    needs_ordinary_user
    holds '.capped > .sent / 4 and .past_a_cap == 0' ./shards.py --clusters "${GL_CLUSTERS:-1}"
}

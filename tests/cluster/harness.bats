# SPDX-License-Identifier: GPL-2.0-or-later
# The private cluster keeps to itself, and leaves nothing behind.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash

processes_in() {
    find /proc/[0-9]*/ns/net -maxdepth 0 -printf '%l\n' 2>/dev/null | grep -cxF "$1"
}

@test "daemons, clients and jobs have a network with no way out" {
    start_cluster 'node g1 gpus=2,2' 'plugins off'
    network=$(readlink "/proc/$(cluster pid)/ns/net")
    [ "$network" != "$(readlink /proc/self/ns/net)" ]
    [ "$(srun readlink /proc/self/ns/net)" = "$network" ]
    [ "$(salloc --quiet readlink /proc/self/ns/net)" = "$network" ]
    [ "$(cluster exec ip -brief link show up | cut -d' ' -f1)" = lo ]
    cluster stop
}

@test "when its owner is killed, daemons, jobs and clients end and the directory goes" {
    sleep 600 3>&- &
    owner=$!
    eval "$(GL_CLUSTER_OWNER=$owner cluster start 'node g1 gpus=2,2' 'plugins off')"
    network=$(readlink "/proc/$(cluster pid)/ns/net")
    # Held open, the network keeps its number, which the next cluster to start would be given.
    exec {held}<"/proc/$(cluster pid)/ns/net"
    srun sleep 600 &>/dev/null 3>&- &
    wait_for_job 1 RUNNING
    (($(processes_in "$network") > 4))
    kill -KILL "$owner"
    wait "$owner" || true
    wait_until 30 test ! -e "$GL_CLUSTER"
    [ "$(processes_in "$network")" = 0 ]
    exec {held}<&-
}

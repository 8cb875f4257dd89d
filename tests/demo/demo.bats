# SPDX-License-Identifier: GPL-2.0-or-later

bats_require_minimum_version 1.5.0
load ../harness/wait.bash
load output.bash

setup() {
    scratch=$(mktemp -d)
    chmod 755 "$scratch"
}

teardown() {
    rm -rf "$scratch"
}

# Whatever the demo starts inherits its TMPDIR.
nothing_is_left() {
    [[ -z $(ls -A "$scratch") ]] && ! grep -qszx "TMPDIR=$scratch" /proc/[0-9]*/environ
}

exists() {
    compgen -G "$1" >/dev/null
}

# interrupt_at PATTERN: Ctrl-C, as a terminal sends it, once such a file is there.
interrupt_at() {
    local demo status=0
    TMPDIR=$scratch setsid env --default-signal=INT demo/run &>/dev/null 3>&- &
    demo=$!
    wait_until 300 exists "$scratch/$1"
    # Under load bash has been seen to miss one, so it is pressed again, as a user would.
    while kill -INT -- "-$demo" 2>/dev/null; do sleep 3; done
    wait "$demo" || status=$?
    ((status == 130))
    wait_until 10 nothing_is_left
}

pictures() {
    grep -oP '^  \| [CG]PUs.*\|'
}

@test "the demo shows each fault, then its cure, and leaves nothing" {
    TMPDIR=$scratch run -0 demo/run
    shows_faults_then_cures "$output"
    # The README's picture is the first and the third of these.
    diff <(pictures <README.md) <(pictures <<<"$output" | sed -n '1,2p; 5,6p')
    wait_until 10 nothing_is_left
}

@test "Ctrl-C leaves nothing, while the cluster starts and while jobs run" {
    interrupt_at 'gl-cluster.*/run/munged.pid'
    interrupt_at 'gl-cluster.*/log/job-2.out'
}

@test "Ctrl-C leaves nothing while the node boots" {
    interrupt_at 'gl-node.*/console.log'
}

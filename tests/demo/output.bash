# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash

# shows_faults_then_cures OUTPUT: the demo's verdicts, which it draws from Slurm and the kernel.
shows_faults_then_cures() {
    diff - <(sed -En 's/^  (X runs.*|X waits|tasks far.* of 4|job .*(split|strands 4)).*/\1/p' <<<"$1" |
        sed 's/([^,]*,/(USER,/') <<'END'
X runs: nodes 1, sockets with its GPUs 2, CPUs 1
X waits
X runs: nodes 1, sockets with its GPUs 1, CPUs 1
X runs: nodes 2, sockets with its GPUs 2, CPUs 16
X waits
X runs: nodes 1, sockets with its GPUs 1, CPUs 8
tasks far from their GPU: 2 of 4
tasks far from their GPU: 0 of 4
job 5 (USER, X): split
job 1 (USER, cpu-only): strands 4
END
}

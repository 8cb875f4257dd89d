# SPDX-License-Identifier: GPL-2.0-or-later
# Two hours of the replay that docs/figures.md reports.

@test "on the same jobs, Slurm alone splits some and socket none, and the report shows it" {
    export PYTHONPATH=tests/harness
    figures=$BATS_TEST_TMPDIR/figures.json
    python3 bench/replay --variants no-plugin socket --loads 95 --seeds 1 --hours 2 >"$figures"
    jq --slurp --exit-status 'INDEX(.variant) | .["no-plugin"] as $alone |
        $alone.jobs > 50 and $alone.jobs == .socket.jobs and $alone.split > 0 and .socket.split == 0' \
        "$figures"
    python3 bench/replay/report.py "$figures" "$BATS_TEST_TMPDIR/plot.svg" |
        grep -F "| \`socket\` | 0.0 |"
    grep -F '>socket<' "$BATS_TEST_TMPDIR/plot.svg"
}

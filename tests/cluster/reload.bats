# SPDX-License-Identifier: GPL-2.0-or-later
# Edits of the rules file under a running controller. The tests build on each other.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

setup_file() {
    start_cluster 'node g1 cores=16 gpus=2,2'
}

teardown_file() {
    cluster stop
}

teardown() {
    cancel_jobs
}

good_rules_hold() {
    gets 5 --gpus=1
    refused '' --gpus=1 -c7
}

@test "a file that appears takes effect" {
    gets 1 --gpus=1
    save gpu_locality.conf CpusPerGpu=2
    wait_until 20 gets 2 --gpus=1
}

@test "an edit in place that keeps the size and the date takes effect" {
    touch -r "$GL_CLUSTER/etc/gpu_locality.conf" "$BATS_TEST_TMPDIR/date"
    echo CpusPerGpu=3 >"$GL_CLUSTER/etc/gpu_locality.conf"
    touch -r "$BATS_TEST_TMPDIR/date" "$GL_CLUSTER/etc/gpu_locality.conf"
    wait_until 20 gets 3 --gpus=1
}

@test "an included file counts once it is there, and so does an edit of it alone" {
    save gpu_locality.conf $'\xef\xbb\xbfmaxcpuspergpu=6\r' $'Include\tpart.conf\r'
    logged 'gpu_locality.conf:2: '
    gets 3 --gpus=1
    save part.conf CpusPerGpu=4
    wait_until 20 gets 4 --gpus=1
    save part.conf CpusPerGpu=5
    wait_until 20 gets 5 --gpus=1
    good_rules_hold
}

@test "bad input is logged with file, line and cause, and changes nothing" {
    save part.conf CpusPerGpu=1 CpuPerGpu=1 MemPerGpu=4X MaxCpusPerGpu=4294967304 \
        'Include gpu_locality.conf'
    logged 'part.conf:2: unknown key "CpuPerGpu"; did you mean "CpusPerGpu"?'
    logged 'part.conf:3: MemPerGpu: "4X" has an unknown unit'
    logged 'part.conf:4: MaxCpusPerGpu: "4294967304" is too large'
    logged 'part.conf:5: Include loop'
    good_rules_hold
}

@test "a file past the limit, or a pipe in its place, changes nothing" {
    save gpu_locality.conf "$(yes CpusPerGpu=1 | head -n 50001)"
    logged 'gpu_locality.conf:50001: too large'
    good_rules_hold
    mkfifo "$GL_CLUSTER/etc/pipe"
    mv "$GL_CLUSTER/etc/pipe" "$GL_CLUSTER/etc/gpu_locality.conf"
    logged 'not a regular file'
    good_rules_hold
}

@test "the last good rules, with what they included, outlast a reconfigure, a restart and a crash" {
    save gpu_locality.conf 'CpusPerGpu=1 Mode'
    rm "$GL_CLUSTER/etc/part.conf"
    cluster reconfigure
    good_rules_hold
    cluster restart
    good_rules_hold
    cluster kill
    cluster up
    good_rules_hold
}

@test "a mended file takes effect, also with 1 MB in 10,000 lines" {
    save gpu_locality.conf "$(seq -f 'Account=%090g CpusPerGpu=1' 10000)" CpusPerGpu=8
    wait_until 20 gets 8 --gpus=1
}

@test "without the file there are no rules, and they do not come back with a restart" {
    rm "$GL_CLUSTER/etc/gpu_locality.conf"
    wait_until 20 gets 1 --gpus=1
    save gpu_locality.conf CpusPerGpu=lots
    cluster restart
    logged '"lots" is not a valid value'
    gets 1 --gpus=1
}

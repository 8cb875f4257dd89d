# SPDX-License-Identifier: GPL-2.0-or-later
# The manual's examples run, and those for admins do what their page says.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

teardown() {
    cluster stop
}

start_site() {
    start_cluster 'node g[1-2] gpus=a100:2,2' 'node c1' \
        'PartitionName=gpu Nodes=g[1-2] Default=YES' 'PartitionName=cpu Nodes=c1'
}

# examples PAGE [HEADING]
examples() {
    python3 tests/cluster/doc_examples.py "$@"
}

@test "every page's examples run" {
    failed=0
    for page in README.md docs/*.md; do
        grep -qE '^```(conf|sh|console)$' "$page" || continue
        start_site
        examples "$page" || failed=1
        cluster stop
    done
    ((!failed))
}

@test "an example that is wrong is named" {
    start_site
    page=$BATS_TEST_TMPDIR/page.md
    for block in 'console\n$ sinfo --noheader --nodes=c1 --format=%R\ngpu' \
        'conf\n# gpu_locality.conf\nCpuPerGpu=4' 'sh\n#!/bin/sh\nfalse\ntrue'; do
        printf 'Text.\n\x60\x60\x60%b\n\x60\x60\x60\n' "$block" >"$page"
        run -1 examples "$page"
        [[ $output == "$page:2: "* ]]
    done
}

@test "the admins' audit changes no job but logs it, and then enforcing changes it" {
    start_site
    examples docs/admins.md 'Audit first'
    gets 1 --gpus=2
    logged audit
    examples docs/admins.md Enforce
    gets 8 --gpus=2
}

@test "with the admins' spare partition full, every GPU can still be used" {
    start_site
    examples docs/admins.md 'Keep CPU-only jobs from stranding GPUs'
    refused GPU --partition=gpu
    start_job --partition=spare --nodelist=g1 -c4
    more=$(sbatch --parsable --partition=spare --nodelist=g1 --wrap=true)
    for _ in 1 2 3 4; do start_job --nodelist=g1 --gpus=1; done
    job_is "$more" PENDING
}

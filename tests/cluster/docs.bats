# SPDX-License-Identifier: GPL-2.0-or-later
# The manual's examples run, and Slurm does what the admins' page says of it.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load ../harness/manual.bash
load jobs.bash
load rules.bash
load tags.bash

teardown() {
    [[ -z ${GL_CLUSTER:-} ]] || cluster stop
}

# start_site [LINE...]
start_site() {
    start_cluster 'node g[1-2] gpus=a100:2,2' 'node c1' \
        'PartitionName=gpu Nodes=g[1-2] Default=YES' 'PartitionName=cpu Nodes=c1' "$@"
}

# examples PAGE [HEADING...]: also ends the jobs that they leave.
examples() {
    python3 tests/cluster/doc_examples.py "$@" && cancel_jobs
}

@test "the README's two lines turn the plugins on, and its examples run" {
    start_site 'plugins off'
    examples README.md
    gets 8 --gpus=2
}

@test "the admins' page leads from a mixed site without plugins to an audit, and then to an enforced policy" {
    start_cluster 'site mixed' 'plugins off'
    examples docs/admins.md 'See what the cluster loses' 'Audit first' "Try the policy on last month's jobs"
    is task "$(gpu-locality doctor --json | jq -r '.findings[].check')"
    is '1 1 1' "$(size_of "$(hold --gpus=v100:2)")"
    is '1 1 20' "$(size_of "$(hold --gpus=l40s:1 -c20)")"
    hold --nodelist=r1
    cancel_jobs

    examples docs/admins.md Enforce
    refused GPU --nodelist=r1
    refused CPUs --gpus=l40s:1 -c20
    split_gpus a1
    job=$(queue --gpus=a100:2)
    waits "$job"
    scancel --name=filler
    wait_for_job "$job" RUNNING
    [[ "$(gpus_of "$job") $(job_field "$job" CPU_IDs)" =~ ^(0-1 0-15|2-3 16-31)$ ]]
    is 30400 "$(job_field "$job" Mem)"
    is '1 1 20' "$(size_of "$(hold -p scavenger --gpus=l40s:1 -c20)")"
    cancel_jobs

    # With the spare partition full, every GPU can still be used.
    examples docs/admins.md 'Keep CPU-only jobs from stranding GPUs'
    start_job --partition=spare --nodelist=a1 -c8
    more=$(queue --partition=spare --nodelist=a1)
    for _ in 1 2 3 4; do start_job --nodelist=a1 --gpus=1; done
    job_is "$more" PENDING

    # The sections that have not been run.
    examples docs/admins.md
}

@test "every other page's examples run" {
    failed=0
    for page in docs/*.md; do
        [[ $page != docs/admins.md ]] && grep -qE '^(```(conf|console)|#!/.*)$' "$page" || continue
        start_site
        examples "$page" || failed=1
        cluster stop
    done
    ((!failed))
}

@test "the examples of the command's man page run, and the Lua function in that of the rules acts" {
    needs_lua
    man_examples gpu-locality.1 | grep . >"$BATS_TEST_TMPDIR/commands"
    man_examples gpu_locality.conf.5 | sed -n '/^function/,/^end/p' >"$BATS_TEST_TMPDIR/site.lua"
    start_site "copy $BATS_TEST_TMPDIR/site.lua" 'rules CpusPerGpu=auto LuaRules=site.lua'
    gets 8 --gpus=2
    run ! srun --gpus=3 true
    start_job --gpus=3
    cd "$BATS_TEST_TMPDIR"
    echo SingleNode=yes >new.conf
    printf '#!/bin/sh\n#SBATCH --gpus=2\n' >train.sh
    bash -e commands
}

@test "an example that is wrong is named" {
    start_site
    page=$BATS_TEST_TMPDIR/page.md
    for block in 'console\n$ srun --partition=cpu printenv SLURMD_NODENAME\ng...' \
        'conf\n# gpu_locality.conf\nCpuPerGpu=4' 'sh\n#!/bin/sh\nfalse\ntrue'; do
        printf 'Text.\n\x60\x60\x60%b\n\x60\x60\x60\n' "$block" >"$page"
        run -1 examples "$page"
        [[ $output == "$page:2: "* ]]
    done
}

is_planned() {
    [[ $(job_field "$1" SchedNodeList) == g1 ]]
}

@test "backfill saves the node for a job that waits for a socket, but only where jobs have time limits" {
    start_cluster 'node g1 gpus=2,2'
    SBATCH_TIMELIMIT=60 SALLOC_TIMELIMIT=60 split_gpus g1
    job=$(queue --gpus=2 --gpu-locality=socket --time=60)
    wait_until 60 is_planned "$job"
    long=$(queue --gpus=1 --time=120)
    start_job --gpus=1 --time=10
    job_is "$long" PENDING
    cancel_jobs

    split_gpus g1
    job=$(queue --gpus=2 --gpu-locality=socket)
    waits "$job"
    start_job --gpus=1
    job_is "$job" PENDING
}

@test "a job that may preempt does so to get a socket, where at level node it takes the free GPUs" {
    start_cluster 'node g1 gpus=2,2' PreemptType=preempt/partition_prio PreemptMode=CANCEL \
        'PartitionName=low Nodes=g1 Default=YES' 'PartitionName=high Nodes=g1 PriorityTier=2 PreemptMode=OFF'
    split_gpus g1
    job=$(queue -p high --gpus=2 -c2 --gpu-locality=node)
    ran_split "$job" 2
    end_job "$job"
    is 2 "$(squeue --noheader --name=filler | wc -l)"
    job=$(start_job -p high --gpus=2 -c2 --gpu-locality=socket@120)
    [[ $(gpus_of "$job") =~ ^(0-1|2-3)$ ]]
    (($(squeue --noheader --name=filler --states=RUNNING | wc -l) < 2))
}

@test "make practice gives a shell on the mixed site with the plugins off, and leaves nothing" {
    # shellcheck disable=SC2016
    run -0 demo/practice <<<'echo "in $PWD $(sinfo -h -o %N) $(grep -c gpu_locality slurm.conf)"'
    [[ $output =~ in\ ([^ ]+)/etc\ a\[1-2\],h1,l\[1-2\],m1,r1,v1\ 0 ]]
    [ ! -e "${BASH_REMATCH[1]}" ]
}

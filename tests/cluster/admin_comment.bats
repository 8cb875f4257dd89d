#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A site's scripts write AdminComment too: the job keeps its limit, and the site its text.

load ../harness/cluster.bash
load jobs.bash
load tags.bash

LIMITED=(--gpus=2 -c4 --gpu-locality=socket@0:02)

setup_file() {
    # A job's --comment tells what to write: at submission, or "always" in each update too.
    cat >"$BATS_FILE_TMPDIR/job_submit.lua" <<'END'
function slurm_job_submit(job)
    if job.comment then job.admin_comment = job.comment end
    return slurm.SUCCESS
end
function slurm_job_modify(update, job)
    if job.comment == "always" then update.admin_comment = "always" end
    return slurm.SUCCESS
end
END
    start_cluster 'node g[1-4] gpus=2,2' 'JobSubmitPlugins=lua,gpu_locality' \
        "copy $BATS_FILE_TMPDIR/job_submit.lua"
    split_gpus g{1..4}
}
teardown_file() { cluster stop; }
setup() { wait_until 60 only_fillers; }

# json_has ID FILTER
json_has() {
    comment_of "$1" | jq -e "$2" || ! comment_of "$1" >&2
}

@test "JSON from an earlier plugin stays valid, before and after the limit" {
    local object array
    object=$(queue "${LIMITED[@]}" --comment='{"cost": [1, 2]}')
    array=$(queue "${LIMITED[@]}" --comment='["a"]')
    json_has "$object" '.cost == [1, 2]'
    ran_split "$object" 4
    ran_split "$array" 4
    json_has "$object" '.cost == [1, 2] and (."gpu-locality" | test("socket=relaxed"))'
    json_has "$array" '.[0] == "a" and length == 2'
}

@test "scontrol update may overwrite or clear the comment, of a running job too" {
    local text json cleared
    text=$(queue "${LIMITED[@]}")
    scontrol update "JobId=$text" AdminComment='ticket 17'
    json=$(queue "${LIMITED[@]}")
    scontrol update "JobId=$json" AdminComment='{"a": 1}'
    cleared=$(queue "${LIMITED[@]}")
    scontrol update "JobId=$cleared" AdminComment=
    ran_split "$text" 4
    ran_split "$json" 4
    ran_split "$cleared" 4
    comment_has "$text" 'ticket 17 gpu-locality('
    scontrol update "JobId=$json" AdminComment='{"b": 2}'
    json_has "$json" 'keys == ["b", "gpu-locality"]'
    gpu-locality explain --json --job "$json" | jq -e '.jobs[0].tag.why == "limit"'
}

@test "one comment for a heterogeneous job leaves each part its own tag, or none" {
    local job
    job=$(sbatch --parsable --hold "${LIMITED[@]}" : -n1 : --gpus=1 --gpu-locality=node --wrap=true)
    scontrol update "JobId=$job" AdminComment=site
    comment_has "$job+0" 'site gpu-locality(level=socket@0:02;'
    is site "$(comment_of "$job+1")"
    comment_has "$job+2" 'site gpu-locality(level=node;'
}

@test "a later plugin may overwrite the comment, at submission or in each update too" {
    local once always untouched
    cluster set JobSubmitPlugins=gpu_locality,lua
    cluster restart
    untouched=$(queue --hold --gpus=2 --comment=site)
    once=$(queue "${LIMITED[@]}" --comment='{"a": 1}')
    always=$(queue "${LIMITED[@]}" --comment=always)
    ran_split "$once" 4
    ran_split "$always" 4
    json_has "$once" '.a == 1 and (."gpu-locality" | test("socket=relaxed"))'
    is 'always site' "$(comment_of "$always") $(comment_of "$untouched")"
}

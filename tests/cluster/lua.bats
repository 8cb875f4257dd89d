# SPDX-License-Identifier: GPL-2.0-or-later
# A site's Lua function in a real controller, beside Slurm's own job_submit/lua.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

setup_file() {
    cat >"$BATS_FILE_TMPDIR/job_submit.lua" <<'END'
function slurm_job_submit(job)
  if job.name == "route" then job.partition = "half" end
  job.comment = tostring(gpu_locality) .. "," .. type(os)
  return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
END
    cat >"$BATS_FILE_TMPDIR/site.lua" <<'END'
local calls = 0
function gpu_locality(job, shapes, settings)
  calls = calls + 1
  assert(calls == 1 and _ENV.slurm == nil)
  if job.features.error then return {CpusPerGpu = os.time()} end
  while job.features.endless do pcall(function() while true do end end) end
  while job.features.greedy do job = {features = job.features, ("x"):rep(60000)} end
  if job.gpus_on_node == 3 then return {Refuse = "GPUs come in pairs"} end
  if job.partition == "half" then return {CpusPerGpu = shapes[1].cpus // shapes[1].gpus // 2} end
  return {CpusPerGpu = settings.CpusPerGpu + 1}
end
END
    start_cluster 'node g1 cores=16 gpus=2,2 Features=error,endless,greedy' \
        'PartitionName=gpu Nodes=ALL Default=YES' 'PartitionName=half Nodes=ALL' \
        JobSubmitPlugins=lua,gpu_locality "copy $BATS_FILE_TMPDIR/job_submit.lua" \
        "copy $BATS_FILE_TMPDIR/site.lua" 'rules CpusPerGpu=2 MaxCpusPerGpu=6' \
        'rules LuaRules=site.lua'
}

teardown_file() {
    cluster stop
}

setup() {
    needs_lua
}

teardown() {
    cancel_jobs
}

@test "the function sizes a job from the settings so far, or from the node shapes" {
    gets 3 --gpus=1
    gets 8 --gpus=2 -p half
    gets 1 --gpus=1 -c1
}

@test "its refusal reaches the user" {
    refused 'GPUs come in pairs' --gres=gpu:3
}

@test "after an error or a spent budget the job runs under the lines, and the next is not harmed" {
    gets 2 --gpus=1 -C error
    logged "site.lua:5: attempt to index a nil value (global 'os')"
    gets 2 --gpus=1 -C endless
    logged 'site.lua:6: spent its budget'
    gets 2 --gpus=1 -C greedy
    logged 'site.lua: spent its budget of 8 MiB'
    refused '' --gpus=1 -c7 -C error
    gets 3 --gpus=1
}

@test "after job_submit/lua, it sees the partition that that picked, and the two share no state" {
    job=$(start_job --gpus=1 -J route)
    [ "$(job_field "$job" Partition) $(job_field "$job" NumCPUs)" = 'half 4' ]
    [[ $(job_field "$job" Comment) == nil,table ]]
}

@test "before job_submit/lua, both still act" {
    cluster set JobSubmitPlugins=gpu_locality,lua
    cluster restart
    job=$(start_job --gpus=1 -J route)
    [ "$(job_field "$job" Partition) $(job_field "$job" NumCPUs)" = 'half 3' ]
    [[ $(job_field "$job" Comment) == nil,table ]]
}

@test "an edit of the Lua file takes effect, and a broken one does not, even after a restart" {
    save site.lua 'function gpu_locality() return {CpusPerGpu = 5} end'
    wait_until 20 gets 5 --gpus=1
    save site.lua 'function gpu_locality() return {CpusPerGpu = 6} end' 'end'
    logged 'site.lua:2: '
    cluster restart
    gets 5 --gpus=1
}

# SPDX-License-Identifier: GPL-2.0-or-later
# gpu-locality explain against sbatch and the controller.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash

setup_file() {
    start_cluster "$(<tests/cluster/explain/cluster)"
}

teardown_file() {
    cluster stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    cancel_jobs
}

submit() {
    queue --partition=plain "$@" 2>/dev/null
}

# job_has ID JQ-TEST
job_has() {
    gpu-locality explain --json --job "$1" | jq -er ".jobs | $2"
}

# Leaves one GPU free on each socket of a1.
fragment() {
    local jobs=() job
    for _ in 1 2 3 4; do
        jobs+=("$(submit --nodelist=a1 --gpus=1 --ntasks-per-node=1 --gres-flags=enforce-binding)")
        wait_for_job "${jobs[-1]}" RUNNING
    done
    for job in "${jobs[@]}"; do
        if [[ $(job_field "$job" GRES) == *IDX:[02]\) ]]; then scancel "$job"; fi
    done
}

@test "for 500 seeded jobs, explain agrees with what the controller stored, field by field" {
    run cluster exec python3 -B "$BATS_TEST_DIRNAME/explain/agree.py" "${GL_EXPLAIN_JOBS:-500}" \
        "${GL_SEED:-1}"
    echo "# ${lines[-1]}" >&3
    [ "$status" = 0 ]
}

# agrees SBATCH-OPTION...: both send the job, or both give up.
agrees() {
    local sent=0 told=0
    sbatch --hold "$@" --wrap=true || sent=$?
    gpu-locality explain "$@" || told=$?
    ((sent ? told == 2 : told == 0))
}

@test "it gives up where sbatch does, on rare options and across the parts of a job" {
    agrees -n1 --ntasks-per-gpu=2
    agrees --gres=shard:2 --cpus-per-gpu=2
    agrees --gres=shard:2 --gpus=1
    agrees -n1 --gpus-per-task=1 : -n2 --ntasks-per-gpu=2
    agrees --gres=gpu:1 : --gpus-per-node=1
    agrees --gpus-per-node=1 : --gres=gpu:1
    SBATCH_GPUS_PER_TASK=1 agrees -n2 --ntasks-per-gpu=2
    SBATCH_MEM_PER_NODE=100 agrees -G1 : -G1 --mem-per-cpu=100
    SBATCH_CPUS_PER_GPU=1 agrees -G1 : -n1 -c2
}

@test "a list of more nodes than tasks is kept or shortened as sbatch does" {
    local options=(-n2 '--nodelist=a3,a[1-2]' --gres=gpu:1) told
    told=$(gpu-locality explain --json "${options[@]}" | jq -r '.parts[0].after.nodelist')
    sbatch --hold "${options[@]}" --wrap=true || true
    diff <(scontrol show hostnames "$told" | sort) \
        <(scontrol show hostnames "$(grep -oP 'req_nodes=\K\S+' seen)" | sort)
}

@test "it submits nothing, and saved shapes give the live answer" {
    local before
    before=$(submit --hold)
    run -0 gpu-locality explain --save-shapes saved
    diff <(gpu-locality explain --json -G2 -pcapped | jq .parts) \
        <(gpu-locality explain --json -G2 -pcapped --shapes saved | jq .parts)
    is $((before + 1)) "$(submit --hold)"
}

@test "each part of a heterogeneous script has its own option, as explain says" {
    local id
    printf '#SBATCH -p plain -G2 %s\n#SBATCH hetjob\n' --gpu-locality={node,numa} '' |
        sed '1i#!/bin/sh
            $d' >job.sh
    id=$(sbatch --parsable --hold job.sh)
    # The witness has each part's most nodes, and its GPUs on a socket.
    diff <(gpu-locality explain --json job.sh |
        jq -r '.parts[].after | "\(.max_nodes == 1) \(.tres_per_socket != null)"') \
        <(awk '{ print (/max_nodes=1 / ? "true" : "false"), (/tres_per_socket/ ? "true" : "false") }' seen |
            tee stored)
    is 'true false true true false false' "$(xargs <stored)"
    job_has "$id" 'map(.tag.level) == ["node", "numa", null]'
}

@test "sbatch refuses the scripts that explain says it will" {
    local edit
    for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 1d; do
        printf '%s\n' '#!/bin/sh' '#SBATCH -G2' | sed "$edit" >job.sh
        run -0 gpu-locality explain job.sh
        [[ $output == *'sbatch will refuse this script'* ]]
        run ! sbatch --test-only job.sh
    done
}

@test "--job tells what Slurm stored, for a job, an array's task and a heterogeneous part" {
    local id stored
    id=$(queue --hold --gpus=2 2>/dev/null)
    stored="-N$(job_field "$id" NumNodes | cut -d- -f2) -c$(job_field "$id" CPUs/Task)"
    stored+=" --gpus-per-node=$(job_field "$id" TresPerNode | grep -oP '\d+$')"
    is "$stored" "$(job_has "$id" '.[0].tag.set')"
    job_has "$(submit --hold -n2)" '.[0].tag == null'
    id=$(submit --hold --array=0-8:2%2 --gpus=2 --gpu-locality=socket)
    job_has "${id}_2" 'length == 1 and .[0].tag.socket == "held" and (.[0].waits_for_socket | not)'
    run -3 gpu-locality explain --job "${id}_3"
    id=$(submit --hold -n1 : --partition=plain --gpus=2 --gpu-locality=socket)
    job_has "$id" 'map(.tag.level) == [null, "socket"]'
    job_has "$id+1" 'map(.tag.level) == ["socket"]'
    run -3 gpu-locality explain --job 999999
}

@test "--job tells that a job waits for a socket, until when, and that it was relaxed" {
    local patient hasty until
    fragment
    patient=$(submit --nodelist=a1 --gpus=2 -n2 --gpu-locality=socket@30)
    until=$(($(date +%s -d "$(job_field "$patient" EligibleTime)") + 30 * 60))
    run -0 gpu-locality explain --job "$patient"
    [[ $output == *"waiting for a socket with room, until $(date +%FT%T -d "@$until")"* ]]
    job_has "$patient" ".[0] | .waits_for_socket and .wait_until == $until"
    job_is "$patient" PENDING
    scancel "$patient"

    hasty=$(submit --nodelist=a1 --gpus=2 -n2 --gpu-locality=socket@0:01)
    wait_for_job "$hasty" RUNNING
    is 0,2 "$(gpus_of "$hasty")"
    job_has "$hasty" '.[0] | .state == "running" and .tag.socket == "relaxed"'
}

@test "a controller that is slow to answer is not taken to be down" {
    local controller
    controller=$(cluster pid)
    kill -STOP "$controller"
    (sleep 5 && kill -CONT "$controller") 3>&- &
    run -0 gpu-locality explain -G2
    [[ $output == *'Shapes: from the controller'* ]]
}

@test "with the controller down it goes by the plugin's snapshot, or says why it cannot" {
    local live
    live=$(gpu-locality explain --json -G2 -pcapped | jq .parts)
    cluster down
    [ "$(gpu-locality explain --json -G2 -pcapped | jq .parts)" = "$live" ]
    rm "$GL_CLUSTER/state/gpu_locality.shapes"
    run -3 gpu-locality explain -G2
    cluster up
    [[ ${#lines[@]} == 1 && $output == *'cannot reach the controller'*--shapes ]]
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# gpu-locality report on a cluster without the plugins.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load tags.bash

setup_file() {
    start_cluster 'node g[1-2] gpus=2,2' 'node s1 gpus=3,1 affinity=swapped' \
        'node t1 gpus=a:1,1 gpus=b:2,2' 'node n1 gpus=2,2 affinity=no' 'node c1' 'plugins off' \
        'PartitionName=gpu Nodes=g[1-2],s1,t1,n1 Default=YES' 'PartitionName=cpu Nodes=c1' \
        'PartitionName=own Nodes=g2 DefCpuPerGPU=1'
}

teardown_file() {
    cluster stop
}

teardown() {
    cancel_jobs
}

report() {
    gpu-locality report --json "${@:2}" | jq --raw-output --compact-output "$1"
}

# placement_of ID [OPTION]
placement_of() {
    report ".jobs[] | select(.job == $1) | .placement" "${@:2}"
}

@test "a job is split or far only where it could have been nearer" {
    local job
    split_gpus g1
    job=$(hold -w g1 --gpus=2)
    is '0,3 split' "$(gpus_of "$job") $(placement_of "$job")"
    [[ $(gpu-locality report) == *"job $job (root, "*'g1  [ GPUs #.  CPUs  '?'/8 ]  [ GPUs #.  '* ]]
    is local "$(placement_of "$(hold -w g2 --gpus=3 -c9)")"
    cancel_jobs
    is local "$(placement_of "$(hold -w g1 --gpus=1 -c9)")"
    is local "$(placement_of "$(hold -w g2 --sockets-per-node=2 --gpus-per-socket=1 -n2)")"
    cancel_jobs
    hold -w g1 -N1 --ntasks-per-node=1 --gres=gpu:1 -c7 --gres-flags=enforce-binding
    hold -w g1 -N1 --ntasks-per-node=1 --gres=gpu:2 -c2 --gres-flags=enforce-binding
    job=$(hold -w g1 --gpus=1 -c4)
    is far "$(placement_of "$job")"
    scontrol update "JobId=$job" 'AdminComment=gpu-locality(mode=audit;would=hold)'
    is 1 "$(report .audit.hold.split_or_far)"
}

@test "a job on two nodes is split, unless it asked for two or fits on none" {
    hold -w g1 --gpus=3
    hold -w g2 --gpus=3
    is split "$(placement_of "$(hold -x s1,t1,n1 --gpus=2 -n2)")"
    cancel_jobs
    is local "$(placement_of "$(hold -N2 -x s1,t1,n1 --gpus-per-node=1)")"
    cancel_jobs
    is local "$(placement_of "$(hold -x s1,t1,n1 --gpus=8 -n2)")"
}

@test "GPUs are numbered as in gres.conf, also from the last socket and with two types" {
    for _ in 1 2 3 4; do
        hold -w s1 -N1 --ntasks-per-node=1 --gres=gpu:1 --gres-flags=enforce-binding
        hold -w t1 -N1 --ntasks-per-node=1 --gres=gpu:b:1 --gres-flags=enforce-binding
    done
    hold -w t1 -N1 --ntasks-per-node=1 --gres=gpu:a:1 --gres-flags=enforce-binding
    is '9 9' "$(report '"\(.jobs | length) \(.placements.local)"')"
}

@test "without the GPUs' sockets it says unknown, and assumes them only when told to" {
    local split whole
    is unknown "$(placement_of "$(hold -w n1 --gpus=2)" --assume-even)"
    split_gpus g1
    split=$(hold -w g1 --gpus=2)
    whole=$(hold -w g2 --gpus=4)
    mv "$GL_CLUSTER/etc/gres.conf"{,.away}
    run -0 echo "$(placement_of "$split") $(placement_of "$whole")" \
        "$(placement_of "$split" --assume-even) $(gpu-locality report)"
    mv "$GL_CLUSTER/etc/gres.conf"{.away,}
    [[ $output == 'unknown local split '*--assume-even* ]]
}

@test "GPUs are stranded by the jobs that take more than their share of CPUs or memory" {
    local cpus memory
    hold -w g1 --gpus=1 -c2
    cpus=$(hold -w g1 -n14)
    memory=$(hold -w g2 --gpus=2 --mem=64000)
    hold -w s1 -n15
    hold -p cpu -n16
    is "5 [$cpus,$memory]" "$(report '"\(.stranded_gpus) \([.stranding_jobs[].job])"')"
    gpu-locality report --prometheus | grep -qx 'gpu_locality_stranded_gpus 5'
}

@test "a held job is listed only if it has room without the hold" {
    local hold='--sockets-per-node=1 --gpus-per-socket=2' roomy large is_first=true
    needs_root
    # Without slurmdbd, these two releases do not say which job is first in line.
    if slurm_is 23.11 24.05; then is_first=false; fi
    split_gpus g1
    roomy=$(queue_tagged 'level=socket;from=user;socket=held' "$hold" -w g1 -N1 --gpus-per-node=2)
    waits "$roomy"
    large=$(queue_tagged 'level=socket;from=user;socket=held' "$hold" -w g1 -N1 --gpus-per-node=2 \
        --mem=64000)
    is "2 [[$roomy,\"g1\",$is_first]]" \
        "$(report '"\(.held_jobs) \([.held_beside_room[] | [.job, .room_on, .only_hold]])"')"
    gpu-locality release "$large"
    gpu-locality release "$roomy"
    wait_for_job "$roomy" RUNNING
    job_is "$large" PENDING
}

@test "the starting rules are valid, and leave slurm.conf's own defaults alone" {
    gpu-locality report --starting-rules >"$BATS_TEST_TMPDIR/rules"
    run -0 gpu-locality check "$BATS_TEST_TMPDIR/rules"
    diff - <(grep -v '^#' "$BATS_TEST_TMPDIR/rules" | sort) <<'END'
PartitionName=DEFAULT Mode=audit
PartitionName=gpu SingleNode=yes CpusPerGpu=auto MemPerGpu=auto Locality=socket@120
PartitionName=own SingleNode=yes MemPerGpu=auto Locality=socket@120
END
}

@test "names stay text in the terminal and in JSON" {
    local name=$'a"\\\e[2J\xc2\x9b\n%s'
    hold -w g1 -n16 --job-name="$name"$'\xff'
    [[ $(gpu-locality report) == *'(root, a"\?[2J???%s'* ]]
    is "$name"$'\xef\xbf\xbd' "$(report '.stranding_jobs[0].name')"
}

@test "promtool accepts the gauges, whatever a partition is called" {
    command -v promtool >/dev/null || skip 'promtool is not installed'
    scontrol create 'PartitionName=o\d"d' Nodes=g2
    hold -p 'o\d"d' --gpus=1
    run -0 gpu-locality report --prometheus
    cancel_jobs
    scontrol delete 'PartitionName=o\d"d'
    promtool check metrics <<<"$output"
    grep -qxF 'gpu_locality_running_jobs{partition="o\\d\"d",placement="local"} 1' <<<"$output"
}

@test "a wrong command line has status 2" {
    run -2 gpu-locality report --json --prometheus
    run -2 gpu-locality report 12
}

@test "under PrivateData a user sees only their own jobs, and nothing is guessed" {
    needs_root
    cluster set PrivateData=jobs
    cluster restart
    hold -w g1 --gpus=1 -c16 --job-name=secret
    cluster user salloc --no-shell --immediate -w g2 --gpus=1
    run -0 cluster user gpu-locality report --json
    [[ $output != *secret* ]]
    is '[true,["local"],3]' "$(jq -c '[.jobs_private, [.jobs[].placement], .stranded_gpus]' <<<"$output")"
    cluster set PrivateData=jobs,nodes
    cluster restart
    run -0 --separate-stderr cluster user gpu-locality report --json
    is '[["unknown"],null]' "$(jq -c '[[.jobs[].placement], .stranded_gpus]' <<<"$output")"
    run -0 cluster user gpu-locality report --prometheus
    [[ $output == *PrivateData\ hides* && $output != *stranded* ]]
    is '[false,2]' "$(report '[.jobs_private, (.jobs | length)]')"
}

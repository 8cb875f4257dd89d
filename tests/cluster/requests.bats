#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Ways of asking, and kinds of node, that the random requests do not reach.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load rules.bash

setup_file() {
    start_cluster 'node g1 gpus=a100:2,2 gres=shard:16' 'node mps gpus=1,1 gres=mps:200' \
        'node mig cores=14 gpus=a100_3g.20gb:1,1 gpus=a100_1g.5gb:4,4' \
        'node twelve cores=12 gpus=6,6' 'node quad sockets=4 cores=4 gpus=2,2,2,2' \
        'node blind[1-2] gpus=2,2 affinity=no' 'node big cores=16 gpus=4,4' 'node tiny gpus=1,1' \
        'node late cores=4 gpus=2,2 started=no' \
        'PartitionName=gpu Nodes=g1 Default=YES' 'PartitionName=mps Nodes=mps' \
        'PartitionName=mig Nodes=mig' 'PartitionName=twelve Nodes=twelve' \
        'PartitionName=quad Nodes=quad' 'PartitionName=blind Nodes=blind[1-2]' \
        'PartitionName=sizes Nodes=big,tiny' 'PartitionName=late Nodes=late' \
        'PartitionName=whole Nodes=g1 OverSubscribe=EXCLUSIVE' 'ScronParameters=enable' \
        'rules SingleNode=yes CpusPerGpu=auto Locality=socket'
}
teardown_file() { cluster stop; }
teardown() { cancel_jobs; }

is_held() {
    [[ $(job_field "$1" TresPerSocket) == *gpu* ]]
}

@test "counts are read as Slurm reads them" {
    is 4 "$(job_field "$(hold --gres=gpu:a100)" NumCPUs)"
    is 24 "$(job_field "$(hold -p twelve --gres=gpu:12)" NumCPUs)"
    job=$(hold --gres=gpu:0)
    is '1 ' "$(job_field "$job" NumCPUs) $(job_field "$job" TresPerSocket)"
}

@test "--tres-per-task asks for GPUs too" {
    ! slurm_is_before 23.11 || skip 'not in this Slurm'
    local job both=cpu=3,gres/gpu=1
    if slurm_is_before 24.05; then both=${both//=/:}; fi
    job=$(hold -n2 --tres-per-task="${both#*,}")
    is_held "$job"
    is '1 2 8' "$(size_of "$job")"
    end_job "$job"
    is '1 2 6' "$(size_of "$(hold -n2 --tres-per-task="$both")")"
}

@test "a MIG slice gets its fraction, and shards and MPS get no sizing" {
    is 6 "$(job_field "$(hold -p mig --gpus=a100_3g.20gb:1)" NumCPUs)"
    is 2 "$(job_field "$(hold -p mig --gpus=a100_1g.5gb:1)" NumCPUs)"
    is 1 "$(job_field "$(hold --gres=shard:2)" NumCPUs)"
    is 1 "$(job_field "$(hold -p mps --gres=mps:50)" NumCPUs)"
}

@test "a job that gets whole nodes is neither sized nor held to a socket" {
    local asked job
    for asked in --exclusive --partition=whole; do
        job=$(hold "$asked" --gpus=2)
        is '16 1 ' "$(job_field "$job" NumCPUs) $(job_field "$job" CPUs/Task) $(job_field "$job" TresPerSocket)"
        end_job "$job"
    done
}

@test "a job larger than a socket gets the fewest sockets" {
    local jobs job last
    jobs=$(for _ in {1..8}; do hold -p quad --gpus=1 -c1; done)
    for job in $jobs; do
        case $(gpus_of "$job") in
        0 | 2) ;;
        4) last=$job ;;
        *) end_job "$job" ;;
        esac
    done
    # Any four of the free GPUs are on three sockets or more.
    job=$(hold -p quad --gpus=4 -n4 -c2 --gpu-locality=node)
    end_job "$job"
    job=$(queue -p quad --gpus=4 -n4 -c2)
    waits "$job"
    end_job "$last"
    wait_for_job "$job" RUNNING
    is '4-7 8-15' "$(gpus_of "$job") $(job_field "$job" CPU_IDs)"
}

@test "strict refuses what can never be met, with the numbers" {
    local strict=--gpu-locality=socket,strict
    refused 'has 8 CPUs, and the job needs 9' --gpus=1 -c9 "$strict"
    refused 'has 2 GPUs, and the job needs 3' --gpus=3 "$strict"
    refused 'has 4 GPUs, and the job needs 5' --gpus=5 "$strict"
    end_job "$(hold --gpus=1 -c9)"
    end_job "$(hold --gpus=3)"
    job=$(hold --gpus=2 "$strict")
    [[ $(gpus_of "$job") =~ ^(0-1|2-3)$ ]]
}

@test "where GPUs have no known socket, socket acts as node, and says so" {
    start_job -p blind --nodelist=blind1 --gpus=3
    start_job -p blind --nodelist=blind2 --gpus=3
    job=$(hold -p blind --gpus=2 --gpu-locality=none)
    is 2 "$(job_field "$job" NumNodes)"
    end_job "$job"
    job=$(queue -p blind --gpus=2 2>"$BATS_TEST_TMPDIR/told")
    grep 'socket acts as node' "$BATS_TEST_TMPDIR/told"
    waits "$job"
    run ! is_held "$job"
    scancel --state=RUNNING --nodelist=blind1
    wait_for_job "$job" RUNNING
    is '1 1 8' "$(size_of "$job")"
}

# A job that will not wait gets no offer of other nodes, so only its submission decides.
starts_on_tiny() {
    local job
    job=$(hold -p sizes --gpus=2 -c2 --gpu-locality=socket 2>/dev/null) &&
        is tiny "$(job_field "$job" Nodes)"
}

@test "a job waits for a socket on a node that is busy, but not on one that is drained" {
    hold -p sizes --nodelist=big --gpus=8
    run ! starts_on_tiny
    scontrol update NodeName=big State=DRAIN Reason=test
    wait_until 20 starts_on_tiny
    scontrol update NodeName=big State=RESUME
}

late_node_holds() {
    is_held "$(queue --hold -p late --gpus=2)"
}

@test "a node that has never been up is sized for, and holds jobs to sockets once it is" {
    local job
    job=$(queue -p late --gpus=2)
    cluster up late
    wait_for_job "$job" RUNNING
    is '1 1 4' "$(size_of "$job")"
    wait_until 20 late_node_holds
}

@test "each task of an array is held and sized" {
    local job
    job=$(queue --array=1-2 --gpus=2)
    wait_for_job "${job}_1" RUNNING
    wait_for_job "${job}_2" RUNNING
    is_held "${job}_1"
    is_held "${job}_2"
    is '0-7 8-15' "$(job_field "$job" CPU_IDs | sort | xargs)"
}

@test "scrontab jobs get the rules" {
    command -v scrontab || skip 'not in the packages of this Slurm'
    local job
    printf '#SCRON --gpus=2\n0 0 1 1 * true\n' >"$BATS_TEST_TMPDIR/table"
    scrontab "$BATS_TEST_TMPDIR/table"
    job=$(squeue --noheader --format=%i)
    is_held "$job"
    is 8 "$(job_field "$job" CPUs/Task)"
    scrontab -r
}

@test "a pending job can be given other GPUs, if it gives up its socket" {
    local job
    job=$(queue --hold --gres=gpu:1 -c2)
    scontrol update JobId="$job" Gres=gpu:2 TresPerSocket=
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    [[ $(job_field "$job" GRES) == gpu:a100:2* ]]
}

# Without accounting, Slurm by itself fails such an update at random from 24.11 on.
move() {
    wait_until 60 scontrol update JobId="$1" Partition="$2"
}

@test "a pending job that is moved to nodes that cannot hold it lets go of its socket" {
    local job
    job=$(queue --hold --gpus=2 -c2)
    is_held "$job"
    move "$job" mps
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    job=$(queue --hold --gpus=2 -c2)
    move "$job" twelve
    is_held "$job"
}

@test "rewriting twice equals rewriting once" {
    stored() {
        local options
        for options in --gpus=2 '-n3 --gpus=2' '-n2 --gpus-per-task=1' '-p quad --gpus=4' --gres=shard:1; do
            # shellcheck disable=SC2086
            scontrol -d show job "$(queue --hold $options)" | grep -E 'Num|Tres|Ntasks|Comment'
        done
    }
    stored >"$BATS_TEST_TMPDIR/once"
    grep TresPerSocket "$BATS_TEST_TMPDIR/once"
    cluster set JobSubmitPlugins=gpu_locality,gpu_locality
    cluster restart
    # Slurm does call it twice.
    is 2 "$(queue --hold -N1 --gpus=1 -c1 --gres-flags=disable-binding 2>&1 | grep -c disable-binding)"
    stored | diff - "$BATS_TEST_TMPDIR/once"
}

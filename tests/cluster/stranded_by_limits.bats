#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs that are within a limit by our count, and that Slurm would stop for an addition even so.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load tags.bash

setup_file() {
    needs_root
    start_cluster 'node smt threads=2 gpus=2,2' 'node plain gpus=2,2 Weight=10' \
        'node a[1-2] sockets=4 cores=6 gpus=2,2,2,2' 'PartitionName=unlike Nodes=smt,plain' \
        'PartitionName=large Nodes=a[1-2] Default=YES' \
        'PartitionName=single Nodes=a[1-2] MaxNodes=1' EnforcePartLimits=ALL \
        'with slurmdbd' 'AccountingStorageEnforce=associations,limits,qos' \
        'sacctmgr add qos five MaxTRESPerJob=cpu=5' 'sacctmgr add qos ten GrpTRES=cpu=10' \
        'sacctmgr add account lab qos=normal,five,ten defaultqos=normal' \
        'sacctmgr add user daemon account=lab'
}
teardown_file() { cluster stop; }
teardown() { cancel_jobs; }

# stays_behind_limit ID: and is then cancelled.
stays_behind_limit() {
    wait_until 60 is_behind_limit "$1"
    end_job "$1"
}

is_behind_limit() {
    [[ $(job_field "$1" Reason) == QOS*Cpu* ]]
}

@test "our CPUs go where Slurm picks a node on which they round up past a limit" {
    local request=('-N1 -c5' --gpus=1 -p unlike -q five) job
    stays_behind_limit "$(queue_typed "${request[@]}")"
    job=$(queue_tagged level=node "${request[@]}")
    wait_for_job "$job" RUNNING
    comment_has "$job" back=cpus
}

@test "our CPUs go where Slurm would add to them past a limit, on unequal parts of a total" {
    local request=(--cpus-per-gpu=1 --gpus=8 -N2-4 -q ten) job
    if slurm_is 24.11 26.05; then stays_behind_limit "$(queue_typed "${request[@]}")"; fi
    job=$(queue_tagged level=node "${request[@]}")
    wait_for_job "$job" RUNNING
}

@test "our CPUs for each GPU go also from a job that Slurm has tried on an open count of nodes" {
    local request=(--gres=gpu:8 -n2 --begin=now+1hour) job
    if slurm_is 22.05; then
        job=$(cluster user sbatch --parsable --chdir=/ --cpus-per-gpu=3 "${request[@]}" --wrap=true)
        cluster user scontrol update JobId="$job" CpusPerTres= QOS=five StartTime=now
        stays_behind_limit "$job"
    fi
    job=$(cluster user sbatch --parsable --chdir=/ --output=/dev/null --cpus-per-gpu=3 \
        "${request[@]}" --wrap='sleep 600')
    scontrol update JobId="$job" 'AdminComment=gpu-locality(level=node;set=--cpus-per-gpu=3)'
    cluster user scontrol update JobId="$job" QOS=five StartTime=now
    wait_for_job "$job" RUNNING
    is '1 2 2' "$(size_of "$job")"
}

@test "our count of nodes does not fail a move to a list of which one partition allows fewer" {
    local request=(--gpus-per-task=4 -n4) job
    job=$(queue_added -N2 "${request[@]}")
    run ! cluster user scontrol update JobId="$job" Partition=large,single
    job=$(queue_added --gpu-locality=socket "${request[@]}")
    cluster user scontrol update JobId="$job" Partition=large,single
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is '2 4' "$(size_of "$job" | cut -d' ' -f1,2)"
}

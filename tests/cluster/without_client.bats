#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs that start with no sbatch, salloc or srun to send them: from slurmrestd, from scrontab and
# after a requeue. Each way sends one job to each of four partitions, two of them without rules.
# shellcheck disable=SC2154

load launch/steps.bash

PARTITIONS=(placed unplaced bound unbound)

setup_file() {
    start_with_hardware 'node f[1-2] gpus=1,2' ScronParameters=enable \
        'PartitionName=placed Nodes=f1' 'PartitionName=unplaced Nodes=f2' \
        'PartitionName=bound Nodes=g1' 'PartitionName=unbound Nodes=g2' \
        'rules PartitionName=placed,bound Locality=socket'
    [[ ${WHERE:-} ]] || return 0
    export SCRIPT=$GL_CLUSTER/lib/script
    install /dev/stdin "$SCRIPT" <<END
#!/bin/sh
exec >"$GL_CLUSTER/log/\$SLURM_JOB_PARTITION.\${SLURM_RESTART_COUNT:-0}.result" 2>&1
export PATH="${PATH#*:}" SLURM_CONF="$SLURM_CONF"
srun $WHERE
scontrol -d show job \$SLURM_JOB_ID | grep -o 'IDX:[^)]*'
END
}

setup() {
    [[ ${WHERE:-} ]] || skip 'it takes two CPUs, and root to mount their sysfs'
    rm -f "$GL_CLUSTER"/log/*.result
}

# result PARTITION RESTARTS: leaves in $output what the job printed.
result() {
    local file=$GL_CLUSTER/log/$1.$2.result
    wait_until 120 grep -qs IDX "$file" || ! squeue
    output=$(<"$file")
    echo "$1: $output"
}

# only_rules_give_locality [RESTARTS]. On f1 and f2, GPU 0 is alone on its socket.
only_rules_give_locality() {
    result placed "${1:-0}"
    [[ $output == *IDX:1-2 ]]
    result unplaced "${1:-0}"
    [[ $output == *IDX:0-1 ]]
    result bound "${1:-0}"
    bound
    result unbound "${1:-0}"
    unbound
}

@test "a job from slurmrestd gets one socket, and its steps are bound" {
    command -v slurmrestd || skip 'this Slurm has no slurmrestd'
    local version=v0.0.38 asked='{"gres": "gpu:2", "environment": {"PATH": "/bin"}}' partition
    if ! slurm_is_before 23.02; then
        version=$(cluster rest GET /openapi/v3 | grep -oP 'v0\.0\.\d+' | sort -V | tail -n1)
        asked='{"tres_per_job": "gres/gpu:2", "environment": ["PATH=/bin"]}'
        if slurm_is_before 23.11; then asked=${asked/gres\//gres:}; fi
    fi
    for partition in "${PARTITIONS[@]}"; do
        cluster rest POST "/slurm/$version/job/submit" "$(jq --arg partition "$partition" \
            --rawfile script "$SCRIPT" '{$script, job: (. + {$partition, tasks: 2,
            current_working_directory: "/", standard_output: "/dev/null"})}' <<<"$asked")"
    done
    only_rules_give_locality
}

@test "so does a job from scrontab" {
    command -v scrontab || skip 'this Slurm has no scrontab'
    local partition
    for partition in "${PARTITIONS[@]}"; do
        printf '%s\n' "#SCRON --partition=$partition --gpus=2 -n2 --output=/dev/null" "* * * * * $SCRIPT"
    done >"$BATS_TEST_TMPDIR/table"
    scrontab "$BATS_TEST_TMPDIR/table"
    only_rules_give_locality
    scrontab -r
}

@test "so does a job that is requeued" {
    local partition job jobs=()
    for partition in "${PARTITIONS[@]}"; do
        jobs+=("$(sbatch --parsable --partition="$partition" --gpus=2 -n2 "$SCRIPT")")
    done
    for job in "${jobs[@]}"; do wait_for_job "$job" COMPLETED; done
    # Slurm refuses to launch a job again in the second in which it ended.
    sleep 2
    for job in "${jobs[@]}"; do
        scontrol requeue "$job"
        wait_until 20 scontrol update JobId="$job" StartTime=now
    done
    only_rules_give_locality 1
}

# SPDX-License-Identifier: GPL-2.0-or-later
# Mode by partition, and who chooses a job's level: option, environment, rules, plugstack.conf.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

# One GPU stays taken on each socket, so a job of two runs at once only if it may be split.
setup_file() {
    local name job jobs=() partitions=()
    for name in enforce audit off loose preset bare; do
        partitions+=("PartitionName=$name Nodes=ALL")
    done
    start_cluster 'node g1 gpus=2,2' "${partitions[@]}" \
        'plugstack default=socket partitions=loose,preset,audit,off' \
        'rules PartitionName=enforce,audit,off CpusPerGpu=2 MaxCpusPerGpu=3 Locality=socket' \
        'rules PartitionName=audit Mode=audit' 'rules PartitionName=off Mode=off' \
        'rules PartitionName=loose Locality=node'
    for _ in 1 2 3 4; do
        jobs+=("$(start_job -p bare --gres=gpu:1)")
    done
    for job in "${jobs[@]}"; do
        [[ $(job_field "$job" GRES) == *IDX:[02]* ]] || scancel "$job"
    done
    wait_until 60 runs_split -p bare
}

teardown_file() {
    cluster stop
}

# runs_split OPTION...
runs_split() {
    srun --immediate=20 --gres=gpu:2 "$@" true
}

# waits OPTION...: Slurm takes the job, but will not start it now.
waits() {
    run ! srun --immediate --gres=gpu:2 "$@" true
    [[ $output == *'Requested nodes are busy'* ]]
}

@test "enforce sizes, places and refuses" {
    gets 2 -p enforce --gpus=1
    waits -p enforce
    refused '' -p enforce --gpus=1 -c4
}

@test "audit does none of that, tells the user nothing, and logs what it would have done" {
    gets 1 -p audit --gpus=1
    logged 'would set' -c2
    run -0 runs_split -p audit
    [[ $output != *gpu-locality* ]]
    gets 4 -p audit --gpus=1 -c4
    logged 'would refuse' 'at most 3 CPUs'
}

@test "each line of the audit has its own job's id, the request, and what could not be had" {
    local cpus jobs=()
    for cpus in 4 5 6; do
        run ! sbatch -p audit --gpus=1 -c7 --mem=9T --wrap=true
        jobs[cpus]=$(queue --hold -p audit --gpus=1 -c$cpus --array=1-2)
    done
    for cpus in 4 5 6; do
        logged "audit: JobId=${jobs[cpus]} uid $UID: asked for -p audit -c$cpus --gpus=1; would refuse"
    done
    job=$(queue --hold -p audit --gres=gpu:2 --spread-job)
    logged "JobId=$job " '--gpus-per-node=2 --spread-job; would change nothing; would tell: the job is not'
    scontrol update job "$job" cpuspertask=7
    logged "JobId=$job uid $UID: updated to" 'would refuse'
    [ "$(grep -c "audit: JobId=${jobs[4]} " "$GL_CLUSTER/log/slurmctld.log")" = 1 ]
    scancel "${jobs[@]}" "$job"
}

@test "under audit a user's own option still acts, and under off it is only accepted" {
    waits -p audit --gpu-locality=socket
    run -0 runs_split -p off --gpu-locality=socket,strict
    [[ $output != *gpu-locality* ]]
    gets 1 -p off --gpus=1
    gets 4 -p off --gpus=1 -c4
}

@test "naming an audited or a switched-off partition too escapes no cap" {
    refused '' -p audit,enforce --gpus=1 -c4
    refused '' -p off,enforce --gpus=1 -c4
    gets 4 -p off,audit --gpus=1 -c4
}

@test "plugstack.conf's default acts in its partitions only, and the rules win over it" {
    waits -p preset
    runs_split -p bare
    runs_split -p loose
}

@test "the environment wins over the rules and the default, and the option over all" {
    SLURM_GPU_LOCALITY=socket waits -p loose
    SLURM_GPU_LOCALITY=none runs_split -p enforce
    SLURM_GPU_LOCALITY=none runs_split -p preset
    SLURM_GPU_LOCALITY=socket runs_split -p enforce --gpu-locality=none
    SLURM_GPU_LOCALITY=none waits -p loose --gpu-locality=socket
}

@test "the level none keeps the site's sizing" {
    gets 4 -p enforce --gres=gpu:2 --gpu-locality=none
}

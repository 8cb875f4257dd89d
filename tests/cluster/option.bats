# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016,SC2154
# --gpu-locality in the three clients: what they accept, and which choice reaches a step.

load launch/steps.bash

JOB=(-N1 -n2 --gpus=2)

setup_file() {
    start_with_hardware 'PartitionName=gpu Nodes=ALL Default=YES' 'PartitionName='{ruled,audited,off}' Nodes=ALL' \
        'rules PartitionName=ruled,audited Locality=socket' \
        'rules PartitionName=audited Mode=audit' 'rules PartitionName=off Mode=off'
}

@test "each client lists the option, and refuses a wrong value with the valid ones" {
    for client in srun sbatch salloc; do
        "$client" --help | grep -e --gpu-locality=LEVEL
        launch_fails "$client" --gpu-locality=soket "${JOB[@]}" "$WHERE"
        [[ $stderr == *gpu-locality*soket*none*node*socket*numa* ]]
        launch_fails env SLURM_GPU_LOCALITY=soket "$client" "${JOB[@]}" "$WHERE"
        [[ $stderr == *SLURM_GPU_LOCALITY*soket*none*node*socket*numa* ]]
    done
    for value in '' map=plane socket,fast socket@soon socket@30,strict socket,numa $'\e[2J'; do
        launch_fails srun "--gpu-locality=$value" "${JOB[@]}" "$WHERE"
        [[ $stderr == *--gpu-locality:* && ${stderr%%$'\n'*} != *$'\e'* ]]
    done
    launch_fails sbatch <<<$'#!/bin/sh\n#SBATCH --gpu-locality=soket\ntrue'
    [[ -z $(squeue --noheader --states=all) ]]
}

@test "each client explains the option on request, and submits nothing" {
    for client in srun sbatch salloc; do
        launch "$client" --gpu-locality=help "${JOB[@]}" "$WHERE"
        [[ $output == *none*node*socket*numa*@TIME*strict*verbose*narrow*mem*nic*map=block* ]]
    done
    [[ -z $(squeue --noheader --states=all) ]]
}

@test "a step that nobody chose for is left alone, with or without GPUs" {
    launch srun "${JOB[@]}" "$WHERE"
    unbound
    [[ $stderr != *gpu-locality* ]]
    plugstack default=socket action=strict
    launch srun -pruled -n2 "$WHERE"
    unbound
    [[ $stderr != *gpu-locality* ]]
    run ! grep gpu-locality "$GL_CLUSTER"/log/g?.log
}

@test "the option binds from srun, salloc, sbatch and #SBATCH, in any letter case" {
    launch srun --gpu-locality ' Socket, VERBOSE' "${JOB[@]}" "$WHERE"
    bound
    launch salloc --gpu-locality=socket "${JOB[@]}" srun "$WHERE"
    bound
    script --gpu-locality=socket@30 "${JOB[@]}" "srun $WHERE"
    bound
    launch sbatch --parsable "${JOB[@]}" <<<$'#!/bin/sh\n#SBATCH --gpu-locality=numa\n'"srun $WHERE"
    read_output "$output"
    bound
}

@test "the option wins over the environment, that over the rules, and those over default=" {
    while read -r result preset partition variable option; do
        plugstack "default=$preset"
        launch env "SLURM_GPU_LOCALITY=${variable#-}" srun -p "$partition" \
            ${option:+"--gpu-locality=$option"} "${JOB[@]}" "$WHERE" </dev/null
        "$result"
    done <<END
bound   socket gpu   -
bound   none   ruled -
unbound socket ruled none
bound   none   gpu   socket
unbound socket ruled socket node
bound   none   gpu   none   socket
END
}

@test "a step inherits its job's choice, and may override it by option or by variable" {
    script --gpu-locality=socket "${JOB[@]}" "srun --gpu-locality=none $WHERE"
    unbound
    script --gpu-locality=socket "${JOB[@]}" "SLURM_GPU_LOCALITY=none srun $WHERE"
    unbound
    script "${JOB[@]}" "srun --gpu-locality=socket $WHERE"
    bound
    SLURM_GPU_LOCALITY=none script --gpu-locality=socket "${JOB[@]}" "srun $WHERE"
    bound
}

@test "flags without a level add to the level that would hold anyway" {
    local narrowed='0 1'
    launch srun -pruled --gpu-locality=narrow "${JOB[@]}" "$WHERE"
    bound
    [[ $(field gpus) == "$narrowed" ]]
    SLURM_GPU_LOCALITY=socket script --gpu-locality=narrow "${JOB[@]}" "srun $WHERE"
    bound
    [[ $(field gpus) == "$narrowed" ]]
    script -pruled --gpu-locality=narrow "${JOB[@]}" "srun --gpu-locality=verbose $WHERE"
    bound
    [[ $(field gpus) == "$narrowed" && $output == *'task 1: CPUs'* ]]
    for partition in gpu audited; do
        launch srun -p$partition --gpu-locality=narrow "${JOB[@]}" "$WHERE"
        unbound
        [[ $(field gpus) == "$narrowed" ]]
    done
}

@test "a level from the rules reaches a step whose srun cannot see that it has GPUs" {
    launch salloc --no-shell -pruled "${JOB[@]}"
    launch srun --jobid="$(grep -oP 'allocation \K[0-9]+' <<<"$stderr")" -n2 "$WHERE"
    bound
}

@test "and a step of a whole-node job that named no GPU, if no cgroup hides them" {
    launch salloc -pruled -N1 --exclusive srun -n2 "$WHERE"
    bound
}

@test "a choice outlives --export=NONE, whoever made it" {
    launch srun --export=NONE --gpu-locality=socket "${JOB[@]}" "$WHERE"
    bound
    launch srun --export=NONE -pruled "${JOB[@]}" "$WHERE"
    bound
    launch salloc -pruled "${JOB[@]}" srun --export=NONE "$WHERE"
    bound
    script --export=NONE -pruled "${JOB[@]}" "$(srun_in_job) $WHERE"
    bound
}

@test "a job that another submits does not inherit that one's option or rules" {
    for parent in --gpu-locality=socket -pruled; do
        script "$parent" --gpus=1 "sbatch --parsable -pgpu ${JOB[*]} --wrap='srun $WHERE'"
        read_output "$(grep -x '[0-9]*' <<<"$output")"
        unbound
    done
}

@test "default= holds only in its partitions, and a wrong argument is named and passed over" {
    plugstack default=socket partitions=ruled,gpu defualt=numa $'\r'
    launch srun "${JOB[@]}" "$WHERE"
    bound
    [[ $stderr == *'plugstack.conf: ignoring "defualt=numa"'* ]]
    plugstack default=socket partitions=gp,gpus
    launch srun "${JOB[@]}" "$WHERE"
    unbound
}

@test "Mode=audit holds back the site's level but not the user's; Mode=off ignores both" {
    plugstack default=socket
    launch srun -paudited "${JOB[@]}" "$WHERE"
    unbound
    [[ $stderr != *gpu-locality* ]]
    grep 'from=rules action=audit .* far=2 movable=2 ' "$GL_CLUSTER"/log/g?.log
    launch srun -paudited --gpu-locality=socket "${JOB[@]}" "$WHERE"
    bound
    launch srun -poff --gpu-locality=socket "${JOB[@]}" "$WHERE"
    unbound
    script -poff "${JOB[@]}" "srun $WHERE"
    unbound
}

@test "action=strict ends a far step of the user's own level, but not under Mode=audit" {
    local far=(--gpu-locality=socket --cpu-bind=none "${JOB[@]}" "$WHERE")
    plugstack action=strict
    launch_fails srun "${far[@]}"
    launch srun -paudited "${far[@]}"
    unbound
}

@test "each part of a heterogeneous job has its own choice" {
    launch srun --gpu-locality=socket "${JOB[@]}" "$WHERE" : --gpu-locality=none "${JOB[@]}" "$WHERE"
    [[ $(field cpus) == "$FIRST $SECOND $BOTH $BOTH" ]]
    script "${JOB[@]}" : -pruled "${JOB[@]}" "srun --het-group=0,1 $WHERE"
    [[ $(field cpus) == "$BOTH $BOTH $FIRST $SECOND" ]]
}

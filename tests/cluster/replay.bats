# SPDX-License-Identifier: GPL-2.0-or-later
# replay of a real slurmdbd's records, against really submitting those jobs under the rules.
# GL_REPLAY_JOBS and GL_SEED give a longer run, or another.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

RULES=('PartitionName=DEFAULT CpusPerGpu=auto MemPerGpu=auto SingleNode=yes'
    'PartitionName=gpu RequireGpu=yes MaxCpusPerGpu=auto MaxMemPerGpu=20G Locality=socket@30'
    'PartitionName=scavenger RequireGpuType=yes' 'GpuType=v100 MaxCpusPerGpu=4'
    'Feature=h100 MaxMemPerGpu=no' 'QOS=small MaxCpusPerGpu=2')

pick() {
    local choices=("$@")
    request+=" ${choices[RANDOM % $#]}"
}

# Each line is "NAME OPTION...". Jobs whose name ends in s have their options in a script.
write_requests() {
    local i request
    RANDOM=${GL_SEED:-1}
    for ((i = 0; i < ${GL_REPLAY_JOBS:-60}; i++)); do
        request=''
        pick '' --gres=gpu:{1,2} --gres=gpu:{a100,v100,l40s}:{1,2} '-N1 --gpus=3' \
            '-N2 --gpus-per-node=1' '-n2 -N1 --gpus-per-task=1' '--gres=gpu:1 -C h100' \
            '--gres=gpu:2 --constraint=a100|v100'
        pick '' '' -c{2,5,6,10,16} --cpus-per-gpu={3,5,9} --ntasks-per-node={2,7} '-n3 -c3'
        pick '' '' --mem={0,4G,30G} --mem-per-cpu=3G --mem-per-gpu={8G,24G}
        pick '' '' '' '' '' '-p scavenger' --qos=small --exclusive
        # Only a command line tells these.
        ((i % 2)) || pick '' '' '' '' '-w v1' '-x l[1-2]' --partition=scavenger,gpu
        ((i % 2)) && echo "j${i}s$request" || echo "j$i$request"
    done
}

# submit NAME OPTION...
submit() {
    if [[ $1 == *s ]]; then
        printf '#!/bin/sh\n#SBATCH %s\n' "${*:2}" >"$BATS_FILE_TMPDIR/script"
        sbatch -J "$1" "$BATS_FILE_TMPDIR/script"
    else
        sbatch -J "$1" "${@:2}" --wrap='true | true'
    fi
}

nothing_runs() {
    ! squeue --noheader --format='%T %r' | grep -qE 'RUNNING|COMPLETING|Resources|Priority|None|InvalidAccount'
}

# With the line that --help gives.
accounting() {
    eval "$(gpu-locality replay --help | sed -n '/^  sacct/,/month/{s/>month.txt//;p}')" '"$@"'
}

has_all_jobs() {
    sacct -aXnP -S now-1days -o JobName,State >states
    grep -q '^odd|COMPLETED' states && ! grep -q 'PENDING\|RUNNING' states
}

setup_file() {
    local words
    start_cluster 'site mixed' 'plugins off' \
        AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:v100,gres/gpu:l40s
    cd "$BATS_FILE_TMPDIR" || return
    printf '%s\n' "${RULES[@]}" >rules.conf
    write_requests >requests
    while read -ra words; do submit "${words[@]}" &>/dev/null || true; done <requests
    srun -J odd --gres=gpu:v100:1 -c6 sh -c $'true | true\ntrue' 2>/dev/null
    echo 'odd --gres=gpu:v100:1 -c6' >>requests
    wait_until 120 nothing_runs
    cancel_jobs
    wait_until 60 has_all_jobs
    accounting >month
    # Accounting also has some of the jobs that Slurm itself refused.
    cut -d'|' -f1 states | grep -wFf - requests >taken
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

teardown_file() {
    cluster stop
}

refused_in() {
    gpu-locality replay --rules rules.conf --refused --json "$@" | jq -r .name | sort
}

@test "sacct's other ways to print the same jobs give the same answer" {
    gpu-locality replay --rules rules.conf --json month | jq 'del(.unknown)' >answer
    [ "$(jq .jobs answer)" = "$(wc -l <taken)" ]
    columns=ReqTRES,JobName,Elapsed,State,Constraints,Timelimit,QOS,User,JobIDRaw,AllocTRES,Partition
    for style in -P -p '-P --delimiter=;' '-P --delimiter=@@' '-P --units=K'; do
        # shellcheck disable=SC2086
        sacct -a $style -S now-1days -o "$columns,SubmitLine" >other
        grep -q '[0-9].batch' other
        gpu-locality replay --rules rules.conf --json other | jq 'del(.unknown)' | diff answer -
    done
}

@test "it names the jobs that the controller refuses under the same rules" {
    refused_in month >replayed
    save gpu_locality.conf "${RULES[@]}"
    cluster plugins on
    wait_until 30 refused 'at most 4 CPUs' --gres=gpu:v100:1 -c6
    while read -ra words; do
        if ! said=$(submit "${words[@]}" --hold 2>&1) && [[ $said == *gpu-locality* ]]; then
            echo "${words[0]}"
        fi
    done <taken | sort >real
    echo "# $(wc -l <real) of $(wc -l <taken) jobs are refused;" \
        "replay differs on $(comm -3 real replayed | wc -l)" >&3
    comm -3 real replayed | while read -r name; do
        grep -h "^$name \||$name|" taken month
    done
    # Until a job starts, accounting has no trace of what a script's --exclusive would give it, or its
    # --ntasks-per-node beside a smaller -n, nor before 24.05 of its --cpus-per-gpu.
    lost='--exclusive|-n2 .*--ntasks-per-node=7'
    ! slurm_is_before 24.05 || lost+='|--cpus-per-gpu'
    grep -v COMPLETED states | cut -d'|' -f1 | grep -wFf - taken |
        sed -En "s/^(j[0-9]*s) .*($lost).*/\1/p" >untold
    # Nor does it tell --mem-per-cpu from --mem-per-gpu, if whole nodes gave as much more of both.
    jq -Rr 'capture("cpu=(?<c>\\d+).*gpu=(?<g>\\d+).*cpu=(?<C>\\d+).*gpu=(?<G>\\d+).*[|](?<name>j\\d+s)[|]") |
        .name as $name | del(.name) | map_values(tonumber) | select(.G > .g and .c * .G == .C * .g) |
        $name' month >>untold
    diff <(grep -vxFf untold real) <(grep -vxFf untold replayed)
    grep -q 's$' real
    (($(wc -l <real) < $(wc -l <taken) - 10))
}

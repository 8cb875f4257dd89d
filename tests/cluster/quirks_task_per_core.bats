#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# As quirks.bats, at a site with CR_ONE_TASK_PER_CORE and EnforcePartLimits=ALL.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load quirks.bash

setup_file() {
    start_cluster 'node g[1-2] cores=12 threads=2 gpus=4,4' 'node plain[1-2] gpus=2,2' \
        'node t1 cores=2 gpus=t4:1,1' 'SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE' \
        'EnforcePartLimits=ALL' 'PartitionName=gpu Nodes=g[1-2] Default=YES' \
        'PartitionName=stock Nodes=g[1-2]' 'PartitionName=plain Nodes=plain[1-2]' \
        'PartitionName=two Nodes=plain[1-2] DefCpuPerGPU=2' 'PartitionName=tiny Nodes=t1' \
        'PartitionName=capped Nodes=g[1-2]' 'rules PartitionName=capped MaxCpusPerGpu=4' \
        'node one[1-3] sockets=1 cores=12 threads=2 gpus=4' 'PartitionName=one Nodes=one[1-3]' \
        'node few cores=4 threads=2 gpus=2,1' 'PartitionName=few Nodes=few DefCpuPerGPU=2' \
        'node trio[1-3] cores=16 gpus=2,2' 'PartitionName=trio Nodes=trio[1-3]' \
        'PartitionName=tight Nodes=trio[1-3]' 'rules PartitionName=tight MaxCpusPerGpu=2' \
        'rules PartitionName=few CpusPerGpu=2' \
        'PartitionName=sized Nodes=g[1-2]' 'rules PartitionName=sized,tiny CpusPerGpu=5'
}
teardown_file() { cluster stop; }
teardown() { cancel_jobs; }

# keeps_size OPTION...: under either kind of hold, it gets what it gets as typed.
keeps_size() {
    local typed
    typed=$(given "$@")
    [[ $typed != nothing ]]
    is "$typed" "$(given "$@" --gpu-locality=socket)"
    is "$typed" "$(given "$@" --gpu-locality=socket@30)"
}

@test "with one task a core, a held job keeps its size" {
    local bound=--gres-flags=enforce-binding
    if ! slurm_is 23.02 23.11 24.05; then
        [[ $(given -p plain -N2 -n2 -c2 --gres=gpu:1 "$bound") != '4 2' ]]
        is nothing "$(given -N1 -n6 -c3 --gres=gpu:2 --gpus-per-socket=2 --sockets-per-node=1 "$bound")"
        is nothing "$(given -N1 -n8 -c5 --gpus-per-task=1 --gpus-per-node=8 --gpus-per-socket=4 --sockets-per-node=2)"
    fi
    keeps_size -p plain -N2 -n2 -c2 --gres=gpu:1
    if slurm_is 24.11; then is '16 4' "$(given -p plain -N1 -n2 -c2 --gres=gpu:4 "$bound")"; fi
    keeps_size -p plain -N1 -n2 -c2 --gres=gpu:4
    keeps_size -N1 -n6 -c3 --gres=gpu:2
    keeps_size -N1 -n8 -c5 --gpus-per-task=1 --gpus-per-node=8
    is '16 2' "$(given -N1 --gpus=2 --cpus-per-gpu=8 --gpu-locality=socket)"
    keeps_size -N1 -n2 --gpus=2 --cpus-per-gpu=8
    keeps_size -N1 --gpus=2 -c8
    keeps_size -p plain -N1 --gres=gpu:2 -n7 -c1
    if ! slurm_is_before 26.05; then is nothing "$(given -p two --gres=gpu:2 -n8 -N1)"; fi
    [[ $(given -p two --gres=gpu:2 -n8 --gpu-locality=socket) != nothing ]]
}

@test "with one task a core, such a job is still on one socket" {
    local job
    hold -w g1 --gres=gpu:3 -c2
    job=$(hold -w g1 --gres=gpu:2 -n2 -c2 --gpu-locality=socket)
    [[ $(gpus_of "$job") == [0-3][-,][0-3] || $(gpus_of "$job") == [4-7][-,][4-7] ]]
}

@test "with one task a core, no job passes a cap" {
    is '8 2' "$(given -p capped -N2 -n2 -c3 --gres=gpu:1)"
    is '8 2' "$(given -p capped -N1 --gres=gpu:2 --cpus-per-gpu=4 --gpu-locality=socket)"
    ! slurm_is_before 24.11 || return 0
    is '16 2' "$(given -N1 --gpus=2 --cpus-per-gpu=4)"
    is '8 2' "$(given -p capped -N1 --gpus=2 --cpus-per-gpu=4)"
    [[ $(given -p capped -N1 -n2 --gpus=2 --cpus-per-gpu=4) != '16 2' ]]
    is '16 2' "$(given -N2 -n4 --gres=gpu:1 --cpus-per-gpu=4)"
    is nothing "$(given -p capped -N2 -n4 --gres=gpu:1 --cpus-per-gpu=4)"
    [[ $(given -N2 -n2 -c4 --gres=gpu:1 --gres-flags=enforce-binding) != '8 2' ]]
    is nothing "$(given -p capped -N2 -n2 -c4 --gres=gpu:1 --gres-flags=enforce-binding)"
}

@test "with one task a core, a rule gives whole cores" {
    is '8 2' "$(given -p sized -n2 --gpus=2 -N1)"
}

@test "CPUs from a rule fit each partition of a list, even one that is too small for the job" {
    is nothing "$(given -p stock,tiny -N1 --gres=gpu:4 -c20)"
    is '4 4' "$(given -p sized,tiny -N1 --gres=gpu:4)"
}

@test "a total of GPUs that gets the fewest nodes starts on them, also with no socket to choose" {
    local request=(-p one --gpus-per-task=2 -n4 -c1)
    is nothing "$(given "${request[@]}" -N2)"
    is '8 8' "$(given "${request[@]}" --gpu-locality=socket)"
}

@test "with one task a core, a rule gives no task a part of one" {
    local request=(-p few -N1 -n6 --gpus-per-node=2)
    is nothing "$(given "${request[@]}" -c1)"
    [[ $(given "${request[@]}") == *' 2' ]]
}

@test "with one task a core, --gpus-per-task passes no cap on nodes with GPUs to spare" {
    local request=(-N3 -n3 --gpus-per-task=2 --cpus-per-gpu=2)
    if slurm_is 24.11 26.05; then [[ $(given -p trio "${request[@]}") == @(16|24)' 6' ]]; fi
    is '12 6' "$(given -p tight "${request[@]}")"
}

@test "with one task a core, an odd -c beside the job's own enforce-binding is not steered to SMT" {
    slurm_is 22.05 || skip 'this Slurm holds the job without the plugins too'
    local typed='--gpus-per-task=1 -n4 -c5 --mem=500 --gres-flags=enforce-binding'
    only_typed_is_refused 23 "$typed" -N1 --gpu-locality=node SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE \
        'node a cores=12 threads=2 gpus=2,2 Weight=10' 'node b sockets=1 cores=8 gpus=4'
}

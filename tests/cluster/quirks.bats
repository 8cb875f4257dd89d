#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Requests that the obvious rewrite would resize, or have Slurm refuse. Each test first types that
# rewrite where the plugin leaves it alone: in partition stock, or in one without rules.
# The table in rules/rewrite/quirks.c names one of them for each of its rows.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash
load quirks.bash

setup_file() {
    local shape='cores=4 threads=2 memory=64000 gres=nic:2'
    start_cluster "node g[1-2] $shape gpus=4,4" "node one sockets=1 $shape gpus=4" \
        "node few $shape gpus=1,1" 'node t[1-2] cores=12 gpus=v100:4,0' \
        "node unknown $shape gpus=4,4 affinity=no" 'PartitionName=unknown Nodes=unknown' \
        'node four sockets=4 gpus=2,0,2,0' 'PartitionName=four Nodes=four' \
        'PartitionName=kinds Nodes=g1,four' \
        'PartitionName=guess Nodes=unknown' 'rules PartitionName=guess CpusPerGpu=3' \
        'PartitionName=even Nodes=g[1-2]' 'rules PartitionName=even TasksPerNode=auto' \
        'PartitionName=gpu Nodes=g[1-2] Default=YES' 'PartitionName=mixed Nodes=g1,one' \
        'PartitionName=sizes Nodes=few,t1' 'PartitionName=typed Nodes=t[1-2]' \
        'PartitionName=stock Nodes=g[1-2]' 'rules PartitionName=stock Mode=off' \
        'PartitionName=cpus Nodes=g[1-2]' 'rules PartitionName=cpus CpusPerGpu=8' \
        'PartitionName=threads Nodes=g[1-2]' 'rules PartitionName=threads CpusPerGpu=5' \
        'PartitionName=three Nodes=g[1-2]' 'rules PartitionName=three CpusPerGpu=3' \
        'PartitionName=far Nodes=t[1-2]' 'rules PartitionName=far CpusPerGpu=8' \
        "node side[1-3] $shape gpus=0,4" 'PartitionName=sides Nodes=side[1-3]' 'PartitionName=side Nodes=side[1-2]' \
        'PartitionName=fill Nodes=side[1-2]' 'rules PartitionName=fill CpusPerGpu=4 MemPerGpu=auto' \
        'PartitionName=part Nodes=few,unknown,vague' "node vague $shape gpus=4,4 affinity=no" \
        'PartitionName=pack Nodes=t[1-2]' 'rules PartitionName=pack TasksPerNode=pack' \
        'PartitionName=small Nodes=g[1-2] DefCpuPerGPU=4' 'rules PartitionName=small CpusPerGpu=4' \
        'PartitionName=memory Nodes=g[1-2] MaxMemPerCPU=2000' \
        'PartitionName=tens Nodes=g[1-2]' 'rules PartitionName=memory,tens MemPerGpu=10G' \
        'PartitionName=capped Nodes=t[1-2],halves[1-2]' 'rules PartitionName=capped MaxCpusPerGpu=4' \
        'node halves[1-2] sockets=4 gpus=2,0,2,0 Features=h' 'PartitionName=halves Nodes=halves[1-2]' \
        'PartitionName=raised Nodes=g[1-2] MaxMemPerCPU=2000' \
        'node wide sockets=4 cores=12 threads=2 gpus=2,2,2,2' 'PartitionName=wide Nodes=wide' \
        'PartitionName=replaced Nodes=g[1-2] DefCpuPerGPU=6' 'rules PartitionName=replaced CpusPerGpu=2' \
        'node apart sockets=4 cores=12 threads=2 gpus=2,0,2,0' 'PartitionName=apart Nodes=apart' \
        'PartitionName=eight Nodes=apart' 'rules PartitionName=eight MaxCpusPerGpu=8' \
        'PartitionName=lln Nodes=halves[1-2] LLN=YES' \
        'node tiny[1-2] sockets=1 gpus=4 Features=tiny' 'PartitionName=small_first Nodes=tiny[1-2],t1' \
        'PartitionName=shares Nodes=halves[1-2]' 'rules PartitionName=shares CpusPerGpu=8' \
        'PartitionName=blind Nodes=wide,unknown' \
        'PartitionName=share Nodes=apart' 'rules PartitionName=share CpusPerGpu=16' \
        'PartitionName=strict Nodes=t[1-2]' 'rules PartitionName=strict MaxCpusPerGpu=3' \
        'PartitionName=dear Nodes=g1 MaxMemPerCPU=16000' 'rules PartitionName=dear MemPerGpu=20000' \
        'PartitionName=limit Nodes=g[1-2] MaxCPUsPerNode=6' \
        "node odd[1-2] $shape gpus=a100:3,1" 'PartitionName=odd Nodes=odd[1-2] DefCpuPerGPU=2' \
        'PartitionName=large Nodes=g1' 'rules PartitionName=large MemPerGpu=20000'
}
teardown_file() { cluster stop; }
teardown() { cancel_jobs; }

@test "CPUs from a rule add no GPU to a job that counts them by the socket" {
    only_typed_goes_wrong '16 2' -c8 '-p cpus' -N2 --gpus-per-socket=1 --sockets-per-node=1
}

@test "a node count adds no GPU to such a job where their sockets are unknown" {
    only_typed_goes_wrong '4 2' '-p unknown -N1' '-p unknown --gpu-locality=node' \
        --gpus-per-socket=2 --sockets-per-node=1 -n2 -c2
}

@test "memory from a rule does not grow with the GPUs of further sockets" {
    local job request=(-N2 -c8 --gpus-per-socket=1 --sockets-per-node=1)
    job=$(hold -p stock --mem-per-gpu=10G "${request[@]}")
    (($(job_field "$job" Mem) > 10240))
    end_job "$job"
    job=$(hold -p tens "${request[@]}")
    is 10240 "$(job_field "$job" Mem)"
}

@test "memory from a rule does not grow with the GPUs that a typed --gpus-per-task brings" {
    slurm_is_before 23.02 || skip 'the fault was not seen on this Slurm'
    run -0 cluster run 'node a[1-2] gpus=v100:4,4' 'rules MemPerGpu=1000' -- sh -c '
        ask() { salloc --no-shell -I -N1 -n1 --gpus-per-task=v100:2 --cpus-per-gpu=1 "$@"; }
        ask -w a1 --mem-per-gpu=1000
        ask -w a2
        scontrol -d show job'
    [[ $output == *'Nodes=a1 CPU_IDs=0-1 Mem=4000 '*'Nodes=a2 CPU_IDs=0-1 Mem=2000 '* ]]
}

@test "CPUs from a rule spread a total of GPUs over no more nodes, and so add no task" {
    run -0 cluster run 'node a[1-2] cores=12 gpus=1,1' 'node b threads=2 gpus=0,4 CoreSpecCount=2' \
        'PartitionName=stock Nodes=a[1-2],b' 'rules PartitionName=stock Mode=off' \
        'PartitionName=sized Nodes=a[1-2],b' 'rules PartitionName=sized CpusPerGpu=4' -- sh -c '
            salloc --no-shell -I -p stock --gpus=6 --cpus-per-gpu=4 -J typed
            squeue --noheader --format="%j has %D" && scancel --name=typed
            salloc --no-shell -I10 -p sized --gpus=6 -J ours
            squeue --noheader --format="%j has %D"'
    [[ $output == *'typed has 3'* && $output == *'ours has 2'* ]]
}

@test "memory from a rule adds no CPU above MaxMemPerCPU" {
    ! slurm_is 23.11 24.05 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '4 1' '-p memory --mem=10G' '-p memory --gpu-locality=socket' \
        --gres=gpu:1 --cpus-per-gpu=4
}

@test "--cpus-per-gpu beside another GRES is kept" {
    only_typed_goes_wrong '8 4' --ntasks-per-node=1 --gpu-locality=socket \
        -N2 --gres=gpu:2,nic:1 --cpus-per-gpu=2
}

@test "--cpus-per-gpu beside another GRES is kept, with a count of tasks" {
    slurm_is_before 25.11 || skip 'this Slurm does not run such a job on one node at all'
    only_typed_goes_wrong '8 2' -N1 --gpu-locality=socket -n2 --gres=gpu:2,nic:1 --cpus-per-gpu=4
}

@test "--ntasks-per-gpu with more CPUs than tasks starts beside nodes of one socket" {
    ! slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '4 2' '-N1 --ntasks-per-socket=4 --gres-flags=enforce-binding' \
        '-p mixed --gpu-locality=socket' --gpus=2 --ntasks-per-gpu=1 --cpus-per-gpu=2
}

@test "more tasks than --cpus-per-gpu gives CPUs start on several nodes" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '8 2' --gpus-per-node=1 --gpu-locality=socket \
        -N2 --gpus=2 --ntasks-per-node=4 --cpus-per-gpu=3
}

@test "CPUs from a rule do not strand a job with one task on each core" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '8 2' --cpus-per-gpu=5 '-p threads' \
        -N1 --gpus=2 --ntasks-per-gpu=2 --ntasks-per-core=1
}

@test "CPUs from a rule do not strand a job that uses one thread of each core" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '6 2' --cpus-per-gpu=2 '-p threads' -N1 --gpus=2 -n3 --hint=nomultithread
}

@test "a job starts on one node beside a node with too few GPUs" {
    ! slurm_is_before 26.05 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '8 4' '-p sizes -N1' '-p sizes --gpu-locality=node' \
        --gpus=4 -n3 --cpus-per-gpu=2
}

@test "a job starts on an idle node beside a busy one that Slurm tries first" {
    ! slurm_is_before 26.05 || skip 'the fault is rare on this Slurm'
    run -0 cluster run 'node a1 gpus=2,2 Weight=10' 'node a2 gpus=2,2' -- sh -c '
        salloc --no-shell -w a2 --gpus=3 -J busy
        salloc --no-shell -I --gpus=2 --cpus-per-gpu=2 -J typed -N1
        salloc --no-shell -I --gpus=2 --cpus-per-gpu=2 -J ours --gpu-locality=node
        squeue --noheader --states=RUNNING --format="%j has %N"'
    [[ $output == *'ours has a1'* && $output != *'typed has'* ]]
}

@test "a total of GPUs starts on several nodes where its CPUs need a further socket" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    only_typed_is_refused 16 '--gpus=6 -n8 -c2' \
        '-N2 --ntasks-per-node=4 --gpus-per-node=3' '--gpu-locality=socket' \
        'node a[1-2] cores=6 gpus=4,4'
    only_typed_is_refused 12 '--gpus=6 -n4 -c3' \
        '-N2 --ntasks-per-node=2 --gpus-per-node=3' '--gpu-locality=socket' \
        'node a[1-2] cores=4 gpus=4,4' 'rules TasksPerNode=auto'
    only_typed_is_refused 36 '--gpus=12 -N3 -n6 -c6' \
        '--ntasks-per-node=2' '' \
        'node a[1-4] sockets=4 cores=4 gpus=2,0,2,0' 'node b1 cores=6 threads=2 gpus=2,2' \
        'rules TasksPerNode=auto'
}

@test "a typed --gpus-per-task beside --cpus-per-gpu starts" {
    local ours=(--gpus-per-node=v100:4 --gpus-per-socket=v100:4 --sockets-per-node=1)
    only_typed_goes_wrong '8 4' "-p typed -N1 ${ours[*]} --gres-flags=enforce-binding" \
        '-p typed --gpu-locality=socket' --gpus-per-task=v100:4 -n1 --cpus-per-gpu=2
}

@test "CPUs from a rule reach each task of --ntasks-per-gpu, without a count of nodes" {
    slurm_is_before 25.05 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '16 2' -c8 '-p cpus' --gres=gpu:2 --ntasks-per-gpu=1
}

@test "more tasks than --cpus-per-gpu gives CPUs start with one task on each core" {
    ! slurm_is_before 24.11 || skip 'this Slurm gives such a job another size, or none'
    only_typed_goes_wrong '12 2' '-p typed -N1' '-p typed --gpu-locality=node' \
        --gpus=2 -n8 --cpus-per-gpu=3 --ntasks-per-core=1
}

@test "an odd -c with memory by the CPU starts on one node with SMT" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '6 2' -N1 --gpu-locality=node --gpus=2 -n2 -c3 --mem-per-cpu=100
}

@test "such a job is also taken into the queue" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job=(sbatch --begin=now+1hour --gpus=2 -n2 -c3 --wrap=true)
    run ! "${job[@]}" -p stock -N1 --mem-per-gpu=300
    "${job[@]}" --gpu-locality=node
    "${job[@]}" --gpu-locality=node -p memory
    "${job[@]}" --gpu-locality=socket --mem-per-gpu=300
}

@test "tasks that do not divide by the nodes get no more CPUs" {
    slurm_is_before 23.02 || skip 'this Slurm adds none to this request'
    only_typed_goes_wrong '8 4' \
        '-p typed --gpus-per-socket=2 --sockets-per-node=1 --gres-flags=enforce-binding' \
        '-p typed --gpu-locality=socket' -N2 -n3 --gpus-per-node=2 --cpus-per-gpu=2
}

@test "an odd -c with one task on each core starts, with SMT" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '4 1' \
        '-N1 --gpus-per-socket=1 --sockets-per-node=1 --gres-flags=enforce-binding' \
        --gpu-locality=socket --gres=gpu:1 -n1 -c3 --ntasks-per-core=1 --mem=500
}

@test "a job that asks for more sockets than have GPUs still starts" {
    only_typed_goes_wrong '1 1' '-p typed -N1 --gpus-per-node=2' '-p typed --gpu-locality=node' \
        --gpus-per-socket=1 --sockets-per-node=2 -n1
}

@test "CPUs from a rule do not strand more tasks than they serve, on a range of nodes" {
    ! slurm_is_before 23.11 || skip 'this Slurm has no such fault'
    is nothing "$(given -p stock -N1-2 --gpus-per-node=1 -n12 --cpus-per-gpu=3)"
    [[ $(given -p three -N1-2 --gpus-per-node=1 -n12) != nothing ]]
}

@test "CPUs from a rule neither double nor strand a job of --ntasks-per-node" {
    slurm_is_before 26.05 || skip 'this Slurm has no such fault'
    [[ $(given -p typed --gres=gpu:2 --ntasks-per-node=2 -c8) != *' 2' ]]
    is '12 2' "$(given -p far --gres=gpu:2 --ntasks-per-node=2)"
}

@test "CPUs from a rule are whole cores for a job with one task on each core" {
    local job
    job=$(hold -p three --gpu-locality=socket,strict --gpus=2 -n2 --ntasks-per-core=1)
    is '1 2 4' "$(size_of "$job")"
}

@test "--mincpus above the tasks' CPUs is kept" {
    only_typed_goes_wrong '2 1' \
        '-p typed -N1 --gpus-per-socket=1 --sockets-per-node=1 --gres-flags=enforce-binding' \
        '-p typed --gpu-locality=socket' --gres=gpu:1 --mincpus=2
}

@test "more tasks than --cpus-per-gpu gives CPUs start with a given count of nodes" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local held='-p typed --gpus-per-socket=1 --sockets-per-node=1 --gres-flags=enforce-binding'
    only_typed_goes_wrong '4 1' "$held" '-p typed --gpu-locality=socket' \
        -N1 --gpus=1 -n4 --cpus-per-gpu=1
    only_typed_goes_wrong '8 2' "$held" '-p typed --gpu-locality=socket' \
        -N2 --gpus=2 --ntasks-per-node=4 --cpus-per-gpu=1
}

@test "--cpus-per-gpu with one thread of each core starts, with a count of tasks" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '8 2' -N1 --gpu-locality=node \
        --gpus=2 -n2 --cpus-per-gpu=2 --hint=nomultithread
    only_typed_goes_wrong '16 4' --ntasks-per-node=2 '-p even --gpu-locality=socket' \
        -N2 --gres=gpu:2 -n4 --cpus-per-gpu=2 --hint=nomultithread
}

@test "an odd -c with the user's own enforce-binding starts on one node with SMT" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '6 2' -N1 --gpu-locality=node \
        --gpus=2 -n2 -c3 --mem-per-cpu=100 --gres-flags=enforce-binding
}

@test "CPUs from a rule take no GPU from a job that counts them by unknown sockets" {
    only_typed_goes_wrong '6 2' '-p unknown -c6' '-p guess' \
        -N1-2 --gpus-per-socket=1 --sockets-per-node=2
}

@test "a node count adds no GPU to such a job when its CPUs reach sockets without any" {
    ! slurm_is_before 24.05 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '24 2' '-p four -N1' '-p four --gpu-locality=node' \
        --gpus-per-socket=1 --sockets-per-node=2 -n12 -c2
}

@test "--cpus-per-gpu beside another GRES is kept, where a rule would spread the tasks" {
    local job=(-N2 -n4 '--gres=gpu:1,nic:1' --cpus-per-gpu=4)
    only_typed_goes_wrong "$(given -p stock "${job[@]}")" --ntasks-per-node=2 '-p even' "${job[@]}"
}

@test "--ntasks-per-gpu starts where a rule would pack its GPUs unevenly" {
    only_typed_goes_wrong '14 7' '-p typed -N2' '-p pack' -n7 -c2 --ntasks-per-gpu=1
}

@test "a job's own --gpus-per-socket keeps the nodes with one socket" {
    only_typed_goes_wrong '4 2' '-p mixed --gres-flags=enforce-binding' \
        '-p mixed --gpu-locality=socket' -N2 -n2 -c2 --gpus-per-socket=1 --sockets-per-node=1
}

@test "CPUs from a rule fit one node where --ntasks-per-node gets no other" {
    ! slurm_is_before 26.05 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '16 8' --cpus-per-gpu=4 '-p small' --gpus=8 --ntasks-per-node=2
}

@test "CPUs from a rule stay beside a total of GPUs over several nodes" {
    only_typed_goes_wrong '16 8' '-p side --cpus-per-gpu=4' '-p fill' \
        -N2 --gpus=8 --ntasks-per-node=2
}

@test "an odd -c with memory from a rule is taken into the queue" {
    local job=(sbatch --begin=now+1hour --wrap=true -n1 -c3 --gpus-per-task=1)
    run ! "${job[@]}" -p side -N1 --mem-per-gpu=1000 --gpus-per-node=1 --gpus-per-socket=1 \
        --sockets-per-node=1 --gres-flags=enforce-binding
    [[ $output == *'node configuration is not available'* ]]
    run -0 "${job[@]}" -p side --gpu-locality=socket --mem-per-gpu=1000
    [[ $(job_field "${output##* }" TresPerSocket) == *gpu:1 ]]
    run -0 "${job[@]}" -p fill --gpu-locality=socket
    is 15200M "$(job_field "${output##* }" MinMemoryNode)"
}

@test "a range of nodes does not shrink to its fewest" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job=(-N1-2 --gpus-per-node=2)
    only_typed_goes_wrong '4 4' --ntasks-per-node=1 --gpu-locality=socket "${job[@]}" -c2
    is '4 4' "$(given --gpu-locality=socket "${job[@]}" -c2 -w g1)"
    is '8 4' "$(given --gpu-locality=socket "${job[@]}" --cpus-per-gpu=2)"
}

@test "socket acts as node where only nodes without Cores= have the GPUs for a total" {
    run -0 salloc --no-shell -p part -N2 --gpus=8 --gpu-locality=socket
    [[ $output == *'socket acts as node'* ]]
}

HOLD_2='-N1 --gpus-per-node=2 --gpus-per-socket=2 --sockets-per-node=1'

# take GPUS OPTION...: an allocation on one socket of g1, as stock Slurm makes it.
take() {
    hold -p stock -w g1 -n1 "--gpus-per-node=$1" "--gpus-per-socket=$1" --sockets-per-node=1 \
        --gres-flags=enforce-binding --mem=100 "${@:2}"
}

@test "enforce-binding adds no CPU to a job with no task count" {
    ! slurm_is 23.11 24.05 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '6 4' '-p typed --gres-flags=enforce-binding' '-p typed --gpu-locality=socket' \
        -N2 --gres=gpu:2 -c3
}

@test "a job of two sockets has CPUs on both" {
    local job
    job=$(hold -p stock -N1 --gres=gpu:8 -c8 --gpu-locality=none)
    if slurm_is_before 23.02; then is 0-7 "$(job_field "$job" CPU_IDs)"; fi
    end_job "$job"
    for level in socket socket@30; do
        job=$(hold --gres=gpu:8 -c8 --gpu-locality=$level)
        is 0-3,8-11 "$(job_field "$job" CPU_IDs)"
        end_job "$job"
    done
}

@test "one CPU for a task's several GPUs starts" {
    slurm_is 23.02 || skip 'this Slurm has no such fault'
    local job=(-p halves -N1 -n1 --gpus-per-task=2)
    is nothing "$(given "${job[@]}" --gpus-per-node=2 --gpus-per-socket=2 --sockets-per-node=1)"
    is '1 2' "$(given "${job[@]}" --gpu-locality=socket)"
}

@test "a job that is offered two sockets has CPUs on both" {
    slurm_is 23.02 23.11 24.05 || skip 'this Slurm has no such fault'
    local job options=(-p kinds -N1 --gres=gpu:4 -c6)
    job=$(hold "${options[@]}" -w four --gpus-per-socket=2 --sockets-per-node=2 \
        --gres-flags=enforce-binding --gpu-locality=none)
    [[ $(job_field "$job" CPU_IDs) == 0-5* ]]
    end_job "$job"
    hold -w g1 --exclusive
    job=$(queue "${options[@]}" --gpu-locality=socket)
    wait_for_job "$job" RUNNING
    is 0-2,16-18 "$(job_field "$job" CPU_IDs)"
}

@test "--cpus-per-gpu starts on two sockets" {
    slurm_is_before 23.11 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '14 7' '--gpus-per-node=7 --ntasks-per-node=1 --gres-flags=enforce-binding' \
        --gpu-locality=socket -N1 --gpus=7 --cpus-per-gpu=2
}

@test "a -c that does not divide by the GPUs is kept under a wait limit" {
    is '7 3' "$(given -p typed --gpus=3 -n1 -c7 --gpu-locality=socket@30)"
    is '6 4' "$(given -p typed --gpus=4 -c6 --gpu-locality=socket)"
}

@test "a job with a wait limit waits for a socket that has its CPUs" {
    local job
    take 1 -c6
    take 4 -c2
    read -ra typed <<<"$HOLD_2"
    job=$(hold -p stock -w g1 "${typed[@]}" -c4)
    is 6-7,10-11 "$(job_field "$job" CPU_IDs)"
    end_job "$job"
    waits "$(queue -w g1 --gpus=2 -c4 --gpu-locality=socket@30)"
}

@test "a job with a wait limit passes over GPUs whose socket has no free core" {
    local job
    take 1 -c8
    take 4 -c2
    read -ra typed <<<"$HOLD_2"
    job=$(hold -p stock -w g1 "${typed[@]}" -n1 -c4 --cores-per-socket=2)
    is 10-13 "$(job_field "$job" CPU_IDs)"
    end_job "$job"
    job=$(queue -N2 --gres=gpu:2 -c4 --gpu-locality=socket@30)
    waits "$job"
    end_job "$job"
    # Later releases pick a single node in a way that nothing but enforce-binding keeps from this.
    if slurm_is_before 26.05; then waits "$(queue -w g1 --gpus=2 -c4 --gpu-locality=socket@30)"; fi
}

# shellcheck disable=SC2016
@test "under CR_CPU, a held job with an odd count of CPUs keeps it" {
    run -0 cluster run 'node a[1-3] cores=6 threads=2 memory=16000 gpus=2,1' \
        SelectTypeParameters=CR_CPU_Memory -- sh -c '
            ask() { salloc --no-shell -I --gpus-per-node=2 --mem-per-cpu=3000 "$@"; }
            ask -J typed -N1 -n5 --gres-flags=enforce-binding --gpus-per-socket=2 --sockets-per-node=1
            ask -J five -n5 --gpu-locality=socket
            ask -J one -c1 --gpu-locality=socket
            squeue --noheader --format="%j has %C"'
    [[ $output == *'five has 5'* && $output == *'one has 1'* && $output != *'typed has 5'* ]]
}

# shellcheck disable=SC2016
@test "a -c that MaxMemPerCPU raises does not cost a job its --gpus-per-task" {
    [[ $(sbatch --version) == *' 24.11.'[5-9]* ]] || skip 'the fault was not seen on this Slurm'
    run -0 cluster run 'node a[1-3] gpus=2,2' MaxMemPerCPU=2000 EnforcePartLimits=ANY \
        'PartitionName=open Nodes=a1' 'PartitionName=sized Nodes=a2' 'PartitionName=capped Nodes=a3' \
        'rules PartitionName=sized CpusPerGpu=4' 'rules PartitionName=capped RequireGpu=yes' -- sh -c '
            for options in "open -c2" sized "capped -c2"; do
                salloc --no-shell -I -n2 --gpus-per-task=1 --mem-per-cpu=3000 -p $options
            done
            scontrol --details --oneliner show job'
    [[ $(grep Partition=open <<<"$output") != *IDX* ]]
    [[ $(grep Partition=sized <<<"$output") == *'gpu:2(IDX'* && $output != *Partition=capped* ]]
}

# shellcheck disable=SC2016
@test "tasks of a core each that DefCpuPerGPU leaves short of cores still start" {
    slurm_is 24.11 26.05 || skip 'the fault was not seen on this Slurm'
    run -0 cluster run 'node a[1-4] gpus=3,1 affinity=no' DefCpuPerGPU=2 -- sh -c '
        salloc --no-shell -I --gpus-per-node=1 -n4 --ntasks-per-core=1 -J typed -N1
        salloc --no-shell -I --gpus-per-node=1 -n4 --ntasks-per-core=1 -J ours --gpu-locality=node
        squeue --noheader --format="%j has %C"'
    [[ $output == *'ours has 4'* && $output != *'typed has'* ]]
}

@test "an odd -c is held on nodes with SMT" {
    local job=(-w g1 --gres=gpu:1 -n1 -c5 --mem-per-cpu=100)
    take 1 -c2
    take 4 -c8
    only_typed_goes_wrong '6 1' '--gpus-per-socket=1 --sockets-per-node=1 --gres-flags=enforce-binding' \
        --gpu-locality=socket -N1 "${job[@]}"
}

@test "memory from a rule does not keep a job from a socket that has room" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    take 1 -c6
    only_typed_goes_wrong '4 2' "-w g1 ${HOLD_2/--gpus-per-node=2/} --mem-per-gpu=20000" '-p large --gpu-locality=socket' \
        --gres=gpu:2 --cpus-per-gpu=2
    is '4 2' "$(given -p dear --gpu-locality=socket --gres=gpu:2 --cpus-per-gpu=2)"
}

@test "a large --mem-per-gpu does not keep a job from sockets that have room" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    only_typed_is_refused 16 '--gpus=4 --mem-per-gpu=3000' \
        '-N1 --gpus-per-node=4 --gpus-per-socket=2 --sockets-per-node=2 --cpus-per-gpu=4' '-n8 -c2 --gpu-locality=socket' \
        'node a1 sockets=4 memory=16000 gpus=2,2,2,2 CoreSpecCount=2'
}

@test "mpirun starts as many ranks in salloc as without the rules" {
    local ranks=(printenv SLURM_TASKS_PER_NODE) stock
    stock=$(salloc --quiet -p typed --gpus=2 "${ranks[@]}")
    is "$stock" "$(salloc --quiet -p far --gpus=2 "${ranks[@]}")"
    is "$stock" "$(salloc --quiet -p far --gres=gpu:1 "${ranks[@]}")"
    is '1 8' "$(salloc --quiet -p far -n1 --gpus=1 "${ranks[@]}" SLURM_JOB_CPUS_PER_NODE | xargs)"
}

@test "a hold beside another GRES keeps the job's CPUs" {
    local job=(-N1 '--gres=gpu:4,nic:1' -n6 -c1)
    is '6 4' "$(given "${job[@]}")"
    is '6 4' "$(given "${job[@]}" --gpu-locality=socket@30)"
}

@test "a job with one CPU for a total of GPUs keeps its size" {
    slurm_is 23.02 || skip 'this Slurm has no such fault'
    local held='--gpus-per-node=4 --gpus-per-socket=4 --sockets-per-node=1 --gres-flags=enforce-binding'
    only_typed_goes_wrong '1 4' "-p typed $held" '-p typed --gpu-locality=socket' -N1 -n1 --gpus=4
    only_typed_goes_wrong '2 8' "-p typed $held" '-p typed --gpu-locality=socket' -N2 -n2 --gpus-per-task=4
}

@test "a job whose memory is above MaxMemPerCPU still starts" {
    slurm_is 24.05 || skip 'this Slurm has no such fault'
    local job=(-p raised -n2 -c2 --gpus=2 --mem-per-cpu=3000)
    is nothing "$(given "${job[@]}" -N1)"
    [[ $(given "${job[@]}") != nothing ]]
    is "$(given "${job[@]}")" "$(given "${job[@]}" --gpu-locality=socket)"
}

@test "a hold keeps the CPUs that MaxMemPerCPU adds" {
    ! slurm_is 24.05 || skip 'this Slurm does not run such a job at all'
    local job=(-p raised -N1 -n2 -c2 --gpus-per-task=1 --mem-per-cpu=3000)
    is '8 2' "$(given "${job[@]}")"
    is '8 2' "$(given "${job[@]}" --gpu-locality=socket@30)"
}

@test "an odd count of tasks with a GPU and a CPU each starts on nodes with SMT" {
    ! slurm_is_before 25.11 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '4 3' '--gpus-per-node=3 --gpus-per-socket=3 --sockets-per-node=1' \
        --gpu-locality=socket -N1 -n3 --gpus-per-task=1
}

@test "CPUs by the GPU that do not fit beside the GPUs of one node are not kept to one" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '32 4' '-p halves -N1' '-p halves --gpu-locality=node' \
        --gpus=4 -n2 --cpus-per-gpu=8
}

@test "--overcommit passes no cap" {
    ! slurm_is_before 24.11 || skip 'this Slurm gives such a job the CPUs of one task'
    local job=(-N1 --gres=gpu:1 -n6 -c2 --overcommit)
    if slurm_is 24.11; then job+=(--gres-flags=enforce-binding); fi
    is '12 1' "$(given -p typed "${job[@]}")"
    is nothing "$(given -p capped "${job[@]}")"
    slurm_is 24.11 || is '12 4' "$(given -p capped --gpus-per-task=1 -n4 -c3 --overcommit)"
}

@test "a job that would get nodes without GPUs is refused under a cap" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job=(-N2 -n2 --gpus-per-task=v100:2 --cpus-per-gpu=1)
    [[ $(given -p typed "${job[@]}") != *' 4' ]]
    is nothing "$(given -p capped "${job[@]}")"
    is nothing "$(given -p capped -N1 --gres=gpu:1 '--constraint=[h*2]')"
    is nothing "$(given -p capped -N2 --gpus=3 --sockets-per-node=2)"
    is '1 2' "$(given -p capped --gpus=2 --sockets-per-node=2)"
    is '4 2' "$(given -p capped -w halves1 -N1 -n1 --gpus=2 --sockets-per-node=2 -c4)"
}

@test "CPUs by the GPU pass no cap on nodes with unequal free GPUs" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    local job=(-x 'halves[1-2]' -N2 --gpus=4 --cpus-per-gpu=4)
    hold -p typed -w t1 --gpus=1
    [[ $(given -p typed "${job[@]}") == @(20|24)' 4' ]]
    is '16 4' "$(given -p capped "${job[@]}")"
    is nothing "$(given -p capped "${job[@]}" --gpus=5)"
}

@test "tasks of an odd -c that have a socket each start on nodes with SMT" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '12 8' '-p wide -N1 --gpus-per-node=8 --gpus-per-socket=2 --sockets-per-node=4' \
        '-p wide --gpu-locality=socket@30' --gpus-per-task=2 -n4 -c3
}

@test "a typed --gpus-per-task with fewer CPUs than the default starts" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '8 4' '-p odd -N1' '-p odd --gpu-locality=node' \
        --gpus-per-task=a100:2 -n2 --cpus-per-gpu=1
}

@test "--ntasks-per-gpu on a range of nodes keeps its CPUs" {
    local job=(-N1-2 --gpus-per-node=8 --ntasks-per-gpu=1 -c2)
    [[ $(given "${job[@]}") != nothing ]]
    is "$(given "${job[@]}")" "$(given "${job[@]}" --gpu-locality=socket)"
}

@test "idle threads do not count against MaxCPUsPerNode, so the job keeps its one node" {
    local job
    job=$(hold -p limit --gpus=2 -c4 --threads-per-core=1 --gpu-locality=socket)
    [[ "$(job_field "$job" NumNodes) $(job_field "$job" TresPerSocket)" == 1\ *gpu:2 ]]
}

@test "under CR_CPU_Memory, memory that serves an odd count of threads does not cost a job one" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    # shellcheck disable=SC2016
    cluster run 'node g1 cores=12 threads=2 gpus=2,2' SelectTypeParameters=CR_CPU_Memory -- bash -ec '
        job=(salloc --immediate --gres=gpu:2 -n2 --mem-per-cpu=3000)
        if "${job[@]}" -N1 true; then exit 1; fi
        "${job[@]}" --gpu-locality=socket true'
}

@test "a total of GPUs starts on several nodes of which it names one" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    local job=(-N2 -n2 -c4 --gpus=12 -w g2)
    is nothing "$(given -p stock "${job[@]}" --gpus-per-node=6)"
    [[ $(given "${job[@]}" --gpu-locality=socket) == *' 12' ]]
    [[ $(given "${job[@]:1}" --gpu-locality=socket) == *' 12' ]]
}

@test "a job is placed by the rule's CPUs, not by a DefCpuPerGPU that they replace" {
    local job
    is 2 "$(job_field "$(hold -p replaced --gpus=4 -n4 -c6 --gpu-locality=none)" NumNodes)"
    cancel_jobs
    job=$(hold -p replaced --gpus=4 -n4 --gpu-locality=socket)
    [[ "$(size_of "$job") $(gpus_of "$job")" == '1 4 8 '@(0-3|4-7) ]]
}

@test "a job with more nodes than GPUs runs as without the rules" {
    slurm_is_before 23.02 || skip 'this Slurm refuses such a job'
    local job=(--gpus=1 -n2 --ntasks-per-node=1)
    [[ $(given "${job[@]}") != nothing ]]
    is "$(given "${job[@]}")" "$(given -p cpus "${job[@]}")"
}

@test "--ntasks-per-core passes no cap" {
    slurm_is 22.05 24.11 || skip 'the fault was not seen on this Slurm'
    local job=(-N1 -n1 --gres=gpu:1 --cpus-per-gpu=8 --ntasks-per-core=1)
    is '16 1' "$(given -p apart "${job[@]}")"
    is nothing "$(given -p eight "${job[@]}")"
    slurm_is 24.11 || return 0
    job=(-N1 -n3 -c8 --gpus=4 --ntasks-per-core=1)
    is '48 4' "$(given -p apart "${job[@]}" --gres-flags=enforce-binding)"
    is nothing "$(given -p eight "${job[@]}" --gres-flags=enforce-binding)"
    is '24 4' "$(given -p eight "${job[@]}" --gpu-locality=socket)"
    is '12 4' "$(given -p halves -n4 -c3 --gres=gpu:4 --ntasks-per-core=1 --gpu-locality=socket)"
}

@test "GPUs that do not divide by their sockets start beside nodes without Cores=" {
    [[ $(given -p blind -n3 -c2 --gpus-per-task=1 --gpu-locality=socket) == '6 3' ]]
}

@test "on a range of nodes, the rule's CPUs fit beside each task's GPU" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    only_typed_goes_wrong '36 3' '-p apart -c16' '-p share' -N1-2 -n3 --gpus-per-task=1
}

@test "a range of nodes that the tasks narrow starts" {
    local job=(-N1-2 -n4 --ntasks-per-node=2 --gpus-per-task=1 -c2)
    [[ $(given "${job[@]}") != nothing ]]
    is "$(given "${job[@]}")" "$(given "${job[@]}" --gpu-locality=socket@30)"
}

@test "--gpus-per-task beside --cpus-per-gpu on several nodes is within a cap that it meets" {
    is '16 4' "$(given -p capped -n2 --ntasks-per-node=1 --gpus-per-task=2 --cpus-per-gpu=4)"
}

@test "CPUs from a rule do not get a total of GPUs beside --ntasks-per-node refused" {
    slurm_is_before 23.02 || skip 'the fault was not seen on this Slurm'
    only_typed_goes_wrong '12 4' --cpus-per-gpu=3 '-p three' --gpus=4 -n2 --ntasks-per-node=1
}

@test "a hold beside --ntasks-per-core starts" {
    is '8 3' "$(given -p typed --gpus-per-node=3 -N1 -n8 --ntasks-per-core=1 --gpu-locality=socket@30)"
}

@test "--gpus-per-task passes no cap on nodes that give unequal counts of GPUs" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    local job=(--gpus-per-task=1 -n6 --cpus-per-gpu=3)
    is '24 6' "$(given -p typed "${job[@]}")"
    is '18 6' "$(given -p strict "${job[@]}")"
    job=(-N2 --gpus-per-task=1 -n3 -c3 --gres-flags=enforce-binding)
    is '12 3' "$(given -p typed "${job[@]}")"
    is nothing "$(given -p strict "${job[@]}")"
}

@test "a job of several nodes starts on the least loaded ones" {
    local job=(-p lln -N2 -n6 -c2 --gpus=6)
    if slurm_is 22.05; then is nothing "$(given "${job[@]}" --gpus-per-node=3)"; fi
    [[ $(given "${job[@]}" --gpu-locality=socket) == *' 6' ]]
    job=(-p lln -N2 --gres=gpu:2 --ntasks-per-node=2 --cpus-per-gpu=1)
    is "$(given "${job[@]}")" "$(given "${job[@]}" --gpu-locality=socket)"
    [[ $(given -p lln -N2 --gres=gpu:2 --ntasks-per-gpu=2 --gpu-locality=socket) == '8 4' ]]
    [[ $(given -p lln --gpus=6 --cpus-per-gpu=2 --gpu-locality=socket) == '12 6' ]]
}

@test "a job of one CPU on each of several nodes starts on the least loaded ones with SMT" {
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    only_typed_is_refused 4 '-N2 --gres=gpu:2' '--ntasks-per-node=1 --gres-flags=enforce-binding' \
        --gpu-locality=socket 'node a[1-2] threads=2 gpus=2,2' SelectTypeParameters=CR_Core_Memory,CR_LLN
}

@test "CPUs from a rule do not keep --gpus-per-socket from the least loaded nodes" {
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    only_typed_is_refused 8 '-N2 --gpus-per-socket=1 --sockets-per-node=2 --ntasks-per-node=4' \
        '--cpus-per-gpu=3 --gpus-per-node=2' '' 'node a[1-2] cores=12 threads=2 gpus=3,1' \
        SelectTypeParameters=CR_Core_Memory,CR_LLN 'rules CpusPerGpu=3'
}

@test "tasks whose CPUs need a further socket start on unlike nodes under topology/tree" {
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    only_typed_is_refused 48 '--gpus=3 -n12 -c4' '-N3 --ntasks-per-node=4' --gpu-locality=socket \
        'node a[1-2] cores=6 threads=2 gpus=1,1 affinity=no Weight=10' 'node b[1-2] cores=12 gpus=3,1' \
        TopologyPlugin=topology/tree "copy $BATS_TEST_DIRNAME/random/topology.conf"
}

@test "a job starts on the least loaded nodes beside one whose socket lacks its CPUs" {
    ! slurm_is_before 25.11 || skip 'this Slurm has no such fault'
    only_typed_is_refused 48 '-N2 --gres=gpu:4 --ntasks-per-node=4 -c6' \
        '--gres-flags=enforce-binding' '--gpu-locality=socket' \
        'node a[1-2] cores=12 gpus=2,2' 'node b1 cores=14 gpus=5,5' \
        'PartitionName=gpu Nodes=a[1-2],b1 Default=YES LLN=YES'
}

@test "on the least loaded nodes, GPUs for each node are still kept to a socket" {
    local level job
    hold -p lln -N2 --gres=gpu:1
    for level in socket socket@30; do
        job=$(hold -p lln -N2 --gres=gpu:2 --ntasks-per-node=2 -c2 --gpu-locality=$level)
        is '2 4 8' "$(size_of "$job")"
        [[ $(gpus_of "$job") =~ ^((0-1|2-3) ?)+$ ]]
        end_job "$job"
    done
}

# shellcheck disable=SC2016
@test "CPUs from a rule add no node to a job that may land on MIG slices" {
    run -0 cluster run 'node a[1-2] threads=2 gpus=a100:3,1 CoreSpecCount=2 Weight=10' \
        'node m cores=14 gpus=a100_1g.5gb:5,5' 'rules CpusPerGpu=16' -- sh -c '
            salloc --no-shell -I --gres=gpu:4 --ntasks-per-node=2 -J typed -c14
            squeue --noheader --format="%j has %D" && scancel --name=typed && sleep 2
            salloc --no-shell -I --gres=gpu:4 --ntasks-per-node=2 -J ours
            squeue --noheader --format="%j has %D, with %C"'
    [[ $output == *'ours has 1, with 28'* ]]
    if slurm_is 22.05; then [[ $output == *'typed has 2'* ]]; fi
}

@test "a job that Slurm spreads over the small nodes which it prefers still starts" {
    local job=(-p small_first --gpus=1 -n12 --prefer=tiny)
    [[ $(given "${job[@]}") != nothing ]]
    is nothing "$(given "${job[@]}" -N1)"
    is "$(given "${job[@]}")" "$(given "${job[@]}" --gpu-locality=socket)"
}

@test "CPUs from a rule do not spread a job that has its own enforce-binding" {
    local job=(--gpus=2 --gres-flags=enforce-binding)
    if slurm_is 22.05; then is 2 "$(job_field "$(hold -p halves "${job[@]}" --cpus-per-gpu=8)" NumNodes)"; fi
    cancel_jobs
    is 1 "$(job_field "$(hold -p shares "${job[@]}")" NumNodes)"
}

@test "a job is not kept to so few nodes that its CPUs cannot lie beside its GPUs" {
    local job=(-p sides --gpus=6 --cpus-per-gpu=3)
    if slurm_is 22.05; then is nothing "$(given "${job[@]}" -N2)"; fi
    [[ $(given "${job[@]}") != nothing ]]
    is "$(given "${job[@]}")" "$(given "${job[@]}" --gpu-locality=socket)"
}

@test "CPUs by the GPU pass no cap on nodes of which only some have SMT" {
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    ((EUID == 0)) || skip 'it takes root to submit as an ordinary user'
    # It takes nodes that are partly full in just this way.
    local try=(env PYTHONPATH=tests/harness tests/cluster/random/adversary.py --seed 1107 --only 204)
    "${try[@]}" --stock | jq --exit-status '.past_a_cap == 1'
    "${try[@]}" | jq --exit-status '.started == 1 and .past_a_cap == 0'
}

@test "a total of GPUs gets no nodes without GPUs beside its --nodelist under a cap" {
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    run -0 cluster run 'node a[1-2] gpus=2,2' SelectTypeParameters=CR_CPU_Memory \
        'PartitionName=open Nodes=a[1-2] Default=YES' 'PartitionName=capped Nodes=a[1-2]' \
        'rules PartitionName=capped MaxCpusPerGpu=4' -- sh -c '
            salloc --no-shell -w a1 --gres=gpu:3
            salloc --no-shell -I -p capped -w a1 --gpus=3 -n1 -c6
            salloc --no-shell -I -w a1 --gpus=3 -n1 -c6
            squeue --noheader --format="%P has %D"'
    [[ $output == *'open has 2'* && $output != *'capped has'* ]]
}

@test "CPUs by the GPU that do not fit beside the GPUs start on an idle node beside a busy one" {
    slurm_is 24.11 26.05 || skip 'the fault was not seen on this Slurm'
    run -0 cluster run 'node a[1-2] gpus=0,4' TopologyPlugin=topology/tree \
        SelectTypeParameters=CR_CPU_Memory DefMemPerCPU=100 \
        "copy $BATS_TEST_DIRNAME/random/topology.conf" -- sh -c '
            salloc --no-shell -w a1 -c4 -J busy
            salloc --no-shell -I --gpus=4 -n3 --cpus-per-gpu=4 -J typed -N1
            salloc --no-shell -I --gpus=4 -n3 --cpus-per-gpu=4 -J ours --gpu-locality=node
            squeue --noheader --states=RUNNING --format="%j has %N %C"'
    [[ $output == *'ours has a2 16'* && $output != *'typed has'* ]]
}

@test "no addition takes a job past what MaxCPUsPerNode leaves beside the system's cores" {
    slurm_is 24.11 || skip 'the fault was not seen on this Slurm'
    run -0 cluster run 'node a[1-4] gpus=2,2 CoreSpecCount=2' \
        'PartitionName=stock Nodes=a[1-4] MaxCPUsPerNode=6' 'rules PartitionName=stock Mode=off' \
        'PartitionName=part Nodes=a[1-4] MaxCPUsPerNode=6' \
        'rules PartitionName=part SingleNode=yes CpusPerGpu=3' -- sh -c '
            salloc --no-shell -I -p stock -J typed -N1 -n6 --gres=gpu:1
            salloc --no-shell -I -p stock -J typed -N1 -n2 -c3 --gpus-per-task=1
            salloc --no-shell -I -p part -J spread -x a3 -n6 --gres=gpu:1
            salloc --no-shell -I -p part -J sized -w a3 -N1 -n2 --gpus-per-task=1
            squeue --noheader --states=RUNNING --format="%j has %D %C"'
    [[ $output == *'spread has 2 6'* && $output == *'sized has 1 4'* && $output != *'typed has'* ]]
}

# shellcheck disable=SC2016
@test "more tasks than a total of GPUs has CPUs pass no cap" {
    ! slurm_is_before 24.11 || skip 'this Slurm has no such fault'
    run -0 cluster run 'node a[1-4] cores=6 gpus=4,4' SelectTypeParameters=CR_CPU_Memory \
        'PartitionName=open Nodes=a[1-2] MaxCPUsPerNode=6' \
        'PartitionName=capped Nodes=a[3-4] MaxCPUsPerNode=6' \
        'rules PartitionName=capped MaxCpusPerGpu=4' -- sh -c '
            for partition in open capped; do
                salloc --no-shell -I -p $partition --gpus=2 -n8 --cpus-per-gpu=3
            done
            squeue --noheader --format="%P has %C"'
    [[ $output == *'open has 12'* && $output == *'capped has 8'* ]]
}

@test "--ntasks-per-gpu with enforce-binding passes no cap on several nodes" {
    slurm_is 22.05 || skip 'the fault was not seen on this Slurm'
    local job=(-x 'halves[1-2]' -N2 --ntasks-per-gpu=1 -c4 --gres-flags=enforce-binding)
    [[ $(given -p typed "${job[@]}" --gpus=2) == @(16|24)' 2' ]]
    is '8 2' "$(given -p capped "${job[@]}" --gpus=2)"
    [[ $(given -p capped "${job[@]}" --gpus-per-node=1) == @(nothing|'8 2') ]]
}

@test "a node count does not get CPUs by the GPU refused for a small partition of the job's list" {
    slurm_is 22.05 || skip 'this Slurm refuses the job anyway'
    run -0 cluster run 'node a[1-2] gpus=2,2' 'PartitionName=gpu Nodes=ALL Default=YES' \
        'PartitionName=small Nodes=ALL MaxCPUsPerNode=6' EnforcePartLimits=ALL -- sh -c '
        salloc --no-shell -I -p gpu,small -n2 --gpus-per-task=2 --cpus-per-gpu=4 --gpu-locality=node
        squeue --noheader --format="has %D %C"'
    [[ $output == *'has 1 16'* ]]
}

# shellcheck disable=SC2016
@test "a job that a rule cannot size keeps DefCpuPerGPU" {
    slurm_is_before 26.05 || skip 'this Slurm never starts the job'
    run -0 cluster run 'node a[1-2] cores=4 gpus=1,1 CoreSpecCount=2' DefCpuPerGPU=2 \
        'rules CpusPerGpu=auto' -- sh -c '
        for tasks in 2 4; do
            salloc -I --gpus=4 --ntasks-per-node=$tasks squeue --noheader -tR --format="$tasks has %C"
        done'
    [[ $output == *'2 has 8'*'4 has 8'* ]]
}

@test "on the least loaded nodes, a job of one node waits for a socket that has a free core" {
    run -0 cluster run 'node a1 gpus=2,1' 'PartitionName=gpu Nodes=a1 Default=YES LLN=YES' -- sh -c '
        salloc --no-shell -c8 -mblock:block
        salloc -I --gres=gpu:2 -c4 -N1 --gpus-per-socket=2 --sockets-per-node=1 echo typed ran
        salloc -I --gres=gpu:2 -c4 --gpu-locality=socket echo ours ran || echo ours waits'
    [[ $output == *'typed ran'*'ours waits'* ]]
}

@test "under CR_CPU, a task with a GPU and one CPU starts on nodes with SMT" {
    ! slurm_is_before 25.11 || skip 'this Slurm has no such fault'
    only_typed_is_refused 1 '-n1 --gpus-per-task=1' \
        '-N1 --gpus-per-node=1 --gpus-per-socket=1 --sockets-per-node=1' '--gpu-locality=socket' \
        'node a1 cores=4 threads=2 gpus=4,4' SelectTypeParameters=CR_CPU_Memory
}

# shellcheck disable=SC2016
@test "a rule's memory does not grow with the GPUs that a typed --gpus-per-task gets unasked" {
    slurm_is_before 23.02 || skip 'this Slurm has no such fault'
    run -0 cluster run 'node a[1-2] gpus=a100:2,2' 'rules MemPerGpu=6000' -- sh -c '
        job="-I -N2 -n2 --gpus-per-task=a100:1 --cpus-per-gpu=3"
        salloc $job --mem-per-gpu=6000 scontrol -d show job
        echo with the rule
        salloc $job sh -c "scontrol -d show job \$SLURM_JOB_ID"'
    [[ ${output%with the rule*} =~ \ Mem=(12|18|24)000 ]]
    [[ ${output#*with the rule} =~ \ Mem=[0-9]{3,4}\  ]]
}

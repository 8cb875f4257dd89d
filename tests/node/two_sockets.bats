#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016,SC2154
# CPUs 0-3 with GPUs 0 and 1, and CPUs 4-7 with GPUs 2 and 3. The tests run in order: each keeps
# the Slurm of the one before, or starts another.

load tasks.bash

setup_file() {
    boot_with_probe 'PartitionName=ruled Nodes=n1' \
        'rules PartitionName=ruled Locality=socket CpusPerGpu=auto'
}

teardown_file() {
    node stop
}

@test "Slurm alone leaves tasks far from their GPUs" {
    node plugstack off
    launch srun -n4 -c2 --gpus=4 where
    is on 'local far far local'
    launch salloc --exclusive --gpus=4 srun -n4 where
    is cpus '0-7 0-7 0-7 0-7'
    node plugstack
}

@test "a step that asks for nothing is left as it is" {
    launch srun -n4 -c2 --gpus=4 where
    is on 'local far far local'
    is told '/// /// /// ///'
    told 0
}

@test "socket puts each task beside its GPU, which it is told, and hides no GPU" {
    launch srun --gpu-locality=socket -n4 -c2 --gpus=4 where
    all_local 4 2
    is gpus '0,1,2,3 0,1,2,3 0,1,2,3 0,1,2,3'
    is memory 'default default default default'
    is told '0/0/0/yes 1/0/0/yes 2/1/1/yes 3/1/1/yes'
    told 0
    logged 'level=socket from=user action=bind tasks=4 local=2 moved=2 .* far=0 .* result=ran$'
}

@test "tasks with a GPU of their own are put beside it" {
    launch srun --gpu-locality=socket -n4 -c2 --gpus-per-task=1 where
    all_local 4 2
}

@test "more tasks than GPUs take them in turn, and are told once that this was a guess" {
    launch srun --gpu-locality=socket -n8 -c1 --gres=gpu:4 where
    all_local 8 1
    told 1 map=block
    is_in_manual
    launch srun --gpu-locality=socket,map=block -n8 -c1 --gres=gpu:4 where block
    all_local 8 1
    told 0
    logged 'moved=[1-8]'
}

@test "the site's level moves no task whose GPU only the program knows, and calls none local" {
    node plugstack default=socket
    launch srun -n8 -c1 --gpus=4 -m block:block where block
    all_local 8 1
    [[ $(field told) != *yes* ]]
    logged 'local=0 moved=0 spread=8 .*cause=no-map'
    launch srun --gpu-locality=map=block -n8 -c1 --gpus=4 where block
    all_local 8 1
    logged 'from=plugstack .*moved=[1-8]'
    node plugstack
}

@test "with --gpu-bind=closest and narrow, each GPU has a task" {
    launch srun --gpu-locality=socket,narrow -n4 -c2 --gpus=4 --gpu-bind=closest where
    [[ $(field gpus | tr ' ' '\n' | sort | paste -sd' ') == '0 1 2 3' ]]
    all_local 4 2
}

@test "tasks that start with one mask are each narrowed" {
    launch salloc --gpu-locality=socket --exclusive --gpus=4 srun -n4 where
    all_local 4 2
}

@test "one task with all the GPUs keeps all its CPUs, even under strict" {
    launch salloc -n1 -c8 --gpus=4 srun --gpu-locality=socket,strict,narrow -c8 where
    is cpus 0-7
    is gpus 0,1,2,3
    told 0
}

@test "narrow, mem and verbose: one GPU, its memory, and one line a task" {
    launch srun --gpu-locality=socket,narrow,mem,verbose -n4 -c2 --gpus=4 where
    is gpus '0 1 2 3'
    all_local 4 2
    is memory 'prefer:0 prefer:0 prefer:1 prefer:1'
    is told '0/0/0/yes 0/0/0/yes 0/1/1/yes 0/1/1/yes'
    told 4
    is_in_manual
}

@test "a binding or a memory policy that the user spelled out stays" {
    launch srun --gpu-locality=socket,mem -n4 -c2 --gpus=4 --cpu-bind=map_cpu:7,6,1,0 \
        --mem-bind=map_mem:0 where
    is cpus '7 6 1 0'
    is memory 'bind:0 bind:0 bind:0 bind:0'
    told 1 '4 of 4 tasks far.*--cpu-bind'
    launch srun --gpu-locality=socket -n4 -c2 --gpus=4 --cpu-bind=none where
    is cpus '0-7 0-7 0-7 0-7'
}

@test "the site's level is not held back by a binding that srun derived; it yields to --cpu-bind" {
    node plugstack default=socket action=strict
    launch srun -n4 -c2 --gpus=4 --cpu-bind=cores where
    some_not_local
    told 0
    launch srun -n4 -c2 --gpus=4 --threads-per-core=1 where
    all_local 4 2
    launch srun -n4 -c2 --gpus=4 --cpu-bind=cores --gpu-locality=socket where
    all_local 4 2
}

@test "but not where each task has one GPU of its own" {
    local request=(-n4 -c2 --gpus-per-task=1 '--gpu-bind=map_gpu:3,2,1,0' --cpu-bind=cores where)
    node plugstack off
    launch srun "${request[@]}"
    some_not_local
    node plugstack default=socket
    launch srun "${request[@]}"
    all_local 4 2
}

@test "action=audit moves nothing, and says once what is far" {
    node plugstack default=socket,mem,narrow action=audit
    launch srun -n4 -c2 --gpus=4 where
    is on 'local far far local'
    is memory 'default default default default'
    is gpus '0,1,2,3 0,1,2,3 0,1,2,3 0,1,2,3'
    told 1 '2 of 4 tasks far'
    logged 'action=audit .* moved=0 .* far=2 movable=2 '
}

@test "a batch script keeps its CPUs, and its steps inherit its choice without its environment" {
    local nothing=NONE
    # For NONE, Slurm logs in as the user, which 26.05 cannot do on this node.
    slurm_is_before 26 || nothing=NIL
    node plugstack
    script --gpu-locality=socket --export="$nothing" -n4 -c2 --gpus=4 \
        'grep Cpus_allowed_list /proc/self/status; srun -n4 -c2 /share/bin/where'
    [[ $output == *Cpus_allowed_list:?0-7* ]]
    all_local 4 2
    told 0
}

@test "a real MPI program keeps the binding after MPI_Init" {
    launch srun --mpi=list
    [[ $output$stderr == *pmix* ]] || skip 'this Slurm was packaged without PMIx'
    mpicc -D_GNU_SOURCE -o "$GL_NODE/share/bin/mpi_where" "$BATS_TEST_DIRNAME/mpi_where.c"
    launch srun --gpu-locality=socket --mpi=pmix -n4 -c2 --gpus=4 \
        env OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 mpi_where
    all_local 4 2
    logged moved=2
}

@test "without the GPUs in sysfs tasks run as Slurm bound them, or under strict not at all" {
    node root mount -t tmpfs empty /sys/class/drm
    launch srun --gpu-locality=socket -n4 -c2 --gpus=4 \
        sh -c 'echo rank=$SLURM_PROCID cpus=$(grep Cpus_allowed_list /proc/self/status | cut -f2)'
    is cpus '0-1 4-5 2-3 6-7'
    told 1 'beside no known GPU'
    launch_fails srun --gpu-locality=socket,strict -n2 -c2 --gpus=2 echo rank=
    told 1 'strict ends the step'
    node root umount /sys/class/drm
    node_is_not_drained
}

@test "a script, its step and a bare srun can use the CPUs that a rule derived" {
    script -pruled --gpus=2 'SLURM_PROCID=0 where; srun where'
    [[ $(field cpus) =~ ^(0-3 0-3|4-7 4-7)$ ]]
    is on 'local local'
    launch srun -pruled --gpus=1 where
    all_local 1 2
}

@test "a level from the rules reaches a step without its environment, and without that file" {
    launch salloc --no-shell -pruled -n4 -c2 --gpus=4
    job=$(grep -oP 'allocation \K[0-9]+' <<<"$stderr")
    node root rm /etc/slurm/gpu_locality.conf
    launch srun --jobid="$job" --export=NONE -n4 -c2 --gpus=4 /share/bin/where
    all_local 4 2
    logged from=rules
}

@test "with the sockets swapped in gres.conf, the hardware wins" {
    node slurm 'plugins spank' 'affinity swapped'
    local request=(-n4 -c2 --gpus-per-task=1 --gpu-bind=single:1 where)
    launch srun "${request[@]}"
    is on 'far far far far'
    launch srun --gpu-locality=socket "${request[@]}"
    all_local 4 2
    launch srun --gpu-locality=socket -n4 -c2 --gpus-per-task=1 where
    all_local 4 2
}

@test "a step with no CPU beside its GPUs stays inside its own, and is told once" {
    launch srun --gpu-locality=socket -n2 -c2 --gpus=2 --gres-flags=enforce-binding -m block:block where
    is on 'far far'
    is told '0/0/0/no 1/0/0/no' || is told '0/1/1/no 1/1/1/no'
    told 1 '2 of 2 tasks far.*no CPU.*--exclusive'
    told 1
    [[ $stderr != *--gpu-locality* ]]
    logged 'far=2 .*cause=no-cpus result=ran'
}

@test "only a job that did not have the option is advised to give it" {
    launch salloc -n2 -c2 --gpus=2 --gres-flags=enforce-binding -m block:block \
        srun --gpu-locality=socket -n2 -c2 where
    told 1 '2 of 2 tasks far.*no CPU.*--gpu-locality=socket'
    is_in_manual
}

@test "strict ends a far step or batch script before it runs, and drains no node" {
    launch_fails srun --gpu-locality=socket,strict -n1 -c2 --gpus=1 --gres-flags=enforce-binding where
    told 1 'strict ends the step'
    logged result=ended
    node plugstack default=socket action=strict
    script -n1 -c2 --gpus=1 --gres-flags=enforce-binding where
    [[ $output == *'strict ends the step'* && $output != *rank=* ]]
    node_is_not_drained
}

# Here no job_submit plugin runs, whose own requests would be counted.
@test "a step of a whole-node job whose GPUs a cgroup hides does not ask the controller for its job" {
    requests() { node exec sdiag | grep -oP 'REQUEST_JOB_INFO_SINGLE.*count:\K\d+' || true; }
    before=$(requests)
    launch salloc --exclusive srun --gres=none sh -c '! test -r /dev/dri/renderD128'
    [[ $(requests) == "$before" ]]
}

@test "tasks are bound without cgroups, and without Cores= in gres.conf" {
    node slurm 'plugins spank' 'cgroup none' 'affinity no'
    launch srun --gpu-locality=socket -n4 -c2 --gpus-per-task=1 where
    all_local 4 2
    logged 'moved=[1-4]'
}

@test "a whole-node job that named no GPU is bound to those that it can open" {
    launch salloc --gpu-locality=socket --exclusive srun -n4 where
    all_local 4 2
}

@test "without a cpuset to stop it, a task still takes no CPU of another job" {
    launch salloc -n1 -c4 -m block:block bash -c 'unset "${!SLURM_@}"
        srun --gpu-locality=socket -n2 -c2 --gpus=2 where'
    is on 'far far'
    [[ $(field cpus) =~ ^(4-5 6-7|6-7 4-5)$ ]]
}

@test "HIP_VISIBLE_DEVICES counts in what ROCR_VISIBLE_DEVICES has left" {
    launch salloc --exclusive --gpus=4 env HIP_VISIBLE_DEVICES=3,0 \
        srun --gpu-locality=socket -n2 --gpus=4 where
    [[ $(field cpus) =~ ^[4-7]-[4-7]\ [0-3]-[0-3]$ ]]
}

@test "tasks are bound under cgroup v1" {
    run node slurm 'plugins spank' 'cgroup v1' 'affinity swapped'
    if [[ $output == *'this kernel has no'* ]]; then skip "$output"; fi
    ((status == 0))
    launch srun --gpu-locality=socket -n4 -c2 --gpus-per-task=1 --gpu-bind=single:1 where
    logged moved=4
    all_local 4 2
}

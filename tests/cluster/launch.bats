# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016,SC2154
# What the emulated node cannot show: NVIDIA's variables, steps on several nodes, and many steps.

load launch/steps.bash

JOB=(-N1 -n2 --gpus=2)

setup_file() {
    start_with_hardware 'plugins spank'
}

@test "without the controller's plugin, a job's choice still reaches its steps" {
    script --gpu-locality=socket --export=NONE "${JOB[@]}" "$(PATH=${PATH#*:} command -v srun) $WHERE"
    bound
    launch salloc --gpu-locality=socket "${JOB[@]}" srun --export=NONE "$WHERE"
    bound
}

@test "without the controller's plugin, each part of a heterogeneous job has its own choice" {
    launch srun "${JOB[@]}" "$WHERE" : --gpu-locality=socket "${JOB[@]}" "$WHERE"
    [[ $(field cpus) == "$BOTH $BOTH $FIRST $SECOND" ]]
}

@test "CUDA_VISIBLE_DEVICES changes only with narrow" {
    launch srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    [[ $(field gpus) == '0,1 0,1' ]]
    launch srun --gpu-locality=socket,narrow "${JOB[@]}" "$WHERE"
    [[ $(field gpus) == '0 1' ]]
    bound
}

@test "each node of a step is bound, and logs one line" {
    launch srun --gpu-locality=socket -N2 --ntasks-per-node=2 --gpus-per-node=2 --job-name=two "$WHERE"
    [[ $(field cpus) == "$FIRST $SECOND $FIRST $SECOND" ]]
    job=$(squeue --noheader --states=all --name=two --format=%i)
    [[ $(grep -c "gpu-locality: job=$job step=0 .* tasks=2 local=0 moved=2 " "$GL_CLUSTER"/log/g?.log) == *:1*:1 ]]
}

@test "a task's variables are not handed on to a step that it starts" {
    launch srun --gpu-locality=socket -n1 --gpus=1 sh -c \
        'env | grep -c ^GPU_LOCALITY_; srun --overlap --gpu-locality=none env | grep -c ^GPU_LOCALITY_; true'
    [[ $output == $'6\n0' ]]
}

@test "Slurm's own mask, inherited from an outer step, is not the user's binding" {
    outer=(env 'SLURM_CPU_BIND=quiet,mask_cpu:0xF' SLURM_CPU_BIND_LIST=0xF)
    launch "${outer[@]}" srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    bound
    launch "${outer[@]}" SLURM_CPU_BIND=none srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    unbound
}

@test "strict on one part of a heterogeneous step ends the other" {
    launch_fails srun --gpu-locality=socket,strict --cpu-bind=none "${JOB[@]}" "$WHERE" : -n1 sleep 600
    [[ $stderr == *'strict ends the step'* ]]
    no_node_is_drained
}

@test "a task that never arrives holds the others up only until the limit" {
    [[ ${GL_SLOW:-} ]] || skip 'it waits for 20 seconds; make test-launch runs it'
    cc -shared -fPIC -o "$GL_CLUSTER/lib/lose_task.so" "$BATS_TEST_DIRNAME/launch/lose_task.c"
    sed -i '1i required lose_task.so' "$GL_CLUSTER/etc/plugstack.conf"
    launch srun --gpu-locality=socket -N1 -n3 --gpus=2 "$WHERE"
    unbound
    [[ $(grep -c 'not all had started' <<<"$stderr") == 1 ]]
}

@test "without the CPUs in sysfs tasks run as they are, or under strict not at all" {
    online=/proc/$(cluster pid)/root/sys/devices/system/cpu/online
    mv "$online"{,.away}
    launch srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    unbound
    [[ $(grep -c 'cannot read /sys/devices/system/cpu/online' <<<"$stderr") == 1 ]]
    launch_fails srun --gpu-locality=socket,strict "${JOB[@]}" "$WHERE"
    launch sbatch --parsable --gpu-locality=socket,strict "${JOB[@]}" --wrap=true
    wait_for_job "$output" FAILED
    mv "$online"{.away,}
    no_node_is_drained
}

@test "odd options and environments hang no step and drain no node" {
    python3 "$BATS_TEST_DIRNAME/launch/odd_steps.py" "${GL_ODD_STEPS:-40}" "${GL_SEED:-1}" | sed "s/^/# /" >&3
    ((PIPESTATUS[0] == 0))
    no_node_is_drained
    launch srun --gpu-locality=socket -N2 --ntasks-per-node=2 --gpus-per-node=2 "$WHERE"
    [[ $(field cpus) == "$FIRST $SECOND $FIRST $SECOND" ]]
}

@test "strict on one node ends the step on a node that saw no fault, and the job goes on" {
    launch salloc -N2 -n3 --gpus-per-node=2 sh -c \
        '! srun --gpu-locality=socket,strict --cpu-bind=none sleep 600 && srun echo next'
    [[ $(grep -c 'strict ends the step' <<<"$stderr") == 1 && $output == *next* ]]
    no_node_is_drained
}

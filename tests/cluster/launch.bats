# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016,SC2154
# What the emulated node cannot show: NVIDIA's variables, steps on several nodes, and many steps.

load launch/steps.bash

JOB=(-N1 -n2 --gpus=2)

setup_file() {
    start_with_hardware 'plugins spank'
}

@test "without the controller's plugin, a job's choice still reaches its steps" {
    script --gpu-locality=socket --export=NONE "${JOB[@]}" "$(srun_in_job) $WHERE"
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

# asks COUNT COMMAND...: the controller gets so many requests for one job's record.
asks() {
    requests() { sdiag | awk '$1 == "REQUEST_JOB_INFO_SINGLE" { sub(/.*count:/, ""); n = $1 } END { print n + 0 }'; }
    local before
    before=$(requests)
    launch "${@:2}"
    (($(requests) == before + $1))
}

@test "an srun without GPUs does not ask the controller for its job" {
    plugstack default=socket
    asks 0 srun -n1 true
    asks 0 srun -n1 --gres=gpu:0 true
    asks 0 srun -n1 true --gpus 2
    asks 0 salloc -n1 srun true --gres=gpu:2
    asks 0 salloc -n1 --gpus=1 srun --gres=none true
}

@test "a step with GPUs asks once for all its nodes, however they were spelled" {
    plugstack default=socket
    asks 1 srun -N2 --gpus-per-node=1 true
    asks 1 srun -N 2 -G 2 true
    asks 1 salloc -N2 --gres gpu:1 srun true
    SALLOC_GRES=gpu:1 asks 1 salloc -N2 srun true
}

@test "each task is told its nearest card, and only nic gives that to UCX" {
    local print=(sh -c 'echo rank=$SLURM_PROCID nic=$GPU_LOCALITY_NIC ucx=$UCX_NET_DEVICES')
    launch srun --gpu-locality=socket "${JOB[@]}" "${print[@]}"
    [[ $(field nic) == 'mlx5_0 mlx5_1' && $output != *ucx=m* ]]
    UCX_NET_DEVICES=all launch srun --gpu-locality=socket,nic "${JOB[@]}" "${print[@]}"
    [[ $(field ucx) == 'mlx5_0:1 mlx5_1:1' ]]
    launch srun --gpu-locality=socket,nic -n1 --gpus=1 srun --overlap --gpu-locality=none "${print[@]}"
    [[ $output == 'rank=0 nic= ucx=' ]]
    plugstack default=socket,nic
    UCX_NET_DEVICES=all launch srun "${JOB[@]}" "${print[@]}"
    [[ $(field ucx) == 'all all' ]]
}

@test "a task that is spread over both sockets is not called local" {
    launch srun --gpu-locality=socket,verbose -n1 --gpus=2 sh -c '"$WHERE"; env'
    [[ $(field cpus) == "$BOTH" ]]
    [[ $stderr == *'task 0: '*'kept, for several GPUs'* && $stderr != *'already local'* ]]
    [[ $(grep ^GPU_LOCALITY_ <<<"$output") == GPU_LOCALITY_LEVEL=socket ]]
}

@test "a script on several nodes is told nothing that holds on its own node only" {
    script --gpu-locality=socket -N1 --gpus-per-node=1 env
    [[ $output == *GPU_LOCALITY_PCI=* ]]
    script --gpu-locality=socket -N2 --gpus-per-node=1 env
    [[ $(grep ^GPU_LOCALITY_ <<<"$output") == GPU_LOCALITY_LEVEL=socket ]]
}

@test "unlike cards are left alone and told, unless CUDA counts them in PCI order" {
    information=/proc/$(cluster pid)/root/proc/driver/nvidia/gpus/0000:11:00.0/information
    sed -i 's/Model: A/Model: B/' "$information"
    launch srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    unbound
    [[ $stderr == *'unlike models'*CUDA_DEVICE_ORDER=PCI_BUS_ID* ]]
    CUDA_DEVICE_ORDER=PCI_BUS_ID launch srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    bound
    sed -i 's/Model: B/Model: A/' "$information"
}

@test "where the firmware is silent, Cores= of gres.conf places a GPU" {
    local root gres=$GL_CLUSTER/etc/gres.conf
    root=/proc/$(cluster pid)/root
    rename_masks() { for n in 0 1; do mv "$root/sys/bus/pci/devices/0000:${n}1:00.0/local_cpus"{"$1","$2"}; done; }
    rename_masks '' .away
    mv "$gres"{,.away}
    launch srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    unbound
    [[ $stderr == *'does not say where its GPU is'* ]]
    printf '%s\n' 'NodeName=other Name=gpu File=/dev/nvidia[0-1] Cores=0' \
        'NodeName=g[1-2] Name=gpu File=/dev/nvidia0 Cores=1' 'name=GPU File=/dev/nvidia1 cores=0' >"$gres"
    launch srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    [[ $(field cpus) == "$SECOND $FIRST" ]]
    rename_masks .away ''
    launch srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    bound
    mv "$gres"{.away,}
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
    [[ $output == $'7\n0' ]]
}

@test "Slurm's own mask, inherited from an outer step, is not the user's binding" {
    outer=(env 'SLURM_CPU_BIND=quiet,mask_cpu:0xF' SLURM_CPU_BIND_LIST=0xF)
    launch "${outer[@]}" srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    bound
    launch "${outer[@]}" SLURM_CPU_BIND=none srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    unbound
}

@test "--cpu-bind counts in any part of srun's command line, but not among the program's words" {
    local own=(--gpu-locality=socket "${JOB[@]}")
    launch srun -n1 true : --cpu-bind=none "${own[@]}" "$WHERE"
    unbound
    plugstack default=socket
    launch srun --threads-per-core=1 "${JOB[@]}" "$WHERE" --cpu-bind=cores
    bound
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
    cpus=/proc/$(cluster pid)/root/sys/devices/system/cpu
    mv "$cpus"{,.away}
    launch srun --gpu-locality=socket "${JOB[@]}" "$WHERE"
    unbound
    [[ $(grep -c 'hwloc finds no sockets' <<<"$stderr") == 1 ]]
    launch_fails srun --gpu-locality=socket,strict "${JOB[@]}" "$WHERE"
    launch sbatch --parsable --gpu-locality=socket,strict "${JOB[@]}" --wrap=true
    wait_for_job "$output" FAILED
    mv "$cpus"{.away,}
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

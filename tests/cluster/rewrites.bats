#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A site's full rules, on requests that they could harm. Partition stock has none.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load jobs.bash

setup_file() {
    local all='SingleNode=yes CpusPerGpu=auto MemPerGpu=auto TasksPerNode=auto Locality=socket@30'
    start_cluster 'node g[1-3] cores=16 gpus=a100:2,2' 'node t[1-2] gpus=t4:1,0 Features=t4' \
        'node m1 cores=4 memory=8000 gpus=a100_1g.5gb:4,3' 'node r1 cores=16 gpus=a100:2,2' \
        'node s1 cores=4 memory=8000 gpus=a100:2,2' 'node l1 cores=4 gpus=a100:0,4' \
        'PartitionName=lopsided Nodes=l1' 'PartitionName=lean Nodes=g[1-3] MaxMemPerNode=8000' \
        'PartitionName=tiny Nodes=g[1-3]' 'rules PartitionName=tiny CpusPerGpu=4 Locality=socket@30' \
        'rules PartitionName=lean MemPerGpu=10G Locality=socket' \
        'PartitionName=gpu Nodes=g[1-3] Default=YES' 'PartitionName=stock Nodes=g[1-3],t[1-2]' \
        'PartitionName=mig Nodes=g1,m1' 'PartitionName=old Nodes=g1,t[1-2]' \
        'PartitionName=eight Nodes=g[1-3]' 'PartitionName=scavenger Nodes=g[1-3]' \
        'PartitionName=cores Nodes=r1' 'PartitionName=small Nodes=s1' \
        'PartitionName=single Nodes=t[1-2]' 'PartitionName=uneven Nodes=g1,t1' 'PartitionName=tight Nodes=g1,s1' \
        'rules PartitionName=uneven CpusPerGpu=10' 'rules PartitionName=tight Locality=socket' \
        'with slurmdbd' 'AccountingStorageEnforce=associations,limits,qos' \
        'sacctmgr add qos job MaxTRESPerJob=cpu=6,mem=4000' 'sacctmgr add qos user MaxTRESPerUser=cpu=6' \
        'sacctmgr add qos deny MaxTRESPerJob=cpu=6 Flags=DenyOnLimit' \
        'sacctmgr add qos node MaxTRESPerNode=cpu=6 Flags=DenyOnLimit' \
        'sacctmgr modify account root set qos=normal,job,user,deny,node defaultqos=normal' \
        'sacctmgr add account lab,tight' 'sacctmgr add user daemon account=lab' \
        'sacctmgr add user daemon account=tight MaxTRESPerJob=cpu=6' \
        'scontrol create reservation ReservationName=r Users=daemon StartTime=now Duration=1-0 PartitionName=cores Nodes=r1 CoreCnt=4' \
        "rules PartitionName=gpu,mig,old,cores,small $all" \
        'rules PartitionName=eight CpusPerGpu=8 Locality=socket@30'
}
teardown_file() { cluster stop; }
teardown() { cancel_jobs; }

# sizes_seen OPTION...: the variables for sizes in a script, and then in each task of its step.
sizes_seen() {
    local show='env | grep -E "^SLURM_(CPUS_PER|MEM_PER|TRES_PER|NTASKS=|TASKS_PER)" | sort | xargs'
    if slurm_is_before 26.05; then show=${show/TRES_PER|/}; fi
    job_output "$(sbatch --parsable --error=/dev/null "$@" --wrap="$show; srun sh -c '$show'")"
}

as_user() {
    ((EUID == 0)) || skip 'it takes root to submit as an ordinary user'
}

user_job() {
    cluster user sbatch --parsable --output=/dev/null --chdir=/ --wrap='sleep 600' "$@"
}

@test "what a rule fills in is in the script's variables and its steps, as if typed" {
    local typed
    typed=$(sizes_seen -p stock -N1 -n2 --gpus=2 -c8 --mem-per-gpu=15200M)
    [[ $typed == *SLURM_CPUS_PER_TASK=8* && $(sizes_seen -p stock -N1 -n2 --gpus=2) != "$typed" ]]
    is "$typed" "$(sizes_seen -n2 --gpus=2)"
    is "$(sizes_seen -p stock -N1 -n3 --gpus=2 --cpus-per-gpu=8 --mem-per-gpu=15200M)" \
        "$(sizes_seen -n3 --gpus=2)"
}

@test "a step may still count its tasks by the GPU" {
    local job
    job=$(sbatch --parsable --error=/dev/null -n2 --gpus=2 --wrap='srun --ntasks-per-gpu=1 echo ran')
    is 'ran ran' "$(job_output "$job" | xargs)"
}

@test "the steps of salloc and of a bare srun have it too" {
    local show=(printenv SLURM_CPUS_PER_TASK)
    is '8 8' "$(salloc --quiet -n2 --gres=gpu:2 srun "${show[@]}" | xargs)"
    is '8 8' "$(srun --quiet -n2 --gpus=2 "${show[@]}" | xargs)"
}

@test "a job that such a script submits does not inherit it" {
    local inner="sbatch --wait --quiet -p stock -n3 --output=$BATS_TEST_TMPDIR/out --wrap='srun -n1 echo ran'"
    job_output "$(sbatch --parsable -n3 --gres=gpu:2 --wrap="$inner")"
    is ran "$(<"$BATS_TEST_TMPDIR/out")"
}

@test "steps still start once an update has taken the sizes back" {
    local job
    for tasks in 2 3; do
        job=$(sbatch --parsable --hold --error=/dev/null -n$tasks --gpus=2 --wrap='srun echo ran')
        scontrol update JobId="$job" CPUsPerTask=1 MinMemoryNode=500
        scontrol release "$job"
        is "$tasks $tasks" "$(job_output "$job" | wc -l) $(job_field "$job" NumCPUs)"
    done
}

@test "an update of the memory takes the rule's back, and one of the CPUs the hold, unless strict" {
    local job strict
    job=$(queue --hold --gpus=2 -c4)
    strict=$(queue --hold --gpus=2 -c4 --gpu-locality=socket,strict)
    scontrol update JobId="$job" MinMemoryNode=500
    is '' "$(job_field "$job" MemPerTres)"
    [[ $(job_field "$job" TresPerSocket) == *gpu:2 ]]
    scontrol update JobId="$job,$strict" CPUsPerTask=6
    is '' "$(job_field "$job" TresPerSocket)"
    [[ $(job_field "$strict" TresPerSocket) == *gpu:2 ]]
}

@test "a strict job gets no more GPUs from an update of its nodes" {
    local job
    job=$(queue --hold --gpus=2 -N1 -c2 --gpu-locality=socket,strict)
    run ! scontrol update JobId="$job" NumNodes=2-2
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is '1 1 2' "$(size_of "$job")"
}

# refused_update UPDATE OPTION...: prints the size with which the job then runs.
refused_update() {
    local job
    job=$(queue --hold "${@:2}") && ! scontrol update JobId="$job" "$1" >&2 &&
        scontrol release "$job" && wait_for_job "$job" RUNNING && size_of "$job" && end_job "$job"
}

@test "a strict job that is updated to fewer tasks keeps no CPUs for the rest" {
    local job size='1 2 2'
    job=$(queue --hold --gpus=1 -n4 -c1 --gpu-locality=socket,strict)
    scontrol update JobId="$job" NumTasks=2 || size='1 4 4'
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is "$size" "$(size_of "$job")"
}

@test "an update that would strand a strict job is refused, and the job still runs" {
    local strict=--gpu-locality=socket,strict
    is '1 1 4' "$(refused_update Partition=single --gpus=2 -c4 "$strict")"
    is '1 1 6' "$(refused_update Partition=small --gpus=2 -c6 --mem=100 "$strict")"
    if slurm_is_before 26.05; then
        is '1 2 4' "$(refused_update CPUsPerTask=1 -n2 --gpus-per-task=1 -c2 "$strict")"
    fi
}

@test "an update is refused if our enforce-binding, which stays, would strand the job" {
    local request=(--gpus=2 -c7 --mem=100) job
    is '1 1 7' "$(refused_update Partition=lopsided "${request[@]}" --gpu-locality=socket)"
    # With a GPU on each of two sockets, the CPUs of both are beside them.
    job=$(queue --hold --gpus=2 -n4 -c8 --mem=100 --gpu-locality=socket)
    scontrol update JobId="$job" Partition=eight
    # A hold with a wait limit can be taken back whole.
    job=$(queue --hold "${request[@]}")
    scontrol update JobId="$job" Partition=lopsided
    scontrol release "$job"
    wait_for_job "$job" RUNNING
}

@test "a typed option is never spelled another way" {
    local options
    for options in '-c3 --mem-per-cpu=100' '--cpus-per-gpu=3 --mem=500'; do
        read -ra options <<<"-N1 -n2 --gpus=2 $options"
        is "$(sizes_seen -p stock "${options[@]}")" "$(sizes_seen "${options[@]}")"
    done
}

@test "auto stays within the limits of a QOS, an association and a reservation of cores" {
    as_user
    local limited job
    for limited in --qos={job,user,deny} --account=tight --reservation=r; do
        job=$(user_job --gpus=2 "$limited")
        wait_for_job "$job" RUNNING
        (($(job_field "$job" NumCPUs) > 1 && $(job_field "$job" NumCPUs) <= 6))
        end_job "$job"
    done
}

@test "a job that is moved to a stricter QOS or to smaller nodes runs" {
    as_user
    local change job
    for change in QOS=deny Account=tight Partition=small NumTasks=6 TresPerJob=; do
        job=$(user_job --hold --gpus=2)
        if [[ $change == TresPerJob= ]]; then change+=$(job_field "$job" TresPerJob | tr 2 4); fi
        cluster user scontrol update JobId="$job" "$change"
        cluster user scontrol release "$job"
        wait_for_job "$job" RUNNING
        end_job "$job"
    done
}

@test "auto memory leaves room for a small job on the node" {
    hold -p stock -w g1 --mem=1G
    run ! hold -p stock -w g1 -N1 --gpus=4 -c4 --mem-per-gpu=16000
    is 60800 "$(job_field "$(hold -w g1 --gpus=4 -c4)" Mem)"
}

@test "MIG slices do not set the share of a job that names no type" {
    is '8 15200' "$(job=$(hold -p mig --gpus=1) && echo "$(job_field "$job" NumCPUs) $(job_field "$job" Mem)")"
    is 1 "$(job_field "$(hold -p mig --gpus=a100_1g.5gb:1)" NumCPUs)"
}

@test "a job may prefer nodes of which it needs two" {
    run ! hold -p stock -N1 -G2 --prefer=t4
    is 't[1-2]' "$(job_field "$(hold -p old -G2 --prefer=t4)" NodeList)"
}

@test "-n beside a larger --ntasks-per-node runs as without the rules" {
    slurm_is_before 25.11 || skip 'this Slurm refuses the request itself'
    local job=(-N1 -n2 --ntasks-per-node=4 --gres=gpu:2 -c4) stock
    stock=$(hold -p stock -w g1 "${job[@]}")
    is "$(size_of "$stock")" "$(size_of "$(hold -w g2 "${job[@]}")")"
}

@test "tasks that do not divide by the nodes get a whole rewrite" {
    local job
    job=$(hold -p eight -N2 -n3 --gres=gpu:2)
    is '2 3 32' "$(size_of "$job")"
    [[ $(gpus_of "$job") =~ ^(0-1|2-3)( (0-1|2-3))?$ ]]
}

@test "a list of partitions whose levels differ is told so" {
    run -0 sbatch --hold -p gpu,scavenger --gpus=2 --wrap=true
    [[ $output == *'not kept to one socket as in partition gpu'*'--gpu-locality=socket'* ]]
}

@test "a job of all a node's GPUs has CPUs beside each, and no warning" {
    run -0 salloc --no-shell --immediate --gres=gpu:4 -c8
    [[ $output != *'does not fit'* ]]
    is 0-3,16-19 "$(job_field "$(squeue --noheader --format=%i)" CPU_IDs)"
}

@test "GPUs that do not divide by their sockets have CPUs beside each, and the user is told" {
    run -0 salloc --no-shell --immediate --gres=gpu:3 -c12
    [[ $output == *'may be far from its GPUs'* ]]
    is 0-5,16-21 "$(job_field "$(squeue --noheader --format=%i)" CPU_IDs)"
}

@test "a job too large for a node gets the fewest" {
    local job
    hold -p stock -w g1 --gres=gpu:1
    hold -p stock -w g2 --gres=gpu:1
    job=$(hold -p stock -x 't[1-2]' -n8 --gpus-per-task=1)
    is 3 "$(job_field "$job" NumNodes)"
    end_job "$job"
    job=$(queue -n8 --gpus-per-task=1)
    waits "$job"
    scancel --name=no-shell
    wait_for_job "$job" RUNNING
    is '2 8 64' "$(size_of "$job")"
}

@test "MaxMemPerNode limits a rule's memory, and spreads no job that Slurm does not hold to it" {
    local job
    job=$(hold -p lean --gpus=4 -n4 --mem-per-gpu=3000)
    is '1 12000' "$(job_field "$job" NumNodes) $(job_field "$job" Mem)"
    is 8000 "$(job_field "$(hold -p lean --gpus=2)" Mem)"
    job=(-p lean --gpus=2 -n4 -c1 --mem-per-cpu=3000 --gpu-locality=socket)
    [[ $(sbatch --test-only --wrap=true "${job[@]}" 2>&1) == *'MaxMemPerNode=8000M, and the job needs 12000M'* ]]
    is 1 "$(job_field "$(hold "${job[@]}")" NumNodes)"
}

@test "an update may name more nodes than the one that we gave" {
    local job
    job=$(queue --hold --gres=gpu:1 --gpu-locality=socket)
    scontrol update JobId="$job" NumNodes=2
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is 2 "$(job_field "$job" NumNodes)"
}

# updated_size UPDATE OPTION...: "NODES TASKS CPUS GPUS". The release races the plugin's thread, or
# comes $pause seconds later.
updated_size() {
    local job
    job=$(user_job --hold --mem=100 "${@:2}")
    { echo "update JobId=$job $1" && sleep "${pause:-0}" && echo "release $job"; } |
        cluster user scontrol >/dev/null
    wait_for_job "$job" RUNNING
    echo "$(size_of "$job") $(scontrol show job "$job" | grep -oP '\b(Alloc)?TRES=.*gpu=\K\d+')"
    end_job "$job"
}

@test "our count of tasks on a node does not outlive an update of the nodes or the tasks" {
    as_user
    is '2 3 6 3' "$(updated_size NumNodes=2-2 --gpus-per-task=1 -n3 -c2)"
    is '2 3 6 3' "$(pause=2 updated_size NumNodes=2-2 --gpus-per-task=1 -n3 -c2)"
    is '2 2 16 4' "$(updated_size NumNodes=2-2 -N1 --gpus-per-task=2 -n2 -c8)"
    is '2 2 2 4' "$(updated_size NumTasks=2 -N2 --gpus=4 -n12 -c1)"
    is '1 2 4 2' "$(updated_size NumTasks=2 -N1 --gpus-per-task=1 -n4 -c2)"
    is '2 2 4 8' "$(updated_size NumNodes=2-2 -N3 --gres=gpu:4 -c2 --gpu-locality=socket)"
    is '2 2 16 8' "$(updated_size NumNodes=2-2 -N3 --gres=gpu:4 -c8 --gpu-locality=socket)"
    # The user's own count does.
    is '2 4 4 4' "$(updated_size NumNodes=2-2 -N1 --gpus-per-task=1 --ntasks-per-node=2 -c1)"
    is '2 2 2 2' "$(updated_size NumNodes=2-2 -N1 --gpus-per-task=1 --ntasks-per-node=1 -c1)"
}

@test "a list with a partition that has too few nodes does not cost a job its hold" {
    [[ $(job_field "$(hold -p eight,cores -N2 --gpus=4 -n2)" TresPerSocket) == *gpu:2 ]]
}

@test "nor does one with too few GPUs cost a job its one node" {
    local job=(-p 'single,eight' --gpus=4 -n4)
    hold -p stock -w 'g[1-3]' --gres=gpu:2
    is 2 "$(job_field "$(hold "${job[@]}" --gpu-locality=none)" NumNodes)"
    is 1-1 "$(job_field "$(queue "${job[@]}" --gpu-locality=node)" NumNodes)"
}

@test "nor does it cost the job the rule's CPUs" {
    is '2 4 32' "$(size_of "$(hold -p gpu,small -N2 --gres=gpu:2 --ntasks-per-node=2)")"
}

@test "a job on a range of nodes starts once an update has taken the rule's CPUs" {
    local job
    job=$(queue --hold --gres=gpu:2 -N2-3 --ntasks-per-node=4)
    scontrol update JobId="$job" CPUsPerTask=1
    scontrol release "$job"
    wait_for_job "$job" RUNNING
    is $((4 * $(job_field "$job" NumNodes))) "$(job_field "$job" NumCPUs)"
}

@test "an update that takes the rule's CPUs and leaves the total as it was keeps that total" {
    as_user
    is '1 8 8 1' "$(updated_size NumTasks=8 --gres=gpu:1 -n1 --gpu-locality=none)"
}

@test "a job of --ntasks-per-gpu keeps its tasks through an update and a release" {
    as_user
    is '1 8 32 4' "$(updated_size Name=other --gpus=4 --ntasks-per-gpu=2)"
    is '1 2 16 2' "$(updated_size TimeLimit=5 --gpus=2 --ntasks-per-gpu=1)"
}

@test "an update that takes something of ours leaves a total of CPUs that suits the job" {
    as_user
    is '2 8 8 2' "$(updated_size NumNodes=2-2 --gpus=2 --ntasks-per-node=4 -p tiny)"
    is '1 2 4 2' "$(updated_size Gres=gpu:2 --gres=gpu:4 -n2 --cpus-per-gpu=2)"
    slurm_is_before 23.02 && return
    is '2 4 4 8' "$(updated_size NumNodes=2-2 --gres=gpu:4 -n6 --ntasks-per-node=2)"
    is '1 8 8 4' "$(updated_size Gres=gpu:4 --gres=gpu:2 --ntasks-per-gpu=2)"
}

@test "a job that needs a node with reserved cores is sized for the others" {
    local job
    job=$(hold -p cores --gpus=4)
    [[ $(job_field "$job" NumCPUs) == 2[4-8] ]]
}

@test "on a range of nodes, the rule's CPUs stay within a limit for each node" {
    as_user
    wait_for_job "$(user_job -p old --qos=node -N1-2 -n2 --gpus-per-task=t4:1)" RUNNING
}

@test "a job that fits its nodes only unevenly is left as typed, and told" {
    run -0 salloc --no-shell --immediate -p uneven -N2 --gpus=5
    [[ $output == *'equal part'* ]]
    is '2 2 2' "$(size_of "$(squeue --noheader --format=%i)")"
}

@test "tasks that fit only unevenly are not spread evenly" {
    is 2 "$(job_field "$(hold -p tight -N2 --gres=gpu:2 -n8 --mem-per-cpu=4000)" NumNodes)"
}

@test "a job that we kept to one node starts once an update has lowered its own CPUs" {
    as_user
    is '1 2 2 2' "$(updated_size CPUsPerTask=1 --gres=gpu:2 --ntasks-per-node=2 -c2)"
    is '1 2 8 2' "$(updated_size NumTasks=2 --gpus=2 -n3 -c4)"
}

@test "a job with enforce-binding on several nodes gets only the CPUs of the tasks that an update leaves" {
    as_user
    is '2 4 8 8' "$(updated_size NumTasks=4 -N2 --gres=gpu:4 -n8 -c2 --gpu-locality=socket)"
}

@test "a job that an admin holds stays held when its owner moves it" {
    as_user
    local job
    job=$(user_job --hold --gpus=2)
    scontrol hold "$job"
    cluster user scontrol update JobId="$job" QOS=deny
    run ! cluster user scontrol release "$job"
    is 'deny JobHeldAdmin' "$(job_field "$job" QOS) $(job_field "$job" Reason)"
}

@test "a held array that is moved to a stricter QOS can be released by its owner" {
    as_user
    local job
    job=$(user_job --hold --array=0-1 --gpus=2)
    wait_until 10 cluster user scontrol update JobId="$job" QOS=deny
    cluster user scontrol release "$job"
    wait_for_job "${job}_0" RUNNING
}

@test "a job that is moved to nodes of which it needs two keeps its CPUs" {
    as_user
    is '2 2 2 2' "$(updated_size Partition=single --gpus-per-task=1 -n2 -c1)"
}

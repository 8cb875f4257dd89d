# SPDX-License-Identifier: GPL-2.0-or-later
# The limits of QOS and associations. The rule would give 8 CPUs, and Slurm itself shows, on a job
# that types -c8, whether a limit forbids that.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

setup_file() {
    start_cluster 'node g1 cores=16 gpus=a100:2,2' 'with slurmdbd' \
        AccountingStorageEnforce=associations,limits,qos,safe \
        AccountingStorageTRES=gres/gpu,gres/gpu:a100 'rules CpusPerGpu=8' \
        'rules QOS=capped MaxCpusPerGpu=2' 'sacctmgr add qos capped' \
        'PartitionName=gpu Nodes=g1 Default=YES' 'PartitionName=tight Nodes=g1 QOS=job' \
        'PartitionName=billed Nodes=g1 TRESBillingWeights=CPU=2,Mem=10.24G,GRES/gpu:a100=4' \
        'PartitionName=brief Nodes=g1 DefaultTime=10' \
        'node s1 cores=2 gpus=t4:2,2' 'PartitionName=for-qos Nodes=s1 AllowQos=wide' \
        'PartitionName=not-qos Nodes=s1 DenyQos=normal' 'PartitionName=for-lab Nodes=s1 AllowAccounts=lab' \
        'PartitionName=not-root Nodes=s1 DenyAccounts=root' \
        'node u1 gpus=1,1' 'node u2 threads=2 gpus=2,2' 'PartitionName=unlike Nodes=u[1-2]' \
        'sacctmgr add qos odd MaxTRESPerJob=cpu=3' \
        'sacctmgr add qos job MaxTRESPerJob=cpu=4' \
        'sacctmgr add qos deny MaxTRESPerJob=cpu=4 Flags=DenyOnLimit' \
        'sacctmgr add qos node MaxTRESPerNode=cpu=4' \
        'sacctmgr add qos peruser MaxTRESPerUser=cpu=4' \
        'sacctmgr add qos peraccount MaxTRESPerAccount=cpu=4' \
        'sacctmgr add qos group GrpTRES=cpu=4' \
        'sacctmgr add qos memory MaxTRESPerJob=mem=400' \
        'sacctmgr add qos minutes MaxTRESMinsPerJob=cpu=100' \
        'sacctmgr add qos budget GrpTRESMins=cpu=100' \
        'sacctmgr add qos billing MaxTRESPerJob=billing=26' \
        'sacctmgr add qos wide MaxTRESPerJob=cpu=16' \
        'sacctmgr add qos over MaxTRESPerJob=cpu=16 Flags=OverPartQOS' \
        'sacctmgr add qos double LimitFactor=2' \
        'sacctmgr modify account root set defaultqos=normal qos=normal,odd,job,deny,node,peruser,peraccount,group,memory,minutes,budget,billing,wide,over,double,capped' \
        'sacctmgr add account faculty GrpTRES=cpu=4' 'sacctmgr add account lab parent=faculty' \
        'sacctmgr add account small MaxTRESPerJob=cpu=4' 'sacctmgr add account strict defaultqos=job' \
        "sacctmgr add user $(id -un) account=lab,small,strict"
}

teardown_file() {
    cluster stop
}

teardown() {
    cancel_jobs
}

starts_at_once() {
    srun --quiet --immediate=1 --gres=gpu:1 "$@" true 2>/dev/null
}

explained_cpus() {
    gpu-locality explain --json --gres=gpu:1 "$@" | jq -r '.parts[0].changes[].option'
}

# forbids OPTION...: Slurm would not run 8 CPUs, the job runs with fewer, and explain knows it.
forbids() {
    local cpus
    if starts_at_once -c8 "$@"; then ! echo "$*: Slurm runs -c8" >&2; fi || return
    cpus=$(cpus_for --gres=gpu:1 "$@")
    [[ $cpus == [1-7] ]] || ! echo "$*: ${cpus:-no} CPUs" >&2 || return
    [[ $(explained_cpus "$@") != *[c=]8* ]]
}

# allows OPTION...
allows() {
    gets 8 --gres=gpu:1 "$@" && [[ $(explained_cpus "$@") == *[c=]8* ]]
}

@test "a job is not sized past any kind of limit of its QOS" {
    allows
    for qos in job deny node peruser peraccount group memory; do
        forbids --qos="$qos"
    done
}

@test "a partition's QOS goes before the job's, unless that has OverPartQOS" {
    forbids -p tight --qos=wide
    allows -p tight --qos=over
}

@test "an association's limits hold up its tree, unless the QOS has its own or a factor" {
    forbids -A lab
    forbids -A small
    forbids -A strict
    allows -A small --qos=wide
    forbids -A lab --qos=wide
    allows -A lab --qos=double
}

@test "limits on TRES minutes go by the job's time limit, or the partition's default" {
    forbids --qos=minutes --time=20
    allows --qos=minutes --time=12
    allows --qos=minutes -p brief
    forbids --qos=budget --time=20
}

@test "billing counts the partition's weights, and a type only where the job names it" {
    allows --qos=billing -p billed
    forbids --qos=billing -p billed --gres=gpu:a100:1
}

@test "with a list of QOS, the limits and the caps of each hold" {
    if slurm_is_before 24.11; then skip 'lists of QOS came with 24.11'; fi
    starts_at_once -c8 --qos=normal,wide
    allows --qos=normal,wide
    [[ $(cpus_for --gres=gpu:1 --qos=normal,job) == [1-4] ]]
    refused '' --gres=gpu:1 -c3 --qos=normal,capped
}

@test "a job is not held to the sockets of nodes on which whole cores take it past a limit" {
    local job=(-p unlike --qos=odd --gpus=2 -c3)
    run ! srun --immediate=1 "${job[@]}" -w u2 true
    [[ $(srun --quiet --immediate=1 "${job[@]}" --gpu-locality=socket printenv SLURMD_NODENAME) == u1 ]]
}

@test "a limit that was lifted a moment ago no longer counts" {
    sacctmgr -i modify qos node set MaxTRESPerNode=cpu=-1
    wait_until 20 starts_at_once -c8 --qos=node
    allows --qos=node
}

@test "limits that Slurm does not enforce change nothing" {
    cluster set AccountingStorageEnforce=associations,qos
    cluster restart
    allows --qos=job
}

@test "of a list of partitions, one that denies the job's QOS or account does not limit its size" {
    for partition in for-qos not-qos for-lab not-root; do
        run ! starts_at_once -p "$partition"
        allows -p "gpu,$partition"
    done
    starts_at_once -p for-qos --qos=wide
    [[ $(cpus_for --gres=gpu:1 -p gpu,for-qos --qos=wide) == [1-4] ]]
    [[ $(cpus_for --gres=gpu:1 -p gpu,not-qos --qos=wide) == [1-4] ]]
}

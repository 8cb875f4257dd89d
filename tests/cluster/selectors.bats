# SPDX-License-Identifier: GPL-2.0-or-later
# Each selector of the rules file. A line's CpusPerGpu shows in the job which line won.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash
load rules.bash

start_site() {
    start_cluster 'with slurmdbd' AccountingStorageEnforce=associations,qos \
        'node a1 cores=16 gpus=a100:2,2 Features=ampere,ib' 'node t1 cores=16 gpus=t4:2,2 Features=ib' \
        'PartitionName=plain Nodes=ALL Default=YES' 'PartitionName=one Nodes=ALL' \
        'PartitionName=two Nodes=ALL' 'PartitionName=type Nodes=ALL' 'PartitionName=small Nodes=t1' \
        'PartitionName=count Nodes=ALL' 'PartitionName=mine Nodes=ALL' \
        'PartitionName=theirs Nodes=ALL' 'PartitionName=account Nodes=ALL' \
        'PartitionName=qos Nodes=ALL' \
        'rules PartitionName=DEFAULT CpusPerGpu=2' \
        'rules PartitionName=one,two CpusPerGpu=3' \
        'rules PartitionName=two CpusPerGpu=4' \
        'rules PartitionName=type,small GpuType=t4 CpusPerGpu=5' \
        'rules PartitionName=plain Feature=ampere CpusPerGpu=6' \
        'rules PartitionName=count Gpus=2-3 CpusPerGpu=3' \
        "rules PartitionName=mine User=no-such-user,$(id -un) CpusPerGpu=7" \
        'rules PartitionName=theirs User=no-such-user,daemon CpusPerGpu=7' \
        'rules PartitionName=account Account=Physics CpusPerGpu=3' \
        'rules PartitionName=account Account=biology CpusPerGpu=4 MaxCpusPerGpu=4' \
        'rules PartitionName=qos QOS=long CpusPerGpu=5' \
        'rules PartitionName=qos QOS=short CpusPerGpu=6' \
        'rules PartitionName=qos QOS=normal CpusPerGpu=7'
}

setup_file() {
    start_site
    manage add qos long,short
    for pair in physics:long biology:short history:normal; do
        manage add account "${pair%:*}" qos=normal,long,short defaultqos="${pair#*:}"
        manage add user "$(id -un)" account="${pair%:*}"
    done
    manage modify user "$(id -un)" set defaultaccount=physics
    wait_until 30 slurm_gives 'biology short' -A biology
    wait_until 30 slurm_gives 'physics long'
}

teardown_file() {
    cluster stop
}

teardown() {
    cancel_jobs
}

manage() {
    sacctmgr --immediate --quiet "$@"
}

# slurm_gives 'ACCOUNT QOS' OPTION...
slurm_gives() {
    [ "$(srun "${@:2}" printenv SLURM_JOB_ACCOUNT SLURM_JOB_QOS | xargs)" = "$1" ]
}

@test "PartitionName selects the default partition, or a listed one, and the later line wins" {
    gets 2 --gpus=1
    gets 3 --gpus=1 -p one
    gets 4 --gpus=1 -p two
}

@test "GpuType selects a typed job, and an untyped one that can get no other type" {
    gets 5 -p type --gpus=t4:1
    gets 5 -p type --gres=gpu:t4
    gets 2 -p type --gpus=a100:1
    gets 2 -p type --gpus=1
    gets 5 -p type --gpus=1 -w t1
    gets 5 -p type --gpus=1 -x a1
    gets 5 -p small --gpus=1
}

@test "Feature selects a job whose constraint names it" {
    gets 6 --gpus=1 -C ampere
    gets 6 --gpus=1 -C 'ib&ampere'
    gets 2 --gpus=1 -C ib -w a1
}

@test "Gpus selects by the count on a node, however it was asked for" {
    gets 2 -p count --gpus=1
    gets 6 -p count --gres=gpu:2
    gets 9 -p count -N1 --gpus=3
    gets 8 -p count -N1 --gpus=4
    gets 6 -p count -N2 --gpus-per-node=2
    gets 2 -p count -N2 --gpus-per-node=1
}

@test "User selects the submitter, beside a name that does not exist" {
    gets 7 -p mine --gpus=1
    gets 2 -p theirs --gpus=1
}

@test "Account selects the one that was given, in any letter case, or else the user's default" {
    gets 3 -p account --gpus=1
    gets 4 -p account --gpus=1 -A BIOLOGY
    gets 2 -p account --gpus=1 -A history
}

@test "QOS selects the one that was given, or else the one that Slurm will give" {
    gets 6 -p qos --gpus=1 --qos=short
    gets 5 -p qos --gpus=1
    gets 6 -p qos --gpus=1 -A biology
    slurm_gives 'history normal' -A history
    gets 7 -p qos --gpus=1 -A history
}

@test "a job cannot be moved to an account whose cap it is past" {
    refused '' -p account -A biology --gpus=1 -c6
    job=$(sbatch --parsable --hold -p account --gpus=1 -c6 --wrap=true)
    run ! scontrol update job "$job" account=biology
    [ "$(job_field "$job" Account)" = physics ]
    scontrol update job "$job" account=history
}

@test "a new default account counts without an edit of the rules" {
    manage modify user "$(id -un)" set defaultaccount=biology
    wait_until 30 slurm_gives 'biology short'
    gets 4 -p account --gpus=1
}

@test "Lua gets the user's name from accounting" {
    needs_lua
    save who.lua 'function gpu_locality(job) return {Refuse = "for " .. job.user} end'
    save gpu_locality.conf LuaRules=who.lua
    wait_until 20 refused "for $(id -un)"
}

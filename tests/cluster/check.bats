# SPDX-License-Identifier: GPL-2.0-or-later
# What gpu-locality check warns of with a controller at hand.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash

setup_file() {
    start_cluster 'plugins off' DefMemPerCPU= 'node a1 gpus=a100:2,2 Features=nvlink' \
        'node t1 gpus=t4:1,1 affinity=no' 'node c1' 'node h1 sockets=1 gpus=h100:2' \
        'node m1 cores=2 gpus=a100_1g.10gb:7,7' 'PartitionName=odd Nodes=a1,t1,h1,m1' \
        'PartitionName=gpu Nodes=a1,t1 Default=YES DefMemPerCPU=100' 'PartitionName=cpu Nodes=c1' \
        'PartitionName=blind Nodes=t1' 'PartitionName=wide Nodes=a1,t1 MinNodes=2' \
        'PartitionName=preset Nodes=a1 DefCpuPerGPU=4 DefMemPerGPU=8000'
}

teardown_file() {
    cluster stop
}

# Each line of stdin is "RULE | WARNING": the rule gets that one warning, or none if it is empty.
expect_warnings() {
    local rule expected found
    while IFS='|' read -r rule expected; do
        echo "$rule" >"$BATS_TEST_TMPDIR/conf"
        found=$(gpu-locality check --json "$BATS_TEST_TMPDIR/conf" |
            jq -r '.not_compared // .warnings[].cause')
        echo "$rule: $found"
        if [[ $expected ]]; then
            [[ $found == *"${expected# }"* && $found != *$'\n'* ]]
        else
            [ "$found" = '' ]
        fi
    done
}

@test "names that the cluster does not have are told, with the nearest" {
    expect_warnings <<'END'
PartitionName=gpu,cpu GpuType=A100,t4 Feature=nvlink Gpus=4 Mode=audit |
PartitionName=GPU Mode=audit | partition "GPU"; did you mean "gpu"?
GpuType=a100,a10 Mode=audit  | GPU type "a10"; did you mean "a100"?
Feature=nvlnik Mode=audit    | feature "nvlnik"; did you mean "nvlink"?
END
}

@test "a line that no node fits is told" {
    expect_warnings <<'END'
PartitionName=cpu Gpus=0 Mode=audit     |
PartitionName=cpu GpuType=t4 Mode=audit | can never match
GpuType=t4 Feature=nvlink Mode=audit    | can never match
GpuType=t4 Gpus=3-8 Mode=audit          | can never match
END
}

@test "a correction that does not fit its nodes is told" {
    expect_warnings <<'END'
NodeName=a1 GpusPerSocket=3,1     |
NodeName=a[1-2] GpusPerSocket=3,1 | there is no node "a2"
NodeName=a1 GpusPerSocket=3,3     | has 6 GPUs on 2 sockets, but node a1 has 4 on 2
NodeName=a1 GpusPerSocket=2,1,1   | has 4 GPUs on 3 sockets
END
}

@test "settings that go against the nodes are told" {
    expect_warnings <<'END'
PartitionName=gpu CpusPerGpu=8 MemPerGpu=auto RequireGpu=yes Locality=numa |
GpuType=a100 CpusPerGpu=8           | would leave GPUs idle: these nodes have at most 4 for each
GpuType=a100 MemPerGpu=16G          | at most 16000M for each
RequireGpu=yes                      | RequireGpu in partition cpu: no node there has a GPU
PartitionName=blind Locality=socket | give Cores= in gres.conf
END
}

@test "the nodes that cost a partition its hold are named" {
    echo 'PartitionName=odd,preset Locality=socket' >"$BATS_TEST_TMPDIR/conf"
    run -0 gpu-locality check "$BATS_TEST_TMPDIR/conf"
    [[ $output == *'partition odd: '*'GPUs of t1 are'* && $output != *'partition preset'* ]]
    grep 'partition odd: some held jobs .*h1' <<<"$output"
}

@test "a node of MIG slices is not named as making auto small" {
    echo 'PartitionName=odd CpusPerGpu=auto' >"$BATS_TEST_TMPDIR/conf"
    run -0 gpu-locality check "$BATS_TEST_TMPDIR/conf"
    [[ $output == *'is sized for '*a1* && $output != *m1* ]]
}

@test "settings that go against slurm.conf are told" {
    expect_warnings <<'END'
PartitionName=preset CpusPerGpu=4 MaxMemPerGpu=8000 |
PartitionName=preset CpusPerGpu=2    | slurm.conf has DefCpuPerGPU=4, and this line wins
PartitionName=preset MaxCpusPerGpu=2 | DefCpuPerGPU=4, which is above this cap
PartitionName=preset MaxMemPerGpu=4G | DefMemPerGPU=8000, which is above this cap
PartitionName=blind MaxMemPerGpu=4G  | a job that names no memory asks for a whole node's
PartitionName=wide SingleNode=yes    | MinNodes
END
}

@test "with --offline, or the controller down, a valid file passes and is not compared" {
    echo 'PartitionName=absent Mode=off' >"$GL_CLUSTER/etc/gpu_locality.conf"
    run -0 gpu-locality check --offline
    [[ $output == *'0 warnings'*'not compared with the cluster: --offline' ]]
    cluster down
    run -0 gpu-locality check
    [[ $output == *'0 warnings'*'not compared with the cluster: '* ]]
}

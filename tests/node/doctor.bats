# SPDX-License-Identifier: GPL-2.0-or-later
# gpu-locality doctor holds gres.conf against the PCI devices of an emulated node.

bats_require_minimum_version 1.5.0
load ../harness/node.bash

# The first three GPUs are on socket 1, so a guess from their numbers would be wrong.
setup_file() {
    start_node 'shape gpus=1,3 order=1,0' 'affinity swapped' 'rules NodeName=n1 GpusPerSocket=1,3'
}

teardown_file() {
    node stop
}

# gres_conf FILES:CORES...
gres_conf() {
    # shellcheck disable=SC2016
    node root sh -c 'printf "%s\n" "$@" |
        sed "s|^|Name=gpu File=/dev/dri/renderD|; s/:/ Cores=/" >/etc/slurm/gres.conf' sh "$@"
}

# Each finding as "CHECK LINE FIX", less what all lines have in common.
findings() {
    node exec gpu-locality doctor --json |
        jq -r '.findings[] | "\(.check) \(.line) \(.fix | map(sub(".*renderD"; "")) | join("; "))"'
}

@test "swapped Cores= is named, with the cores that the kernel has beside each GPU" {
    run -0 node exec cat /sys/class/drm/renderD{128,129,130,131}/device/local_cpulist
    [ "${lines[*]}" = '4-7 4-7 4-7 0-3' ]
    run -0 findings
    [ "$output" = 'cores-wrong 1 128 Cores=4-7
cores-wrong 2 129 Cores=4-7
cores-wrong 3 130 Cores=4-7
cores-wrong 4 131 Cores=0-3' ]
}

@test "missing Cores= is named, and a line that spans sockets is split" {
    gres_conf '[128-129]' '[130-131]'
    run -0 findings
    [ "$output" = 'cores-missing 1 [128-129] Cores=4-7
cores-missing 2 130 Cores=4-7; 131 Cores=0-3' ]
}

@test "with those lines it finds nothing, and leaves nothing unchecked" {
    gres_conf '[128-129]:4-7' 130:4-7 131:0-3
    run -0 node exec gpu-locality doctor
    [ "$output" = 'gpu-locality: no findings' ]
}

@test "uneven GPUs need no line in the rules, and a wrong one is named" {
    node root rm /etc/slurm/gpu_locality.conf
    run -0 findings
    [ "$output" = '' ]
    node root sh -c 'echo NodeName=n1 GpusPerSocket=2,2 >/etc/slurm/gpu_locality.conf'
    run -0 findings
    [ "$output" = 'gpus-per-socket 1 NodeName=n1 GpusPerSocket=1,3' ]
}

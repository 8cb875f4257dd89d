# SPDX-License-Identifier: GPL-2.0-or-later
# A controller that restarts with a plugin that was built for another version of Slurm.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash

PLUGIN=job_submit_gpu_locality.so

setup_file() {
    start_cluster 'node g1 gpus=2,2' TaskPlugin=task/affinity 'rules CpusPerGpu=3 MaxCpusPerGpu=3'
}

teardown_file() {
    cluster stop
}

# built_for OFFSET: installs the plugin with a version number that is that far from Slurm's.
built_for() {
    python3 - "$GL_BUILD/$PLUGIN" "$1" >"$BATS_TEST_TMPDIR/$PLUGIN" <<'END'
import re, struct, subprocess, sys

elf = subprocess.check_output(["readelf", "-W", "--sections", "--dyn-syms", sys.argv[1]], text=True)
address, section = re.search(r": (\w+) .* (\d+) plugin_version\n", elf).groups()
start, offset = re.search(rf"\[ *{section}\] \S+ +\w+ +(\w+) (\w+)", elf).groups()
at = int(address, 16) - int(start, 16) + int(offset, 16)
plugin = bytearray(open(sys.argv[1], "rb").read())
struct.pack_into("I", plugin, at, struct.unpack_from("I", plugin, at)[0] + int(sys.argv[2], 0))
sys.stdout.buffer.write(plugin)
END
    run ! cmp -s "$GL_BUILD/$PLUGIN" "$BATS_TEST_TMPDIR/$PLUGIN"
    install "$BATS_TEST_TMPDIR/$PLUGIN" "$GL_CLUSTER/lib"
}

@test "with another micro version the controller starts, and rules, caps and queued jobs go on" {
    queued=$(queue --hold --gpus=2 --gpu-locality=socket@30)
    built_for 7
    gpu-locality doctor
    cluster restart
    cluster reconfigure
    grep 'gpu-locality: built for Slurm' "$GL_CLUSTER/log/slurmctld.log"

    run ! queue -N1 --gpus=1 -c4
    run ! scontrol update "JobId=$queued" CPUsPerTask=8
    scontrol release "$queued"
    for job in "$queued" "$(queue --gpus=2 --gpu-locality=socket)"; do
        wait_for_job "$job" RUNNING
        [[ $(job_field "$job" CPU_IDs)/$(job_field "$job" GRES) =~ ^(0-5/.*IDX:0-1|8-13/.*IDX:2-3) ]]
    done
}

@test "with another release doctor warns before the restart, and Slurm refuses the plugin" {
    for offset in -0x10000 0x100; do
        built_for "$offset"
        run -1 gpu-locality doctor --json
        jq -e '[.findings[].check] == ["version"]' <<<"$output"
    done
    cluster down
    run ! cluster up
    grep "Incompatible Slurm plugin.*$PLUGIN" "$GL_CLUSTER/log/slurmctld.log"
}

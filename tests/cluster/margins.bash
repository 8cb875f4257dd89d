# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For tests in which a job's name, such as -JMaxCpusPerGpu=4, gives it a cap.

start_site() {
    start_cluster "$@" "copy $BATS_TEST_DIRNAME/random/cap_by_name.lua" 'rules LuaRules=cap_by_name.lua'
}

# got OPTION...: "CPUS MEMORY GPUS" in all, or "refused".
got() {
    local said job
    said=$(salloc --no-shell --immediate "$@" 2>&1)
    if ! job=$(grep -oP 'Granted job allocation \K\d+' <<<"$said"); then
        [[ $said == *gpu-locality*@(allows|could\ pass)* ]] && echo refused || echo "$said"
        return
    fi
    scontrol -d show job "$job" | PYTHONPATH=$GL_HARNESS:$BATS_TEST_DIRNAME/random python3 -c '
import collections, sys, allocations
answer = allocations.Answer()
answer.read(sys.stdin.read(), collections.defaultdict(int))
print(answer.fields["NumCPUs"], answer.memory, answer.gpus)'
    end_job "$job"
}

# only_passes_without "CPUS MEMORY GPUS" CAP OPTION...
only_passes_without() {
    is "$1" "$(got "${@:3}")"
    is refused "$(got "${@:3}" -J"$2")"
}

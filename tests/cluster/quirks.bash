# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For tests of Slurm's quirks. Partition stock has no rules.

# given OPTION...: "CPUS GPUS" in all, or "nothing".
given() {
    local job
    job=$(hold "$@") || { echo nothing && return; }
    echo "$(job_field "$job" NumCPUs) $(job_field "$job" JOB_GRES | grep -oP 'gpu:(\w+:)?\K\d+')"
    end_job "$job"
}

# only_typed_goes_wrong "CPUS GPUS" "OPTIONS OF THE REWRITE" "OPTIONS FOR THE PLUGIN" OPTION...
only_typed_goes_wrong() {
    local typed ours
    read -ra typed <<<"$2"
    read -ra ours <<<"$3"
    [[ $(given -p stock "${typed[@]}" "${@:4}") != "$1" ]]
    is "$1" "$(given "${ours[@]}" "${@:4}")"
}

# only_typed_is_refused CPUS "OPTIONS OF BOTH" "OPTIONS OF THE REWRITE" "OPTIONS FOR THE PLUGIN" LINE...
# On a cluster of its own, made of those lines.
only_typed_is_refused() {
    run -0 cluster run "${@:5}" -- sh -c "
        salloc --no-shell -I $2 -J typed $3
        salloc --no-shell -I $2 -J ours $4
        squeue --noheader --format='%j has %C'"
    # shellcheck disable=SC2154
    [[ $output == *"ours has $1"* && $output != *'typed has'* ]]
}

# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For tests of where jobs are put.

# hold OPTION...: prints the id of an allocation that was granted at once.
hold() {
    local said
    said=$(salloc --no-shell --immediate "$@" 2>&1)
    grep -oP 'Granted job allocation \K\d+' <<<"$said" || ! echo "$*: $said" >&2
}

is_gone() {
    [[ -z $(squeue --noheader --jobs="$1") ]]
}

end_job() {
    scancel "$1" && wait_until 60 is_gone "$1"
}

# updated_job 'OPTION...' 'FIELD...'...: prints the id of a job of --hold or --begin, which gets those
# updates, failing ones too, and is then let start.
updated_job() {
    local job fields words
    read -ra words <<<"$1"
    job=$(queue "${words[@]}") || return
    for fields in "${@:2}"; do
        read -ra words <<<"$fields"
        scontrol update "JobId=$job" "${words[@]}" >&2 || :
    done
    if [[ $1 == *--hold* ]]; then scontrol release "$job"; else scontrol update "JobId=$job" StartTime=now; fi
    echo "$job"
}

# gpus_of ID: its GPUs' numbers, as in "0-1", with a blank between nodes that differ.
gpus_of() {
    job_field "$1" GRES | grep -oP 'IDX:\K[^)]*' | xargs
}

# size_of ID: "NODES TASKS CPUS"
size_of() {
    echo "$(job_field "$1" NumNodes) $(job_field "$1" NumTasks) $(job_field "$1" NumCPUs)"
}

has_reason() {
    [[ $(job_field "$1" Reason) == "$2" ]]
}

# Without slurmdbd, only backfill tries the jobs of 23.11 and 24.05, and says when they may start.
has_found_no_room() {
    local shown
    shown=$(squeue --noheader --jobs="$1" --format='%r %S')
    [[ $shown == Resources* || $shown == InvalidAccount\ [0-9]* ]]
}

# waits ID: the scheduler has tried the job, and found no room.
waits() {
    wait_until 60 has_found_no_room "$1"
}

# is WANTED GOT
is() {
    [[ $2 == "$1" ]] || ! echo "got \"$2\", not \"$1\"" >&2
}

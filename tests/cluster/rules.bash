# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For tests of the rules file. They judge by what Slurm gives a real job.

# cpus_for OPTION...: the CPUs that Slurm allocates on the job's first node.
cpus_for() {
    srun --quiet --immediate=20 "$@" printenv SLURM_CPUS_ON_NODE 2>/dev/null | head -n1
}

# gets CPUS OPTION...
gets() {
    local cpus
    cpus=$(cpus_for "${@:2}")
    [[ $cpus == "$1" ]] || ! echo "${*:2}: ${cpus:-no} CPUs, not $1" >&2
}

# refused TEXT OPTION...: Slurm takes no such job, and the user reads the text.
refused() {
    local said
    if said=$(sbatch --hold "${@:2}" --wrap=true 2>&1) || [[ $said != *gpu-locality*"$1"* ]] ||
        [[ $said == *'available now'* ]]; then
        echo "${*:2}: not refused with \"$1\": $said" >&2
        return 1
    fi
}

# start_job OPTION...: prints the id of a batch job that is running, and stays so.
start_job() {
    local job
    job=$(queue "$@") && wait_for_job "$job" RUNNING && echo "$job"
}

# allocation ID: "CPUS MIB", on each node.
allocation() {
    echo "$(job_field "$1" NumCPUs) $(job_field "$1" Mem)"
}

# save NAME LINE...: replaces a file beside slurm.conf in one step.
save() {
    printf '%s\n' "${@:2}" >"$GL_CLUSTER/etc/saving"
    mv "$GL_CLUSTER/etc/saving" "$GL_CLUSTER/etc/$1"
}

# logged TEXT [MORE]: waits for the controller's log to have it in a line of ours.
logged() {
    wait_until 20 log_has "$@" || ! tail "$GL_CLUSTER/log/slurmctld.log" >&2
}

log_has() {
    grep gpu-locality "$GL_CLUSTER/log/slurmctld.log" | grep -F -- "$1" | grep -qF -- "${2:-}"
}

needs_lua() {
    ldd "${GL_BUILD:-build}/job_submit_gpu_locality.so" | grep -q liblua || skip 'built without Lua'
}

# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The private cluster for bats; `cluster --help` describes its lines and commands.
#
#   load ../harness/cluster.bash
#   setup_file() { start_cluster 'node g[1-2] gpus=2,2' 'rules SingleNode=yes'; }
#   teardown_file() { cluster stop; }
#   teardown() { cancel_jobs; }

GL_HARNESS=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=tests/harness/wait.bash
. "$GL_HARNESS/wait.bash"
# shellcheck source=tests/harness/version.bash
. "$GL_HARNESS/version.bash"

cluster() {
    "$GL_HARNESS/cluster" "$@"
}

# The cluster ends with the calling process at the latest. Jobs write their output in its directory.
start_cluster() {
    local environment
    environment=$(GL_CLUSTER_OWNER=$$ cluster start "$@") || return
    eval "$environment"
    export SBATCH_OUTPUT=$GL_CLUSTER/log/job-%j.out
}

# has_learned PATTERN: waits until the plugin's snapshot of nodes and reservations has that.
has_learned() {
    wait_until 60 grep -q "$1" "$GL_CLUSTER/state/gpu_locality.shapes"
}

# queue OPTION...: prints the id of a batch job that runs until it is cancelled.
queue() {
    sbatch --parsable --wrap='sleep 600' "$@"
}

# job_field ID NAME: one value of `scontrol -d show job`, such as NumCPUs; a line for each node.
job_field() {
    scontrol -d show job "$1" | grep -oP "(?<![^ ])$2=\K\S*"
}

job_is() {
    [[ $(job_field "$1" JobState) == "$2" ]]
}

# wait_for_job ID STATE
wait_for_job() {
    wait_until 60 job_is "$@" || ! scontrol show job "$1" >&2
}

# job_output ID: what a batch job printed, once it has completed.
job_output() {
    wait_for_job "$1" COMPLETED && cat "$GL_CLUSTER/log/job-$1.out"
}

queue_is_empty() {
    local jobs
    jobs=$(squeue --noheader --all --format=%F | sort -u) || return
    # shellcheck disable=SC2086
    [[ -z $jobs ]] || { scancel --quiet $jobs && false; }
}

cancel_jobs() {
    wait_until 60 queue_is_empty
}

# For a job of --export=NONE: Slurm's own srun, behind the cluster's wrapper in PATH.
srun_in_job() {
    PATH=${PATH#*:} command -v srun
}

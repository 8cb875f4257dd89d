# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For tests of what is done to a queued job by its tag.

# queue_added ADDED OPTION...: an ordinary user's job, on hold.
queue_added() {
    # shellcheck disable=SC2086
    cluster user sbatch --parsable --hold --chdir=/ --output=/dev/null $1 "${@:2}" --wrap='sleep 600'
}

# queue_typed ADDED OPTION...: such a job, released, with those options as the user's own.
queue_typed() {
    local job
    job=$(queue_added "$@") && scontrol release "$job" && echo "$job"
}

# tag_and_release ID KEYS ADDED: prints the id.
tag_and_release() {
    scontrol update "JobId=$1" "AdminComment=gpu-locality($2;set=$3)" && scontrol release "$1" &&
        echo "$1"
}

# queue_tagged KEYS ADDED OPTION...: such a job, as if we had added those options.
queue_tagged() {
    local job
    job=$(queue_added "${@:2}") && tag_and_release "$job" "$1" "$2"
}

comment_of() {
    scontrol show job "$1" | sed -n 's/^ *AdminComment=\(.*[^ ]\) *$/\1/p'
}

# comment_has ID TEXT
comment_has() {
    [[ $(comment_of "$1") == *"$2"* ]]
}

# requested ID: its ReqTRES. Slurm 22.05 shows them only while the job is pending.
requested() {
    scontrol show job "$1" | grep -oP '^ *(Req)?TRES=\K\S*'
}

needs_root() {
    ((EUID == 0)) || skip 'only root can submit as an ordinary user'
}

# split_gpus NODE...: fills two of its 2+2 GPUs, so that one is free on each socket.
split_gpus() {
    local node jobs job
    for node; do
        jobs=$(for _ in 1 2 3 4; do hold -w "$node" --gpus=1 --job-name=filler; done)
        for job in $jobs; do
            if [[ $(gpus_of "$job") == [03] ]]; then scancel "$job"; fi
        done
    done
}

only_fillers() {
    scancel --name=wrap
    [[ $(squeue --noheader --format=%j | sort -u) == filler ]]
}

# ran_split ID CPUS
ran_split() {
    wait_for_job "$1" RUNNING
    is "0,3 $2" "$(gpus_of "$1") $(job_field "$1" NumCPUs)"
}

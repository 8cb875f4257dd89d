# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For tests of what is done to a queued job by its tag.

# queue_tagged KEYS ADDED OPTION...: an ordinary user's job, as if we had added those options.
queue_tagged() {
    local job
    # shellcheck disable=SC2086
    job=$(cluster user sbatch --parsable --hold --chdir=/ --output=/dev/null $2 "${@:3}" \
        --wrap='sleep 600') &&
        scontrol update "JobId=$job" "AdminComment=gpu-locality($1;set=$2)" &&
        scontrol release "$job" && echo "$job"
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

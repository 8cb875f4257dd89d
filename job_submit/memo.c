/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/memo.h"

#include <string.h>

#include "job_submit/environment.h"

/* Slurm puts "SPANK_" before a name that a client sends. */
static const char *const names[GL_MEMO_COUNT] = {
    [GL_MEMO_GPUS] = "SPANK_GPU_LOCALITY_GPUS",
    [GL_MEMO_TASKS_PER_GPU] = "SPANK_GPU_LOCALITY_TASKS_PER_GPU",
    [GL_MEMO_QOS_LIST] = "SPANK_GPU_LOCALITY_QOS",
    [GL_MEMO_FILLED_LIST] = "SPANK_GPU_LOCALITY_FILLED_LIST",
    [GL_MEMO_PART] = "SPANK_GPU_LOCALITY_PART",
    [GL_MEMO_OWN_CPUS] = "SPANK_GPU_LOCALITY_OWN_CPUS",
    [GL_MEMO_FIRST_CPUS] = "SPANK_GPU_LOCALITY_FIRST_CPUS",
};

void gl_memo_clear(job_desc_msg_t *job)
{
    for (int memo = 0; job->spank_job_env_size && memo < GL_MEMO_COUNT; memo++) {
        gl_environment_unset(job->spank_job_env, &job->spank_job_env_size, names[memo]);
        gl_environment_unset(job->spank_job_env, &job->spank_job_env_size,
                             names[memo] + strlen("SPANK_"));
    }
}

void gl_memo_set(job_desc_msg_t *job, enum gl_memo memo, const char *value)
{
    gl_environment_set(&job->spank_job_env, &job->spank_job_env_size, names[memo], value);
}

const char *gl_memo(const job_desc_msg_t *job, enum gl_memo memo)
{
    const char *value =
        gl_environment_get(job->spank_job_env, job->spank_job_env_size, names[memo]);

    return value && *value ? value : NULL;
}

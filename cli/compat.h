/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the command needs of libslurm that differs between releases. */
#ifndef GL_CLI_COMPAT_H
#define GL_CLI_COMPAT_H

#include <slurm/slurm.h>

static inline uint32_t gl_compat_job_id(const slurm_job_info_t *job)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    return job->step_id.job_id;
#else
    return job->job_id;
#endif
}

static inline int gl_compat_load_job(job_info_msg_t **jobs, uint32_t job_id)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    slurm_step_id_t id = SLURM_STEP_ID_INITIALIZER;

    id.job_id = job_id;
    return slurm_load_job(jobs, id, SHOW_ALL);
#else
    return slurm_load_job(jobs, job_id, SHOW_ALL);
#endif
}

#endif

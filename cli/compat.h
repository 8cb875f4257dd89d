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

#endif

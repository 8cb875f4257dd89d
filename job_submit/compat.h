/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between Slurm's releases in the hooks and in job descriptions. */
#ifndef GL_JOB_SUBMIT_COMPAT_H
#define GL_JOB_SUBMIT_COMPAT_H

#include "controller/compat.h"

#define GL_MODIFY_HAS_MESSAGE (GL_SLURM_RELEASE >= 2302)

/* Clients repeat -c as "cpu=N" in tres_per_task, and srun refuses the two if they disagree. */
#define GL_TRES_PER_TASK_HAS_CPUS (GL_SLURM_RELEASE >= 2311)

#if GL_SLURM_RELEASE >= 2511
#define GL_JOB_ID(description) ((description)->step_id.job_id)
#else
#define GL_JOB_ID(description) ((description)->job_id)
#endif

#endif

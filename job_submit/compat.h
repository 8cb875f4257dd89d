/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between Slurm's releases in the hooks and in job descriptions. */
#ifndef GL_JOB_SUBMIT_COMPAT_H
#define GL_JOB_SUBMIT_COMPAT_H

#include "controller/compat.h"

#if GL_SLURM_RELEASE >= 2302
#define GL_MODIFY_MESSAGE_PARAMETER , char **message
#define GL_MODIFY_MESSAGE message
#else
#define GL_MODIFY_MESSAGE_PARAMETER
#define GL_MODIFY_MESSAGE NULL
#endif

/* At this answer, libslurm sleeps for a second and sends its request again. */
#if GL_SLURM_RELEASE >= 2302
#define GL_SEND_AGAIN SLURMCTLD_COMMUNICATIONS_BACKOFF
#else
#define GL_SEND_AGAIN EAGAIN
#endif

#if GL_SLURM_RELEASE >= 2605
#define GL_IMPLICIT_MAX_NODES JOB_IMPLICIT_MAX_NODES
#else
#define GL_IMPLICIT_MAX_NODES 0
#endif

#endif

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

#if GL_SLURM_RELEASE >= 2511
#define GL_JOB_ID(description) ((description)->step_id.job_id)
#else
#define GL_JOB_ID(description) ((description)->job_id)
#endif

/* A job's strings that slurm_free_job_info_msg leaves behind. */
#if GL_SLURM_RELEASE < 2302
#define GL_LEAKED_JOB_FIELDS(X) \
    X(admin_comment) X(cluster_features) X(cronspec) X(prefer) X(system_comment)
#elif GL_SLURM_RELEASE < 2405
#define GL_LEAKED_JOB_FIELDS(X)
#elif GL_SLURM_RELEASE < 2505
#define GL_LEAKED_JOB_FIELDS(X) X(resv_ports)
#elif GL_SLURM_RELEASE < 2511
#define GL_LEAKED_JOB_FIELDS(X) X(licenses_allocated) X(resv_ports)
#else
#define GL_LEAKED_JOB_FIELDS(X)
#endif

#endif

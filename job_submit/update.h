/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job as "scontrol update" would leave it. */
#ifndef GL_JOB_SUBMIT_UPDATE_H
#define GL_JOB_SUBMIT_UPDATE_H

#include "job_submit/slurmctld.h"

/* Whether it touches what a cap counts, or what selects a line of the rules. */
bool gl_update_matters(const job_desc_msg_t *update);

/* The job as it is. It reads the job's script and environment from disk. */
job_desc_msg_t *gl_update_copy_job(struct job_record *job);

/* The result borrows the strings of both. */
job_desc_msg_t gl_update_merge(const job_desc_msg_t *job, const job_desc_msg_t *update);

#endif

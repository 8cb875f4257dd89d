/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What becomes of someone's update of a job that is under a cap, or that we changed. */
#ifndef GL_JOB_SUBMIT_AMEND_H
#define GL_JOB_SUBMIT_AMEND_H

#include "job_submit/slurmctld.h"

/* Changes the update as need be, and returns Slurm's result for it. message may be NULL. */
int gl_amend_update(job_desc_msg_t *update, struct job_record *job, char **message);

#endif

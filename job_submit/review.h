/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One look at one job: takes back what is due, and says when to look again. Sends RPCs. */
#ifndef GL_JOB_SUBMIT_REVIEW_H
#define GL_JOB_SUBMIT_REVIEW_H

#include <slurm/slurm.h>

#include "job_submit/followed.h"

/*
 * before is how the job stood in the list. *after, which the records of an array share, gets the
 * earlier of its own times and this record's, and is no longer dropped if the record is still of
 * concern. Returns whether the job was stranded, as others of its kind will be.
 */
bool gl_review(const slurm_job_info_t *job, const struct gl_followed_job *before,
               struct gl_followed_job *after);

#endif

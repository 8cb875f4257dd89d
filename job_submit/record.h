/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one field of a job's record that job_modify needs and no function of Slurm's gives. */
#ifndef GL_JOB_SUBMIT_RECORD_H
#define GL_JOB_SUBMIT_RECORD_H

#include <stdbool.h>

struct job_record;

/* *comment gets the job's AdminComment, or NULL. False if the record is not laid out as we know. */
bool gl_record_comment(const struct job_record *job, const char **comment);

#endif

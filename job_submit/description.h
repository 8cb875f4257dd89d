/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between Slurm's job description and the rules' request. */
#ifndef GL_JOB_SUBMIT_DESCRIPTION_H
#define GL_JOB_SUBMIT_DESCRIPTION_H

#include <slurm/slurm.h>

#include "job_submit/accounts.h"
#include "rules/rewrite/decision.h"

/* The request borrows the description's strings. */
void gl_description_read(const job_desc_msg_t *job, struct gl_request *request);

/* The same for a job in the queue, with its account and QOS where the rules need them. */
void gl_description_read_queued(const struct gl_site *site, const job_desc_msg_t *job,
                                struct gl_request *request, struct gl_account_names *names);

/* Carries out a decision. It frees strings that the request and the decision point to. */
void gl_description_rewrite(job_desc_msg_t *job, const struct gl_request *before,
                            const struct gl_decision *decision);

/* The first of its lists of TRES that is not plain, or NULL. */
const char *gl_description_odd_list(const job_desc_msg_t *job);

#endif

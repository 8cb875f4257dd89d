/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between Slurm's job description and the rules' request. */
#ifndef GL_JOB_SUBMIT_DESCRIPTION_H
#define GL_JOB_SUBMIT_DESCRIPTION_H

#include <slurm/slurm.h>

#include "rules/rewrite/decision.h"

/* The request borrows the description's strings. */
void gl_description_read(const job_desc_msg_t *job, struct gl_request *request);

/* Carries out a decision. It frees strings that the request and the decision point to. */
void gl_description_rewrite(job_desc_msg_t *job, const struct gl_request *before,
                            const struct gl_decision *decision);

#endif

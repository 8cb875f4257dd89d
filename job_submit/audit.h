/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The log of Mode=audit. job_submit does not learn a job's id, so its line waits under a number
 * that is also in the job's tag, until the thread that follows our jobs finds that.
 */
#ifndef GL_JOB_SUBMIT_AUDIT_H
#define GL_JOB_SUBMIT_AUDIT_H

#include "rules/rewrite/decision.h"

/* For job_submit, before the tag is written: tags the decision, if the audit has a line for it. */
void gl_audit_submission(const struct gl_request *request, struct gl_decision *decision);

/* For job_modify, which knows the job. */
void gl_audit_update(uint32_t job_id, const struct gl_request *request,
                     const struct gl_decision *decision);

/* For the thread: logs the line that waits for this job, if one does. */
void gl_audit_found_job(uint32_t job_id, const char *admin_comment);

/* For the thread: logs without an id the lines whose job never came. */
void gl_audit_expire(void);

/* It has what the client derived, too: the controller cannot tell that from what was typed. */
struct gl_message gl_audit_request(const struct gl_request *request);

#endif

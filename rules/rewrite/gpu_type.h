/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DefaultGpuType and RequireGpuType, for a job that asks for GPUs of no type. */
#ifndef GL_RULES_REWRITE_GPU_TYPE_H
#define GL_RULES_REWRITE_GPU_TYPE_H

#include "rules/rewrite/job.h"

/* Looks the job up anew with the default type in its request, if it can run with that. */
void gl_give_default_type(struct gl_job *job, bool audit_as_enforce, struct gl_pool *pool,
                          struct gl_decision *decision);

void gl_require_type(const struct gl_job *job, struct gl_decision *decision);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Requests that Slurm may read otherwise than we do. No cap can count them. */
#ifndef GL_RULES_REWRITE_UNCLEAR_H
#define GL_RULES_REWRITE_UNCLEAR_H

#include "rules/rewrite/job.h"

/*
 * Refuses such a job where any rule has a cap, since it could later move under that one. unread is
 * why gl_form_of failed on it, or NULL.
 */
void gl_refuse_unclear(const struct gl_job *job, const char *unread, struct gl_decision *decision);

#endif

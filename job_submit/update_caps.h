/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds an update against the caps, in every state in which it could leave the job. */
#ifndef GL_JOB_SUBMIT_UPDATE_CAPS_H
#define GL_JOB_SUBMIT_UPDATE_CAPS_H

#include "job_submit/update.h"
#include "rules/rewrite/decision.h"

/* Returns what job_modify is to return. It may cut the range of nodes: see gl_capped_range. */
int gl_update_check_caps(const struct gl_site *site, const struct gl_job_copy *copy,
                         const struct gl_tag *tag, job_desc_msg_t *update, char **message);

#endif

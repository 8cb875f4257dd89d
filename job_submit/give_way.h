/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What we added to a job gives way to an update that it would distort, strand or get refused. */
#ifndef GL_JOB_SUBMIT_GIVE_WAY_H
#define GL_JOB_SUBMIT_GIVE_WAY_H

#include "job_submit/slurmctld.h"
#include "rules/rewrite/decision.h"

/*
 * Adds to the update of a pending job what takes those additions back. The plugin's thread then
 * corrects the tag and logs it. A message here would make scontrol report an error.
 */
void gl_give_way(const struct gl_site *site, const job_desc_msg_t *job, const struct gl_tag *tag,
                 job_desc_msg_t *update);

#endif

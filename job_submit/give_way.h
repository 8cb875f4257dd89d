/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What we added to a job gives way to an update that it would distort, strand or get refused. */
#ifndef GL_JOB_SUBMIT_GIVE_WAY_H
#define GL_JOB_SUBMIT_GIVE_WAY_H

#include "controller/take_back.h"
#include "job_submit/slurmctld.h"
#include "rules/rewrite/decision.h"

/* All zero lets the update go ahead. */
struct gl_way {
    const char *obstacle; /* how what cannot be taken back would distort or strand the job */
    bool send_again;      /* once the thread has acted */
};

/*
 * Adds to the update of a pending job what takes those additions back. The plugin's thread then
 * corrects the tag and logs it. A message here would make scontrol report an error. What only the
 * thread can take back is cleared in job. A strict job keeps its constraint, and any job its
 * enforce-binding.
 */
struct gl_way gl_give_way(const struct gl_site *site, job_desc_msg_t *job, const struct gl_tag *tag,
                          job_desc_msg_t *update);

/* For the thread: the sizes that such an update is waiting for it to take back, or none. */
struct gl_take_back gl_give_way_deferred(const slurm_job_info_t *job);

/* Whether the thread may have yet to finish such a job. Then every update must come by here. */
bool gl_give_way_awaits_thread(void);

#endif

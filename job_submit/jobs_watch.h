/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the jobs that we changed, one small RPC at a time, and takes back what we added: at the
 * wait limit, under Mode=off, or when it keeps a job from ever running.
 */
#ifndef GL_JOB_SUBMIT_JOBS_WATCH_H
#define GL_JOB_SUBMIT_JOBS_WATCH_H

#include "job_submit/slurmctld.h"

/* For the hooks, once they have written the tag. Neither waits for the thread. */
void gl_jobs_watch_note_job(const job_desc_msg_t *job);
void gl_jobs_watch_note_update(const job_desc_msg_t *update, const struct job_record *job);

/* For the thread, twice a second while this controller is in charge. Sends RPCs. */
void gl_jobs_watch_poll(const char *state_folder);

/* For the thread, once it has changed a job itself. */
void gl_jobs_watch_look_soon(const slurm_job_info_t *job);

#endif

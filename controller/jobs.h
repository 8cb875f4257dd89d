/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads jobs from a controller, and takes our additions off them. All of it sends RPCs. */
#ifndef GL_CONTROLLER_JOBS_H
#define GL_CONTROLLER_JOBS_H

#include <slurm/slurm.h>

#include "controller/take_back.h"

/*
 * Slurm ignores the SPANK environment of an update, so ours carry the job's new tag there, under
 * this name, for the plugin's job_modify.
 */
#define GL_UPDATE_TAG "GPU_LOCALITY_NEW_TAG"
/* Set instead in one that takes sizes back, which the caps still judge. */
#define GL_UPDATE_SIZES "GPU_LOCALITY_SIZES_BACK"

/*
 * The id of an array or of a heterogeneous job brings all its records; 0 brings the whole queue.
 * flags are added to SHOW_ALL. NULL, with errno set, on failure.
 */
job_info_msg_t *gl_jobs_load(uint32_t id, uint16_t flags);
void gl_jobs_free(job_info_msg_t *jobs);

uint32_t gl_job_id(const slurm_job_info_t *job);

/* The least count of nodes that it named, which only ReqTRES keeps. At most num_nodes. */
uint32_t gl_job_nodes_asked(const slurm_job_info_t *job);

bool gl_job_is_eligible(const slurm_job_info_t *job);

/* For nodes or for its turn, and not for a limit, a licence or a reservation of its own. */
bool gl_job_waits_for_nodes(const slurm_job_info_t *job);

static inline bool gl_job_is_pending(const slurm_job_info_t *job)
{
    return (job->job_state & JOB_STATE_BASE) == JOB_PENDING;
}

/*
 * Once Slurm has tried a job, its lists of CPUs and memory for each GPU show the defaults of its
 * partition. Those are no request: in another partition it gets others.
 */
bool gl_list_is_default(const char *list);

/* What a pending job asks for. It borrows the job's strings. */
job_desc_msg_t gl_job_describe(const slurm_job_info_t *job);

/* A comment, which may be NULL, with this tag in place of any other; from Slurm's allocator. */
char *gl_comment_with_tag(const char *comment, const struct gl_tag *tag);

/* Each changes this one record, and returns 0 or a Slurm error. They take an admin's rights. */
int gl_job_write_tag(const slurm_job_info_t *job, const struct gl_tag *tag);
int gl_job_take_back(const slurm_job_info_t *job, struct gl_tag tag,
                     const struct gl_take_back *what, enum gl_why_back why);

/* For offer.h. An offer that Slurm refuses halfway is undone. */
int gl_job_offer(const slurm_job_info_t *job, struct gl_tag tag, uint32_t sockets,
                 const char *exclusion);
int gl_job_withdraw_offer(const slurm_job_info_t *job, struct gl_tag tag);

/* Sends an update for this one record, and frees what gl_take_back put in it. */
int gl_job_update(const slurm_job_info_t *job, job_desc_msg_t *update);

#endif

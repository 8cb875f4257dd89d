/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an update must also name, where Slurm would else leave the job with counts that disagree. */
#ifndef GL_JOB_SUBMIT_COMPLETION_H
#define GL_JOB_SUBMIT_COMPLETION_H

#include "common/tag.h"
#include "job_submit/slurmctld.h"
#include "rules/cluster/cluster.h"

/* Before 23.02 a job gets every node of its list, but keeps the counts that it had for fewer. */
void gl_update_count_listed_nodes(const job_desc_msg_t *job, job_desc_msg_t *update);

/* Adds the GPUs, the tasks and the total of CPUs that Slurm would else get wrong. */
void gl_update_complete(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                        job_desc_msg_t *update);

/*
 * In any update, even a release, Slurm takes --ntasks-per-gpu for a count on each node. With fewer
 * tasks than our additions were made for, the job would never start. So the update names its tasks.
 */
bool gl_update_would_lose_tasks(const struct gl_tag *tag);
void gl_update_keep_tasks(const job_desc_msg_t *job, job_desc_msg_t *update);

/* Where the update changes its GPUs or its nodes, those are the tasks of its new GPUs. */
void gl_update_recount_tasks(const job_desc_msg_t *job, job_desc_msg_t *update);

/* Whether it passes by every part of a heterogeneous job, and so would take our fields along. */
bool gl_update_is_shared(const job_desc_msg_t *job, const job_desc_msg_t *update);

/* Whether nothing would have to be added to it. */
bool gl_update_is_complete(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                           bool loses_tasks, const job_desc_msg_t *update);

#endif

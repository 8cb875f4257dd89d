/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Above MaxMemPerCPU, Slurm splits each of a job's CPUs into several, with a part of the memory for
 * each. After an update it starts again from what the job was given, which no record shows.
 */
#ifndef GL_JOB_SUBMIT_MEMORY_SPLIT_H
#define GL_JOB_SUBMIT_MEMORY_SPLIT_H

#include "job_submit/slurmctld.h"
#include "rules/cluster/cluster.h"

/* One way in which a job may have come by the size that it shows. It borrows all strings. */
struct gl_split {
    uint16_t parts;
    job_desc_msg_t job;    /* as it would have been given */
    job_desc_msg_t update; /* as it would act on that job */
    bool may_be_hidden;    /* the update could fail, and leave no sign of it */
};

/* Steps to the next, starting from a zeroed one. False if there is no other. */
bool gl_split_next(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                   const job_desc_msg_t *update, struct gl_split *split);

/* Whether the job, as it is after, gets its first GPUs while an earlier update may have hidden one.
 */
bool gl_split_may_be_unseen(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                            const job_desc_msg_t *after);

#endif

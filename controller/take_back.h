/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The update that takes our additions off a pending job. Only what the job's tag lists goes, and a
 * size only while the job still has our value. Slurm cannot take back enforce-binding or
 * --use-min-nodes, and --exclude keeps a cap, so those stay.
 *
 * job is the job as it is, from copy_job_record_to_job_desc or gl_job_describe. Fields that the
 * update already has are left alone. Its new strings come from Slurm's allocator.
 */
#ifndef GL_CONTROLLER_TAKE_BACK_H
#define GL_CONTROLLER_TAKE_BACK_H

#include <slurm/slurm.h>

#include "common/tag.h"
#include "controller/counts.h"
#include "rules/cluster/cluster.h"

enum {
    GL_ADDED_SIZES = GL_ADDED_CPUS | GL_ADDED_MEMORY
};

struct gl_take_back {
    unsigned additions; /* gl_additions; those that are no longer on the job are passed over */
    const struct gl_partition *partition; /* whose defaults replace our sizes; NULL for the hold */
    uint32_t nodes;   /* for GL_ADDED_NODES: the fewest that the job now needs */
    bool needs_count; /* it is to keep that count, as where a cap would not let it go without */
};

/* The gl_additions that are still on the job. */
unsigned gl_additions_left(const job_desc_msg_t *job, const struct gl_tag *tag);

/*
 * Fills in what the job's owner may send. Sizes must be sent as the owner: Slurm exempts those that
 * an operator sends from the limits of the QOS and the association.
 */
void gl_take_back(const job_desc_msg_t *job, const struct gl_tag *tag,
                  const struct gl_take_back *what, job_desc_msg_t *update);

/*
 * Fills in the rest, which only an operator may send: the tasks on a socket and on a node. After an
 * update without it, the plugin's thread sends it and corrects the tag.
 */
void gl_take_back_task_limits(const job_desc_msg_t *job, const struct gl_tag *tag,
                              unsigned additions, job_desc_msg_t *update);

/* Whether our count of tasks on a node is wrong or missing, once these gl_additions are gone. */
bool gl_task_limit_is_outdated(const job_desc_msg_t *job, const struct gl_tag *tag,
                               unsigned additions);

/* The count that the job then gets, so that enforce-binding adds no CPUs; or 0. */
uint32_t gl_new_task_limit(const job_desc_msg_t *job, const struct gl_tag *tag);

/* Slurm raised the job's least CPUs, for a node and in all, for that count. The owner may lower
 * them. */
void gl_take_back_cpus_of_task_limit(const job_desc_msg_t *job, const job_desc_msg_t *after,
                                     job_desc_msg_t *update);

/* The job as such an update leaves it. It borrows the strings of both. */
job_desc_msg_t gl_take_back_result(const job_desc_msg_t *job, const job_desc_msg_t *update);

/* Frees the strings that gl_take_back gave an update of the caller's own. */
void gl_take_back_free(job_desc_msg_t *update);

/* The same, for a copy of one that borrows the strings which it had before. */
void gl_take_back_free_added(job_desc_msg_t *update, const job_desc_msg_t *before);

#endif

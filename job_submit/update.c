/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/update.h"

/* Each field that matters, with the value that means "not changed". */
#define FIELDS(X)                 \
    X(partition, NULL)            \
    X(account, NULL)              \
    X(qos, NULL)                  \
    X(features, NULL)             \
    X(req_nodes, NULL)            \
    X(exc_nodes, NULL)            \
    X(reservation, NULL)          \
    X(tres_per_job, NULL)         \
    X(tres_per_node, NULL)        \
    X(tres_per_socket, NULL)      \
    X(tres_per_task, NULL)        \
    X(cpus_per_tres, NULL)        \
    X(mem_per_tres, NULL)         \
    X(min_nodes, NO_VAL)          \
    X(max_nodes, NO_VAL)          \
    X(num_tasks, NO_VAL)          \
    X(min_cpus, NO_VAL)           \
    X(ntasks_per_node, NO_VAL16)  \
    X(cpus_per_task, NO_VAL16)    \
    X(pn_min_cpus, NO_VAL16)      \
    X(sockets_per_node, NO_VAL16) \
    X(threads_per_core, NO_VAL16) \
    X(shared, NO_VAL16)           \
    X(core_spec, NO_VAL16)        \
    X(pn_min_memory, NO_VAL64)

bool gl_update_matters(const job_desc_msg_t *update)
{
#define IS_CHANGED(field, unchanged) update->field != (unchanged) ||
    return FIELDS(IS_CHANGED) false;
}

job_desc_msg_t *gl_update_copy_job(struct job_record *job)
{
    job_desc_msg_t *copy = copy_job_record_to_job_desc(job);

    /* Its strings are one block, which slurm_free_job_desc_msg would free once for each. */
    if (copy->environment)
        slurm_xfree((void **)copy->environment);
    slurm_xfree((void **)&copy->environment);
    copy->env_size = 0;
    return copy;
}

job_desc_msg_t gl_update_merge(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    job_desc_msg_t merged = *job;

#define TAKE(field, unchanged) \
    merged.field = update->field != (unchanged) ? update->field : job->field;
    FIELDS(TAKE)

    /* The job's own totals follow from counts that the update may have lowered. */
    if (update->min_cpus == NO_VAL &&
        (update->num_tasks != NO_VAL || update->cpus_per_task != NO_VAL16))
        merged.min_cpus = NO_VAL;
    if (update->pn_min_cpus == NO_VAL16 && update->cpus_per_task != NO_VAL16 &&
        job->pn_min_cpus == job->cpus_per_task)
        merged.pn_min_cpus = NO_VAL16;
    /* The record has its partition's default, which is no request. */
    if (update->pn_min_memory == NO_VAL64 && !(job->bitflags & JOB_MEM_SET))
        merged.pn_min_memory = NO_VAL64;
    /* A record does not tell -c1 from no -c at all. */
    if (update->cpus_per_task == NO_VAL16 && !(job->bitflags & JOB_CPUS_SET) &&
        job->cpus_per_task == 1)
        merged.cpus_per_task = NO_VAL16;
    if (update->max_nodes == NO_VAL && merged.max_nodes && merged.min_nodes > merged.max_nodes)
        merged.max_nodes = merged.min_nodes;
    return merged;
}

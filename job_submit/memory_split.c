/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/memory_split.h"

#include "common/arithmetic.h"
#include "job_submit/memo.h"
#include "job_submit/update.h"

static bool has_memory_by_cpu(const struct gl_cluster *cluster, const job_desc_msg_t *job)
{
    return cluster && cluster->has_max_mem_per_cpu && (job->bitflags & JOB_MEM_SET) &&
           (job->pn_min_memory & MEM_PER_CPU);
}

static bool may_be_split(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                         uint64_t parts)
{
    uint64_t memory = job->pn_min_memory & ~MEM_PER_CPU;
    struct gl_span names = gl_span_of(job->partition);

    for (const struct gl_partition *each;
         job->cpus_per_task % parts == 0 && (each = gl_next_partition(cluster, &names));) {
        uint64_t most = each->max_mem_per_cpu;

        if (memory <= most && gl_times(memory, parts) > gl_times(most, parts - 1))
            return true;
    }
    return false;
}

static job_desc_msg_t unsplit(job_desc_msg_t job, uint16_t parts)
{
    job.cpus_per_task /= parts;
    job.pn_min_memory = (job.pn_min_memory & ~MEM_PER_CPU) * parts | MEM_PER_CPU;
    /* Its total counts, since it may be the job's own, but not as one that brings further nodes. */
    if (job.max_nodes != job.min_nodes)
        job.pn_min_cpus =
            (uint16_t)gl_min(gl_max(GL_GIVEN(job.pn_min_cpus),
                                    gl_divide_up(job.min_cpus, GL_AT_LEAST_ONE(job.min_nodes))),
                             INT16_MAX);
    return job;
}

/* Slurm passes over a value that the record shows, and so keeps the one that it was given. */
static job_desc_msg_t without_repeats(const job_desc_msg_t *job, job_desc_msg_t update)
{
    if (update.cpus_per_task == job->cpus_per_task)
        update.cpus_per_task = NO_VAL16;
    if (update.pn_min_memory == job->pn_min_memory)
        update.pn_min_memory = NO_VAL64;
    return update;
}

/* Slurm splits anew only at the end of an update. */
static bool may_be_hidden(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                          const struct gl_split *split)
{
    job_desc_msg_t after = gl_update_merge(job, &split->update, GL_STAGE_CPUS);

    return gl_names_gpus(&after) &&
           (after.cpus_per_task != job->cpus_per_task ||
            !may_be_split(cluster, &after, split->parts)) &&
           gl_update_can_fail_halfway(job, &split->update);
}

bool gl_split_next(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                   const job_desc_msg_t *update, struct gl_split *split)
{
    uint64_t most = has_memory_by_cpu(cluster, job) ? GL_GIVEN(job->cpus_per_task) : 0;

    for (uint64_t parts = gl_max(split->parts, 1) + 1; parts <= most; parts++) {
        if (!may_be_split(cluster, job, parts))
            continue;
        split->parts = (uint16_t)parts;
        split->job = unsplit(*job, split->parts);
        split->update = without_repeats(job, *update);
        split->may_be_hidden = may_be_hidden(cluster, job, split);
        return true;
    }
    return false;
}

bool gl_split_may_be_unseen(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                            const job_desc_msg_t *after)
{
    /* No update of such a job is refused for hiding a split. */
    bool had_no_gpus = !gl_names_gpus(job) && !gl_memo(job, GL_MEMO_GPUS);

    return has_memory_by_cpu(cluster, job) && after->pn_min_memory == job->pn_min_memory &&
           had_no_gpus && gl_names_gpus(after);
}

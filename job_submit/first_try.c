/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/first_try.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/arithmetic.h"
#include "job_submit/memo.h"
#include "job_submit/update.h"

/* The DefCpuPerGPU of a job's partitions. */
struct defaults {
    uint64_t least;
    uint64_t most;
};

/* after is the queued job itself, or what an update makes of it. */
static struct defaults defaults_of(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                                   const job_desc_msg_t *after)
{
    struct gl_span names =
        gl_span_of(gl_update_keeps_default_cpus(job, after) ? after->partition : NULL);
    struct defaults defaults = {.least = UINT64_MAX};

    for (const struct gl_partition *each; (each = gl_next_partition(cluster, &names));) {
        defaults.least = gl_min(defaults.least, each->def_cpus_per_gpu);
        defaults.most = gl_max(defaults.most, each->def_cpus_per_gpu);
    }
    return defaults;
}

static struct gl_cpus_by_gpu cpus_of(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                                     const job_desc_msg_t *after)
{
    return gl_update_cpus_by_gpu(after, defaults_of(cluster, job, after).most);
}

static struct gl_cpus_by_gpu cpus_submitted(const job_desc_msg_t *job)
{
    const char *text = gl_memo(job, GL_MEMO_FIRST_CPUS);
    char *rest = NULL;
    uint64_t on_node = text ? strtoull(text, &rest, 10) : 0;

    return (struct gl_cpus_by_gpu){.on_node = on_node,
                                   .total = text ? strtoull(rest, NULL, 10) : 0};
}

static bool is_below(struct gl_cpus_by_gpu some, struct gl_cpus_by_gpu others)
{
    return some.on_node < others.on_node || gl_max(some.total, some.on_node) < others.total;
}

static bool has_task_count(const job_desc_msg_t *job)
{
    return GL_GIVEN(job->num_tasks) || GL_GIVEN(job->ntasks_per_node);
}

void gl_first_try_remember(job_desc_msg_t *job, uint64_t by_default)
{
    struct gl_cpus_by_gpu cpus =
        gl_update_cpus_by_gpu(job, job->cpus_per_task == NO_VAL16 ? by_default : 0);
    char text[2 * sizeof "18446744073709551615"];

    if (!cpus.on_node && !cpus.total)
        return;
    (void)snprintf(text, sizeof text, "%" PRIu64 " %" PRIu64, cpus.on_node, cpus.total);
    gl_memo_set(job, GL_MEMO_FIRST_CPUS, text);
}

struct gl_cpus_by_gpu gl_first_try_cpus(const struct gl_cluster *cluster, const job_desc_msg_t *job)
{
    struct gl_cpus_by_gpu then = cpus_submitted(job);
    struct gl_cpus_by_gpu now = cpus_of(cluster, job, job);

    return (struct gl_cpus_by_gpu){.on_node = gl_max(then.on_node, now.on_node),
                                   .total = gl_max(then.total, now.total)};
}

uint64_t gl_first_try_higher_default(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                                     const job_desc_msg_t *after)
{
    uint64_t most = defaults_of(cluster, job, after).most;

    return defaults_of(cluster, job, job).least < most ? most : 0;
}

bool gl_first_try_had_more_cpus(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                                const job_desc_msg_t *after)
{
    return !has_task_count(after) &&
           is_below(cpus_of(cluster, job, after), gl_first_try_cpus(cluster, job));
}

bool gl_first_try_is_lost(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                          const job_desc_msg_t *after)
{
    struct gl_cpus_by_gpu now = cpus_of(cluster, job, job);
    bool has_equal_nodes = GL_GIVEN(after->ntasks_per_node) && !gl_gpus_in(after->tres_per_job);

    /* Before 24.11, a later update of the tasks or nodes could leave the tasks open again. */
    if (GL_SLURM_RELEASE >= 2411 ? has_task_count(after) : has_equal_nodes)
        return false;
    return is_below(cpus_submitted(job), now) && is_below(cpus_of(cluster, job, after), now);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/first_try.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/arithmetic.h"
#include "controller/take_back.h"
#include "job_submit/memo.h"
#include "job_submit/update.h"

static uint64_t given(uint64_t count, uint64_t unset)
{
    return count < unset ? count : 0;
}

/* Of a queued job, or of one after an update. */
static struct gl_cpus_by_gpu cpus_now(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                                      bool gets_default)
{
    uint64_t by_default = 0;

    for (struct gl_span rest = gl_span_of(job->partition); gets_default && cluster && rest.start;) {
        const struct gl_partition *partition =
            gl_cluster_partition(cluster, gl_span_cut(&rest, ','));

        by_default = gl_max(by_default, partition ? partition->def_cpus_per_gpu : 0);
    }
    return gl_update_cpus_by_gpu(job, by_default);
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
    return given(job->num_tasks, NO_VAL) || given(job->ntasks_per_node, NO_VAL16);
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
    struct gl_cpus_by_gpu now = cpus_now(cluster, job, gl_update_keeps_default_cpus(job, job));

    return (struct gl_cpus_by_gpu){.on_node = gl_max(then.on_node, now.on_node),
                                   .total = gl_max(then.total, now.total)};
}

void gl_first_try_fix_tasks(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                            job_desc_msg_t *update)
{
    job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);
    uint64_t most_nodes =
        gl_stricter(given(after.max_nodes, NO_VAL), gl_gpus_in(after.tres_per_job));

    if (gl_update_stages(update) && most_nodes <= after.min_nodes && !has_task_count(&after) &&
        !gl_gpus_in(after.tres_per_task) && job->het_job_offset == NO_VAL &&
        is_below(cpus_now(cluster, &after, gl_update_keeps_default_cpus(job, &after)),
                 gl_first_try_cpus(cluster, job)))
        update->num_tasks = after.min_nodes;
}

bool gl_first_try_is_lost(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                          const job_desc_msg_t *after)
{
    struct gl_cpus_by_gpu now = cpus_now(cluster, job, gl_update_keeps_default_cpus(job, job));

    /* Before 24.11, a later update of the tasks or nodes could leave the tasks open again. */
    if (GL_SLURM_RELEASE >= 2411 ? has_task_count(after) : given(after->ntasks_per_node, NO_VAL16))
        return false;
    return is_below(cpus_submitted(job), now) &&
           is_below(cpus_now(cluster, after, gl_update_keeps_default_cpus(job, after)), now);
}

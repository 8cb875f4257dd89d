/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/give_way.h"

#include "controller/take_back.h"
#include "job_submit/accounts.h"
#include "job_submit/description.h"
#include "job_submit/update.h"

/* The additions that were worked out from a count which the update changes. */
static unsigned outdated_by(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    bool nodes = update->min_nodes != NO_VAL && update->min_nodes != job->min_nodes;
    bool tasks = update->num_tasks != NO_VAL && update->num_tasks != job->num_tasks;
    bool cpus = update->cpus_per_task != NO_VAL16 || update->min_cpus != NO_VAL ||
                update->pn_min_cpus != NO_VAL16 || update->cpus_per_tres;
    bool gpu_total =
        update->tres_per_job || update->tres_per_task || (tasks && gl_gpus_in(job->tres_per_task));
    bool gpus = gpu_total || update->tres_per_node || update->tres_per_socket;
    unsigned outdated = nodes || tasks || cpus || gpus ? GL_ADDED_HOLD : 0;

    if (nodes || gpu_total || (tasks && job->min_nodes > 1))
        outdated |= GL_ADDED_NODES;
    if (cpus || (tasks && !gl_gpus_in(job->tres_per_task)) ||
        (nodes && gl_gpus_in(job->tres_per_job)))
        outdated |= GL_ADDED_CPUS;
    if (update->pn_min_memory != NO_VAL64 || update->mem_per_tres)
        outdated |= GL_ADDED_MEMORY;
    return outdated;
}

static void take_back(const struct gl_site *site, const job_desc_msg_t *job,
                      const struct gl_tag *tag, unsigned additions, job_desc_msg_t *update)
{
    struct gl_span names = gl_span_of(update->partition ? update->partition : job->partition);
    struct gl_take_back what = {
        .additions = additions,
        .partition = gl_cluster_partition(site->cluster, gl_span_cut(&names, ',')),
        .nodes = update->min_nodes < NO_VAL ? update->min_nodes : job->min_nodes};

    gl_take_back(job, tag, &what, update);
}

static bool runs_without(const struct gl_site *site, const job_desc_msg_t *job,
                         const struct gl_tag *tag, unsigned additions, const job_desc_msg_t *update)
{
    job_desc_msg_t ours;
    struct gl_account_names names = {0};
    struct gl_request request;

    slurm_init_job_desc_msg(&ours);
    ours.partition = update->partition;
    ours.min_nodes = update->min_nodes;
    take_back(site, job, tag, additions, &ours);

    job_desc_msg_t typed = gl_take_back_result(job, &ours);
    job_desc_msg_t after = gl_update_merge(&typed, update, GL_STAGE_LAST);

    gl_description_read_queued(site, &after, &request, &names);
    bool runs = gl_can_run(site, &request);
    gl_accounts_free(&names);
    gl_take_back_free(&ours);
    return runs;
}

void gl_give_way(const struct gl_site *site, const job_desc_msg_t *job, const struct gl_tag *tag,
                 job_desc_msg_t *update)
{
    unsigned left = gl_additions_left(job, tag);
    unsigned going = outdated_by(job, update);

    /* One update passes by every part of a heterogeneous job, and would take our fields along. */
    if (!site->cluster || job->het_job_offset != NO_VAL)
        return;
    if (tag->option.strict)
        left &= GL_ADDED_SIZES;
    for (size_t i = 0; i < GL_TAKE_BACK_CHOICES; i++) {
        unsigned further = gl_take_back_order[i];

        if (!(further & ~left) && runs_without(site, job, tag, (going | further) & left, update)) {
            going |= further;
            break;
        }
    }
    take_back(site, job, tag, going & left, update);
}

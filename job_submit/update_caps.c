/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/update_caps.h"

#include <slurm/slurm_errno.h>
#include <stdlib.h>

#include "common/arithmetic.h"
#include "controller/take_back.h"
#include "job_submit/answer.h"
#include "job_submit/audit.h"
#include "job_submit/description.h"
#include "job_submit/first_try.h"
#include "job_submit/memo.h"
#include "job_submit/memory_split.h"
#include "rules/cluster/tres.h"

struct check {
    const struct gl_site *site;
    const struct gl_job_copy *copy;
    const struct gl_tag *tag;
    const job_desc_msg_t *update;
    const char *odd_list;
    struct gl_cpus_by_gpu first_cpus;
    bool keeps_nodes;
    bool hides_split;
    char **message;
};

struct verdict {
    struct gl_account_names names;
    struct gl_request request;
    struct gl_decision decision;
};

static const char halfway_doubt[] =
    "if this update failed halfway, the job could have more CPUs or memory for each GPU than the "
    "site allows. Change one field at a time, and GPUs first";
static const char split_doubt[] =
    "the job could pass a cap, if Slurm has given it more CPUs for its "
    "memory. Give it a new MinMemoryCPU in the same update";

/* Only an empty list, or a count for just the job's type, replaces a size for each GPU. */
static bool keeps_size(const char *before, const char *after, struct gl_span type)
{
    struct gl_span rest = gl_span_of(after);
    struct gl_tres entry;

    if (!gl_gpus_in(before) || gl_span_is(rest, before))
        return false;
    return gl_tres_next(&rest, &entry) == GL_TRES_ENTRY &&
           !(entry.count && gl_span_equal(entry.type, type) &&
             gl_tres_next(&rest, &entry) == GL_TRES_END);
}

/* 22.05 lays the update's lists over those that the job had, and shows only the new ones. */
static const char *what_is_overlaid(const job_desc_msg_t *job, const job_desc_msg_t *after)
{
    if (!gl_keeps_gpu_types(job, after))
        return "present GPUs";
    if (keeps_size(job->cpus_per_tres, after->cpus_per_tres, gl_gpu_type_of(job)))
        return "CPUs";
    return keeps_size(job->mem_per_tres, after->mem_per_tres, gl_gpu_type_of(job)) ? "memory"
                                                                                   : NULL;
}

/* What Slurm would keep of the job, and no later update could be held against. */
static const char *what_is_hidden(const struct check *check, const job_desc_msg_t *after)
{
    const job_desc_msg_t *job = check->copy->job;
    const struct gl_cluster *cluster = check->site->cluster;
    const char *overlaid = GL_SLURM_RELEASE < 2302 ? what_is_overlaid(job, after) : NULL;

    if (gl_names_gpus(job) && !gl_names_gpus(after))
        return "GPUs";
    if (gl_names_gpu_share(job) && !gl_names_gpu_share(after) && !gl_names_gpus(after))
        return "share of a GPU";
    if (overlaid)
        return overlaid;
    if (check->hides_split || gl_split_may_be_unseen(cluster, job, after))
        return "memory";
    /* An empty list also clears the only sign of a try under DefMemPerGPU. */
    if (after->mem_per_tres != job->mem_per_tres && !gl_gpus_in(after->mem_per_tres) &&
        after->pn_min_memory == NO_VAL64 && cluster && cluster->has_def_mem_per_gpu &&
        gl_rules_may_cap_memory(check->site->rules))
        return "memory";
    return gl_first_try_is_lost(cluster, job, after) ? "CPUs" : NULL;
}

/* 22.05 can give a job the CPUs of its --ntasks-per-gpu, in spite of fewer NumTasks. */
static void count_tasks_by_gpu(job_desc_msg_t *job)
{
    const char *per_gpu = gl_memo(job, GL_MEMO_TASKS_PER_GPU);

    if (GL_SLURM_RELEASE < 2302 && per_gpu)
        job->num_tasks = (uint32_t)gl_min(
            gl_max(gl_tasks_of(job), gl_times(gl_gpus_of(job), strtoul(per_gpu, NULL, 10))),
            INT32_MAX);
}

/* Slurm checks the lists as they are to be, before any field of the update can fail. */
static bool counts_nodes_anew(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);

    return (gl_update_stages(update) >> GL_STAGE_GRES & 1) && gl_gpus_in(after.tres_per_job) &&
           gl_gpus_in(after.tres_per_node);
}

static void judge(const struct check *check, const job_desc_msg_t *job, enum gl_update_stage stage,
                  struct verdict *verdict)
{
    job_desc_msg_t after = gl_update_merge(job, check->update, stage);

    /* The thread takes that back, also after an update that failed. */
    if (gl_task_limit_is_outdated(&after, check->tag, 0))
        after.ntasks_per_node = NO_VAL16;
    count_tasks_by_gpu(&after);
    verdict->names = (struct gl_account_names){0};
    gl_description_read_queued(check->site, &after, &verdict->request, &verdict->names);
    verdict->request.odd_list = check->odd_list;
    verdict->request.history = (struct gl_history){
        .cpus = check->first_cpus,
        .keeps_default_cpus = gl_update_keeps_default_cpus(job, &after),
        .default_cpus_rise = gl_first_try_higher_default(check->site->cluster, job, &after),
        .keeps_nodes = check->keeps_nodes,
        .had_default_memory = check->copy->had_default_memory,
        .hidden = what_is_hidden(check, &after)};
    gl_decide_update(check->site, &verdict->request, &verdict->decision);
}

static int answer(const struct check *check, struct verdict *verdict)
{
    int result = gl_answer(&verdict->request, &verdict->decision, check->message);

    gl_accounts_free(&verdict->names);
    return result;
}

/* What the job may come to at these stages. A refusal gives the doubt as its cause. */
static int check_doubt(const struct check *check, const job_desc_msg_t *job, unsigned stages,
                       const char *doubt)
{
    struct verdict verdict;
    int result = SLURM_SUCCESS;

    for (int stage = GL_STAGE_LAST; stage >= 0 && result == SLURM_SUCCESS; stage--) {
        if (!(stages >> stage & 1))
            continue;
        judge(check, job, stage, &verdict);
        if (verdict.decision.refused)
            gl_message_set(&verdict.decision.refusal, "%s", doubt);
        result = answer(check, &verdict);
    }
    return result;
}

static int check_splits(struct check check)
{
    const job_desc_msg_t *update = check.update;
    struct gl_split split = {0};
    int result = SLURM_SUCCESS;

    check.update = &split.update;
    while (result == SLURM_SUCCESS &&
           gl_split_next(check.site->cluster, check.copy->job, update, &split)) {
        check.hides_split = split.may_be_hidden;
        result = check_doubt(&check, &split.job, gl_update_stops(&split.job, &split.update),
                             split.may_be_hidden ? halfway_doubt : split_doubt);
    }
    return result;
}

int gl_update_check_caps(const struct gl_site *site, const struct gl_job_copy *copy,
                         const struct gl_tag *tag, job_desc_msg_t *update, char **message)
{
    const job_desc_msg_t *job = copy->job;
    const char *odd_list = gl_description_odd_list(update);
    const struct check check = {.site = site,
                                .copy = copy,
                                .tag = tag,
                                .update = update,
                                .odd_list = odd_list ? odd_list : gl_description_odd_list(job),
                                .first_cpus = gl_first_try_cpus(site->cluster, job),
                                .keeps_nodes = !counts_nodes_anew(job, update),
                                .message = message};
    unsigned stops = gl_update_stops(job, update);
    enum gl_update_stage last = 31 - __builtin_clz(stops);
    struct verdict verdict;

    /* Slurm would show later updates only one QOS of the list. */
    if (update->qos && strchr(update->qos, ',') && gl_rules_need_account(site->rules)) {
        gl_answer_tell(message, "", "a list of QOS can be given only at submission; name one");
        return ESLURM_INVALID_QOS;
    }
    judge(&check, job, last, &verdict);
    gl_audit_update(gl_update_job_id(update), &verdict.request, &verdict.decision);

    int result = answer(&check, &verdict);

    if (result == SLURM_SUCCESS)
        result = check_doubt(&check, job, stops & ~(1U << last), halfway_doubt);
    if (result == SLURM_SUCCESS)
        result = check_splits(check);
    if (verdict.decision.max_nodes && !gl_update_has_implied_range(job, update))
        update->max_nodes = verdict.decision.max_nodes;
    return result;
}

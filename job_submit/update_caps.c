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

struct check {
    const struct gl_site *site;
    const struct gl_job_copy *copy;
    const struct gl_tag *tag;
    const job_desc_msg_t *update;
    const char *odd_list;
    struct gl_cpus_by_gpu first_cpus;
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

static bool has_default_memory(const struct gl_cluster *cluster)
{
    for (size_t i = 0; cluster && i < cluster->partition_count; i++) {
        if (cluster->partitions[i].def_mem_per_gpu)
            return true;
    }
    return false;
}

static bool has_memory_by_cpu(const job_desc_msg_t *job)
{
    return (job->bitflags & JOB_MEM_SET) && (job->pn_min_memory & MEM_PER_CPU);
}

/* No update of a job without GPUs is refused for hiding a split, so one may have. */
static bool may_have_hidden_split(const struct gl_cluster *cluster, const job_desc_msg_t *job)
{
    for (size_t i = 0; cluster && i < cluster->partition_count; i++) {
        if (cluster->partitions[i].max_mem_per_cpu)
            return has_memory_by_cpu(job);
    }
    return false;
}

/* What Slurm would keep of the job, and no later update could be held against. */
static const char *what_is_hidden(const struct check *check, const job_desc_msg_t *after)
{
    const job_desc_msg_t *job = check->copy->job;

    if (gl_names_gpus(job) && !gl_names_gpus(after))
        return "GPUs";
    if (check->hides_split || (!gl_names_gpus(job) && !gl_memo(job, GL_MEMO_GPUS) &&
                               gl_names_gpus(after) && after->pn_min_memory == job->pn_min_memory &&
                               may_have_hidden_split(check->site->cluster, job)))
        return "memory";
    /* An empty list also clears the only sign of a try under DefMemPerGPU. */
    if (after->mem_per_tres != job->mem_per_tres && !gl_gpus_in(after->mem_per_tres) &&
        after->pn_min_memory == NO_VAL64 && has_default_memory(check->site->cluster))
        return "memory";
    return gl_first_try_is_lost(check->site->cluster, job, after) ? "CPUs" : NULL;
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
        .keeps_nodes = !counts_nodes_anew(job, check->update),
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

/*
 * Above MaxMemPerCPU, a record has so many times its CPUs with a part of the memory for each. After
 * an update Slurm starts again from what the job was given, which the record does not show.
 */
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

/* Slurm passes over a value that the record shows, and so keeps the one that it was given. */
static job_desc_msg_t without_repeats(const job_desc_msg_t *job, job_desc_msg_t update)
{
    if (update.cpus_per_task == job->cpus_per_task)
        update.cpus_per_task = NO_VAL16;
    if (update.pn_min_memory == job->pn_min_memory)
        update.pn_min_memory = NO_VAL64;
    return update;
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

/* Slurm splits anew only at the end of an update, so one that fails can leave no sign of it. */
static bool may_hide_split(const struct check *check, uint16_t parts)
{
    const job_desc_msg_t *job = check->copy->job;
    job_desc_msg_t after = gl_update_merge(job, check->update, GL_STAGE_CPUS);

    return gl_names_gpus(&after) && gl_update_can_fail_halfway(job, check->update) &&
           (after.cpus_per_task != job->cpus_per_task ||
            !may_be_split(check->site->cluster, &after, parts));
}

static int check_unsplit(struct check check)
{
    const job_desc_msg_t *job = check.copy->job;
    const job_desc_msg_t update = without_repeats(job, *check.update);
    int result = SLURM_SUCCESS;

    check.update = &update;
    for (uint16_t parts = 2;
         has_memory_by_cpu(job) && parts <= GL_GIVEN(job->cpus_per_task) && result == SLURM_SUCCESS;
         parts++) {
        if (!may_be_split(check.site->cluster, job, parts))
            continue;

        job_desc_msg_t whole = unsplit(*job, parts);

        check.hides_split = may_hide_split(&check, parts);
        result = check_doubt(&check, &whole, gl_update_stops(&whole, &update),
                             check.hides_split ? halfway_doubt : split_doubt);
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
        result = check_unsplit(check);
    if (verdict.decision.max_nodes && !gl_update_has_implied_range(job, update))
        update->max_nodes = verdict.decision.max_nodes;
    return result;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/completion.h"

#include "common/arithmetic.h"
#include "job_submit/first_try.h"
#include "job_submit/memo.h"
#include "job_submit/update.h"
#include "rules/cluster/tres.h"

/*
 * Slurm made the least CPUs of a node of the old -c, and keeps that. A further node then gets too
 * few CPUs for its task, or the job too many.
 */
static void follow_cpus_per_task(const job_desc_msg_t *job, job_desc_msg_t *update)
{
    uint64_t before = GL_AT_LEAST_ONE(job->cpus_per_task);
    bool is_derived = job->pn_min_cpus <= before && job->min_cpus == gl_least_cpus(job, 1) &&
                      !gl_gpus_in(job->cpus_per_tres);

    if (is_derived && GL_GIVEN(update->cpus_per_task) && update->cpus_per_task != before &&
        update->min_cpus == NO_VAL && update->pn_min_cpus == NO_VAL16 &&
        update->num_tasks == NO_VAL && update->min_nodes == NO_VAL)
        update->pn_min_cpus = update->cpus_per_task;
}

/* The CPUs for each GPU that the update brings: the job's own, or a higher default. Else 0. */
static uint64_t new_cpus_per_gpu(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                                 const job_desc_msg_t *after, const job_desc_msg_t *update)
{
    if (gl_gpus_in(after->cpus_per_tres))
        return update->cpus_per_tres || update->tres_per_task ? gl_gpus_in(after->cpus_per_tres)
                                                              : 0;
    return update->partition && !GL_GIVEN(after->ntasks_per_node)
               ? gl_first_try_higher_default(cluster, job, after)
               : 0;
}

/* Slurm makes a -c of those for --gpus-per-task, but only after it has counted the total. */
static void name_cpus_of_task(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                              job_desc_msg_t *update)
{
    job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);
    uint64_t cpus =
        gl_times(new_cpus_per_gpu(cluster, job, &after, update), gl_gpus_in(after.tres_per_task));

    if (cpus && update->cpus_per_task == NO_VAL16 && gl_update_keeps_default_cpus(job, &after))
        update->cpus_per_task = (uint16_t)gl_min(cpus, NO_VAL16 - 1);
}

/* The one task on each node that the job has anyway. With it, the first try no longer counts. */
static void name_tasks(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                       job_desc_msg_t *update)
{
    job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);
    uint64_t most_nodes = gl_stricter(GL_GIVEN(after.max_nodes), gl_gpus_in(after.tres_per_job));

    if (most_nodes <= after.min_nodes && !gl_gpus_in(after.tres_per_task) &&
        gl_first_try_had_more_cpus(cluster, job, &after))
        update->num_tasks = after.min_nodes;
}

/* Slurm leaves it below what the tasks need, and 22.05 may then give a whole node and no GPU. */
static void raise_total_cpus(const job_desc_msg_t *job, job_desc_msg_t *update)
{
    const unsigned counts = 1U << GL_STAGE_TOTAL_CPUS | 1U << GL_STAGE_CPUS | 1U << GL_STAGE_TASKS;
    job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);
    uint32_t cpus = gl_least_cpus(&after, update->pn_min_cpus);
    /* Slurm takes the total from these alone, where they are new. */
    bool is_kept = update->min_cpus != NO_VAL ||
                   (update->pn_min_cpus == NO_VAL16 && update->num_tasks == NO_VAL);

    /* Clients make a -c of CPUs for each GPU, and before 24.05 leave it out of the total. */
    bool recounts = (gl_update_stages(update) & counts) || update->cpus_per_tres;

    if (recounts && !(is_kept && gl_update_merge(job, update, GL_STAGE_CPUS).min_cpus >= cpus))
        update->min_cpus = cpus;
}

bool gl_update_would_lose_tasks(const struct gl_tag *tag)
{
    return GL_SLURM_RELEASE >= 2302 && tag->tasks == GL_TASKS_BY_GPU;
}

void gl_update_keep_tasks(const job_desc_msg_t *job, job_desc_msg_t *update)
{
    if (update->num_tasks == NO_VAL && update->min_nodes == NO_VAL && !update->tres_per_job &&
        !update->tres_per_node)
        update->num_tasks = job->num_tasks;
}

/* An update of the tasks or of any TRES would drop or hide the GPUs that Slurm made of those. */
static void keep_gpus(const job_desc_msg_t *job, job_desc_msg_t *update)
{
    const char *gpus = gl_memo(job, GL_MEMO_GPUS);
    const char *others = update->tres_per_job ? update->tres_per_job : job->tres_per_job;
    bool recounts = gl_update_stages(update) & (1U << GL_STAGE_TASKS | 1U << GL_STAGE_GRES);
    char *list = NULL;

    if (!gpus || !recounts || gl_names_gpus(job) || gl_names_gpus(update))
        return;
    gl_update_keep_tasks(job, update);
    slurm_xstrfmtcat(&list, "%s%s%s%s", gl_tres_prefix(GL_SLURM_RELEASE), gpus,
                     others && *others ? "," : "", others ? others : "");
    slurm_xfree((void **)&update->tres_per_job);
    update->tres_per_job = list;
}

void gl_update_count_listed_nodes(const job_desc_msg_t *job, job_desc_msg_t *update)
{
    if (GL_SLURM_RELEASE >= 2302 || !update->req_nodes || update->min_nodes != NO_VAL)
        return;

    void *hosts = slurm_hostlist_create(update->req_nodes);

    if (!hosts)
        return;
    slurm_hostlist_uniq(hosts);
    if ((uint32_t)slurm_hostlist_count(hosts) > job->min_nodes)
        update->min_nodes = (uint32_t)slurm_hostlist_count(hosts);
    slurm_hostlist_destroy(hosts);
}

void gl_update_complete(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                        job_desc_msg_t *update)
{
    keep_gpus(job, update);
    if (gl_update_stages(update) && !gl_update_is_ours(update))
        name_tasks(cluster, job, update);
    name_cpus_of_task(cluster, job, update);
    if (job->overcommit == 1)
        return;
    follow_cpus_per_task(job, update);
    raise_total_cpus(job, update);
}

/* Slurm's copy of a job lacks its --ntasks-per-gpu. */
void gl_update_recount_tasks(const job_desc_msg_t *job, job_desc_msg_t *update)
{
    if (update->num_tasks != NO_VAL ||
        !(update->tres_per_job || update->tres_per_node || update->min_nodes != NO_VAL))
        return;

    job_desc_msg_t before = gl_update_merge(job, update, GL_STAGE_EXCLUDED_NODES);
    job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);
    uint64_t tasks = job->num_tasks;

    /* Slurm refuses more nodes than GPUs only for new tasks, which it then makes itself. */
    if (gl_names_gpus(job) && gl_gpus_of(&after) && gl_gpus_of(&after) < after.min_nodes)
        return;
    if (gl_gpus_of(&before) && gl_gpus_of(&after))
        tasks = gl_divide_up(gl_times(tasks, gl_gpus_of(&after)), gl_gpus_of(&before));
    update->num_tasks = (uint32_t)gl_min(gl_max(tasks, after.min_nodes), INT32_MAX);
}

bool gl_update_is_shared(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    return job->het_job_offset != NO_VAL && update->job_id_str && !strchr(update->job_id_str, '+');
}

bool gl_update_is_complete(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                           bool loses_tasks, const job_desc_msg_t *update)
{
    job_desc_msg_t sent = *update;

    sent.tres_per_job = slurm_xstrdup(update->tres_per_job); /* which may be replaced */

    job_desc_msg_t whole = sent;

    if (loses_tasks)
        gl_update_recount_tasks(job, &whole);
    gl_update_complete(cluster, job, &whole);

    bool is_same = gl_update_is_same(&whole, &sent);

    slurm_xfree((void **)&whole.tres_per_job);
    return is_same;
}

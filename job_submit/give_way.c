/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/give_way.h"

#include <time.h>

#include "common/arithmetic.h"
#include "controller/compat.h"
#include "controller/jobs.h"
#include "job_submit/site.h"
#include "job_submit/threads.h"
#include "job_submit/trial.h"
#include "job_submit/update.h"

enum {
    DELAY_SECONDS = 3,
    AWAIT_SECONDS = 10,
    MOST_DEFERRED = 16
};

/* An update that its sender is to repeat, once the thread has taken these sizes back. */
struct deferred {
    uint32_t id;
    unsigned sizes;
    time_t until;
};

static struct deferred deferred[MOST_DEFERRED]; /* under the site's lock */

static _Atomic int64_t awaited_until;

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

static const struct gl_partition *first_partition(const struct gl_site *site, const char *list)
{
    struct gl_span names = gl_span_of(list);

    return gl_cluster_partition(site->cluster, gl_span_cut(&names, ','));
}

/*
 * Only an operator may change a count of tasks on a node, so the thread does. Until then Slurm
 * must not work the job's tasks out from it, nor start the job. A later start would cost a job that
 * is not held its age, so that one relies on the thread's haste, unless it needs a higher count.
 */
static void await_thread(job_desc_msg_t *job, uint32_t new_limit, job_desc_msg_t *update)
{
    time_t now = time(NULL);
    bool must_wait = !job->priority || new_limit > GL_GIVEN(job->ntasks_per_node);

    if (GL_SLURM_RELEASE >= 2302 && update->num_tasks == NO_VAL)
        update->num_tasks = job->num_tasks;
    if (must_wait && gl_max(update->begin_time, update->begin_time ? 0 : job->begin_time) <
                         (uint64_t)now + DELAY_SECONDS)
        update->begin_time = now + DELAY_SECONDS;
    job->ntasks_per_node = NO_VAL16;
    awaited_until = now + AWAIT_SECONDS;
    gl_threads_wake();
}

bool gl_give_way_awaits_thread(void)
{
    return time(NULL) < awaited_until;
}

static struct deferred *find_deferred(uint32_t id)
{
    struct deferred *oldest = deferred;

    for (struct deferred *entry = deferred; entry < deferred + MOST_DEFERRED; entry++) {
        if (entry->id == id)
            return entry;
        oldest = entry->until < oldest->until ? entry : oldest;
    }
    return oldest;
}

/*
 * From 25.11, Slurm holds a moved job's old sizes against its new limits, and if they are too large
 * turns the user's hold into an admin's. So those sizes go first, in an update of their own. Should
 * the thread fail at that, the update goes ahead after a few seconds.
 */
static bool defer(const struct gl_site *site, const job_desc_msg_t *job,
                  const job_desc_msg_t *update, unsigned sizes)
{
    if (GL_SLURM_RELEASE < 2511 || !sizes || job->priority || !site->cluster->enforces_limits ||
        !(update->qos || update->account || update->partition))
        return false;
    /* The thread would take the sizes of the array's other tasks too. */
    if (update->job_id_str && strchr(update->job_id_str, '_'))
        return false;

    uint32_t id = gl_update_job_id(update);
    struct deferred *entry = find_deferred(id);
    time_t now = time(NULL);

    if (entry->until + AWAIT_SECONDS < now)
        *entry = (struct deferred){id, sizes, now + DELAY_SECONDS};
    gl_threads_wake();
    return entry->id == id && now <= entry->until;
}

struct gl_take_back gl_give_way_deferred(const slurm_job_info_t *job)
{
    const struct gl_site *site = gl_site_lock();
    uint32_t id = job->array_job_id ? job->array_job_id : gl_job_id(job);
    const struct deferred *entry = find_deferred(id);
    struct gl_take_back what = {0};

    if (entry->id == id && time(NULL) <= entry->until && !job->priority && site->cluster)
        what = (struct gl_take_back){.additions = entry->sizes,
                                     .partition = first_partition(site, job->partition)};
    gl_site_unlock();
    return what;
}

/* Under EnforcePartLimits=ALL, Slurm refuses a move to a list of which one allows fewer nodes. */
static bool passes_max_nodes(const struct gl_site *site, const job_desc_msg_t *job,
                             const job_desc_msg_t *update)
{
    struct gl_span names = gl_span_of(update->partition);

    if (!site->cluster->enforces_all_partitions || !site->cluster->enforces_limits)
        return false;
    for (const struct gl_partition *each; (each = gl_next_partition(site->cluster, &names));) {
        if (each->max_nodes && each->max_nodes < job->min_nodes)
            return true;
    }
    return false;
}

/*
 * Finds the least that must go for the job to run, on nodes in service if it can. If nothing helps,
 * only what is outdated goes, and it returns false.
 */
static bool choose(const struct gl_trial *trial, struct gl_take_back *what)
{
    const job_desc_msg_t *job = trial->job;
    const job_desc_msg_t *update = trial->update;
    unsigned may_go = gl_trial_may_go(trial);
    unsigned outdated = outdated_by(job, update);

    if ((may_go & GL_ADDED_NODES) && gl_tag_added(trial->tag, "-N") &&
        passes_max_nodes(trial->site, job, update))
        outdated |= GL_ADDED_NODES | GL_ADDED_HOLD;
    *what = (struct gl_take_back){
        .additions = outdated & may_go,
        .partition =
            first_partition(trial->site, update->partition ? update->partition : job->partition),
        .nodes = update->min_nodes < NO_VAL ? update->min_nodes : job->min_nodes};
    return !gl_update_stages(update) || gl_trial_find_least(trial, what);
}

/* Where our count has the job run nowhere even now, Slurm knows better. */
static bool would_strand(const struct gl_trial *trial)
{
    struct gl_trial now = *trial;
    struct gl_take_back what = {0};
    job_desc_msg_t none;

    slurm_init_job_desc_msg(&none);
    now.update = &none;
    return gl_trial_without(&now, &what) && !choose(trial, &what);
}

/* For an update after which the job could not run. A cap has its own refusal, with advice. */
static const char *why_stranded(struct gl_trial trial)
{
    const struct gl_site uncapped = {.cluster = trial.site->cluster,
                                     .hostlist = trial.site->hostlist};
    job_desc_msg_t unbound = *trial.job;
    struct gl_take_back unused;

    trial.site = &uncapped;
    if (!(trial.tag->option.strict || gl_tag_added(trial.tag, GL_BINDING_OPTION)) ||
        !would_strand(&trial))
        return NULL;
    if (trial.tag->option.strict)
        return "a strict job cannot be changed so that its level could never be met";
    unbound.bitflags &= ~GRES_ENFORCE_BIND;
    trial.job = &unbound;
    if (choose(&trial, &unused))
        return "the job's CPUs would no longer fit beside its GPUs, and Slurm cannot take back "
               "the " GL_BINDING_OPTION " that it was given";
    return NULL;
}

/* Tasks that bring their own GPUs take those along, which leaves the CPUs of each GPU alone. */
static bool lowers_cpus(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    return update->cpus_per_task < job->cpus_per_task ||
           (job->num_tasks != NO_VAL && update->num_tasks < job->num_tasks &&
            !gl_gpus_in(job->tres_per_task));
}

/* Whether the update leaves it open how many of the job's tasks each of several nodes gets. */
static bool opens_tasks(const job_desc_msg_t *job, const struct gl_tag *tag,
                        const job_desc_msg_t *update)
{
    job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);
    bool keeps_one_on_each = job->num_tasks <= job->min_nodes && update->num_tasks == NO_VAL;

    if (!(outdated_by(job, update) & GL_ADDED_NODES) || keeps_one_on_each || after.min_nodes < 2 ||
        after.num_tasks <= after.min_nodes || tag->tasks == GL_TASKS_BY_GPU)
        return false;
    if (gl_task_limit_is_outdated(&after, tag, GL_ADDED_NODES))
        return !gl_new_task_limit(&after, tag);
    return !GL_GIVEN(after.ntasks_per_node);
}

static const char *why_distorted(const job_desc_msg_t *job, const struct gl_tag *tag,
                                 const job_desc_msg_t *update)
{
    if (tag->option.strict && gl_tag_added(tag, "--gpus-per-node=") &&
        (outdated_by(job, update) & GL_ADDED_NODES))
        return "a strict job cannot change its count of nodes or its total of GPUs";
    if (tag->option.strict && gl_tag_added(tag, GL_NEAR_CPUS_OPTION) &&
        (lowers_cpus(job, update) || opens_tasks(job, tag, update)))
        return "a strict job cannot give up the CPUs that are kept beside its GPUs";
    if (gl_tag_added(tag, GL_BINDING_OPTION) && opens_tasks(job, tag, update))
        return "on several nodes the job would get more CPUs than it asks for, and Slurm cannot "
               "take back the " GL_BINDING_OPTION " that it was given";
    return NULL;
}

/* From 23.02 Slurm can leave a new node without a task. Beside a -c, it then gives that no GPU. */
static void give_each_node_a_task(const job_desc_msg_t *job, job_desc_msg_t *update)
{
    /* A count of tasks would cut a range short. */
    bool is_fixed = update->max_nodes == update->min_nodes || (job->bitflags & JOB_NTASKS_SET);

    if (is_fixed && update->min_nodes != NO_VAL && update->num_tasks == NO_VAL &&
        job->num_tasks < update->min_nodes && !GL_GIVEN(job->ntasks_per_node))
        update->num_tasks = update->min_nodes;
}

struct gl_way gl_give_way(const struct gl_site *site, job_desc_msg_t *job, const struct gl_tag *tag,
                          job_desc_msg_t *update)
{
    const struct gl_trial trial = {site, job, tag, update};
    struct gl_take_back what;

    /* Most updates of a heterogeneous job are for all its parts, so those keep what they have. */
    if (!site->cluster || job->het_job_offset != NO_VAL)
        return (struct gl_way){0};

    const char *obstacle = why_distorted(job, tag, update);

    if (!obstacle && !choose(&trial, &what))
        obstacle = why_stranded(trial);
    if (obstacle)
        return (struct gl_way){.obstacle = obstacle};
    if (defer(site, job, update, what.additions & GL_ADDED_SIZES))
        return (struct gl_way){.send_again = true};
    gl_take_back(job, tag, &what, update);

    job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);

    if (gl_task_limit_is_outdated(&after, tag, what.additions)) {
        gl_take_back_cpus_of_task_limit(job, &after, update);
        await_thread(job, gl_new_task_limit(&after, tag), update);
    }
    if (gl_additions_left(job, tag) & GL_ADDED_CPUS)
        give_each_node_a_task(job, update);
    return (struct gl_way){0};
}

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

static struct gl_take_back outdated(const struct gl_trial *trial)
{
    const job_desc_msg_t *job = trial->job;
    const job_desc_msg_t *update = trial->update;
    unsigned may_go = gl_trial_may_go(trial);
    unsigned additions = outdated_by(job, update);

    if ((may_go & GL_ADDED_NODES) && gl_tag_added(trial->tag, "-N") &&
        passes_max_nodes(trial->site, job, update))
        additions |= GL_ADDED_NODES | GL_ADDED_HOLD;
    return (struct gl_take_back){
        .additions = additions & may_go,
        .partition =
            first_partition(trial->site, update->partition ? update->partition : job->partition),
        .nodes = update->min_nodes < NO_VAL ? update->min_nodes : job->min_nodes};
}

static bool can_run_now(struct gl_trial trial)
{
    job_desc_msg_t none;

    slurm_init_job_desc_msg(&none);
    trial.update = &none;
    return gl_trial_without(&trial, &(struct gl_take_back){0});
}

/* For an update after which the job could not run. Where it cannot even now, Slurm knows better. */
static const char *why_stranded(struct gl_trial trial, struct gl_take_back what)
{
    job_desc_msg_t unbound = *trial.job;

    if (!(trial.tag->option.strict || gl_tag_added(trial.tag, GL_BINDING_OPTION)) ||
        !can_run_now(trial))
        return NULL;
    if (trial.tag->option.strict)
        return "a strict job cannot be changed so that no node could take it with what its level "
               "added";
    unbound.bitflags &= ~GRES_ENFORCE_BIND;
    trial.job = &unbound;
    if (gl_trial_find_least(&trial, &what))
        return "the job's CPUs would no longer fit beside its GPUs, and Slurm cannot take back "
               "the " GL_BINDING_OPTION " that it was given";
    return NULL;
}

/*
 * Adds to what is outdated the least that must go for the job to run, or returns an obstacle. If
 * only a cap is in the way, it goes all the same: the cap then refuses the update, with advice.
 */
static const char *choose(const struct gl_trial *trial, struct gl_take_back *what)
{
    const struct gl_site no_rules = {.cluster = trial->site->cluster,
                                     .hostlist = trial->site->hostlist};
    const struct gl_trial uncapped = {&no_rules, trial->job, trial->tag, trial->update};

    if (gl_trial_find_least(trial, what) || gl_trial_find_least(&uncapped, what))
        return NULL;

    const char *obstacle = why_stranded(uncapped, *what);
    struct gl_take_back spread;

    if (obstacle || !gl_tag_added(trial->tag, "-N") || (what->additions & GL_ADDED_NODES))
        return obstacle;
    /* Beside a change of GRES, Slurm refuses more nodes than GPUs. That is left to the thread. */
    if ((gl_trial_find_nodes(trial, &spread) || gl_trial_find_nodes(&uncapped, &spread)) &&
        spread.nodes <= gl_stricter(gl_gpus_in(trial->job->tres_per_job), spread.nodes))
        *what = spread;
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
    if (tag->option.strict && gl_tag_added(tag, "--gpus-per-socket=") && gl_names_gpus(update) &&
        !gl_span_equal(gl_gpu_type_of(update), gl_gpu_type_of(job)))
        return "a strict job cannot change its type of GPU";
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
    /* Most updates of a heterogeneous job are for all its parts, so those keep what they have. */
    if (!site->cluster || job->het_job_offset != NO_VAL)
        return (struct gl_way){0};

    const struct gl_trial trial = {site, job, tag, update};
    struct gl_take_back what = outdated(&trial);
    const char *obstacle = why_distorted(job, tag, update);

    if (!obstacle && gl_update_stages(update))
        obstacle = choose(&trial, &what);
    if (obstacle)
        return (struct gl_way){.obstacle = obstacle};
    if (defer(site, job, update, what.additions & GL_ADDED_SIZES))
        return (struct gl_way){.send_again = true};
    if (gl_trial_take_back(&trial, &what, update)) {
        job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);

        await_thread(job, gl_new_task_limit(&after, tag), update);
    }
    if (gl_additions_left(job, tag) & GL_ADDED_CPUS)
        give_each_node_a_task(job, update);
    return (struct gl_way){0};
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/take_back.h"

#include <inttypes.h>

#include "common/arithmetic.h"
#include "controller/compat.h"
#include "rules/cluster/tres.h"

#define NUMBERS(X)                 \
    X(min_nodes, NO_VAL)           \
    X(max_nodes, NO_VAL)           \
    X(num_tasks, NO_VAL)           \
    X(min_cpus, NO_VAL)            \
    X(pn_min_cpus, NO_VAL16)       \
    X(cpus_per_task, NO_VAL16)     \
    X(ntasks_per_node, NO_VAL16)   \
    X(ntasks_per_socket, NO_VAL16) \
    X(sockets_per_node, NO_VAL16)  \
    X(cores_per_socket, NO_VAL16)  \
    X(pn_min_memory, NO_VAL64)
#define STRINGS(X)           \
    X(tres_per_job, NULL)    \
    X(tres_per_node, NULL)   \
    X(tres_per_socket, NULL) \
    X(tres_per_task, NULL)   \
    X(cpus_per_tres, NULL)   \
    X(mem_per_tres, NULL)

static void fill16(uint16_t *field, uint64_t value)
{
    if (*field == NO_VAL16)
        *field = (uint16_t)value;
}

static void fill32(uint32_t *field, uint64_t value)
{
    if (*field == NO_VAL)
        *field = (uint32_t)value;
}

static void fill64(uint64_t *field, uint64_t value)
{
    if (*field == NO_VAL64)
        *field = value;
}

/* The list without the entries of that name. An empty one tells Slurm to clear the field. */
static void fill_without(char **field, const char *list, const char *name)
{
    if (*field)
        return;
    *field = slurm_xstrdup("");
    for (struct gl_span rest = gl_span_of(list); rest.start;) {
        struct gl_span item = gl_span_cut(&rest, ',');
        struct gl_span unread = item;
        struct gl_tres entry;

        if (gl_tres_next(&unread, &entry) == GL_TRES_ENTRY && !gl_span_is(entry.name, name))
            slurm_xstrfmtcat(field, "%s%.*s", **field ? "," : "", GL_SPAN_ARGS(item));
    }
}

static bool has_ours(const struct gl_tag *tag, const char *option, uint64_t value)
{
    return value && gl_tag_added(tag, option) == value;
}

static bool has_our_task_limit(const job_desc_msg_t *job, const struct gl_tag *tag)
{
    return has_ours(tag, "--ntasks-per-node=", GL_GIVEN(job->ntasks_per_node)) ||
           has_ours(tag, GL_DERIVED_TASKS_OPTION, GL_GIVEN(job->ntasks_per_node));
}

static bool has_lost_gpus_per_node(const job_desc_msg_t *job, const struct gl_tag *tag)
{
    return gl_tag_added(tag, "--gpus-per-node=") && !gl_gpus_in(job->tres_per_node);
}

/* Beside the user's own count of nodes, we may have added what lies on each. */
static bool has_our_nodes(const job_desc_msg_t *job, const struct gl_tag *tag)
{
    /* Slurm does not show the most nodes of a job that has run. */
    bool may_be_unshown = job->max_nodes == NO_VAL && !has_lost_gpus_per_node(job, tag);
    struct gl_message range;

    gl_message_set(&range, "-N%" PRIu64 "-", gl_tag_added(tag, "-N"));
    if (gl_tag_added(tag, range.text))
        return has_ours(tag, range.text, job->max_nodes) || may_be_unshown;
    if (gl_tag_added(tag, "-N"))
        return has_ours(tag, "-N", job->min_nodes) &&
               (job->max_nodes == job->min_nodes || may_be_unshown);
    if (gl_tag_added(tag, "--gpus-per-node="))
        return has_ours(tag, "--gpus-per-node=", gl_gpus_in(job->tres_per_node));
    return has_ours(tag, "--ntasks-per-node=", job->ntasks_per_node) &&
           job->num_tasks <= job->min_nodes * job->ntasks_per_node;
}

static bool has_our_hold(const job_desc_msg_t *job, const struct gl_tag *tag)
{
    if (tag->socket != GL_SOCKET_HELD)
        return false;
    if (gl_tag_has_offer(tag) || gl_gpus_in(job->tres_per_socket))
        return true;
    return !gl_tag_added(tag, "--gpus-per-socket=") &&
           gl_tag_added(tag, "--sockets-per-node=") <= job->sockets_per_node &&
           (!gl_tag_added(tag, GL_NEAR_CPUS_OPTION) || gl_gpus_in(job->cpus_per_tres));
}

unsigned gl_additions_left(const job_desc_msg_t *job, const struct gl_tag *tag)
{
    unsigned left = 0;

    if (has_our_hold(job, tag))
        left |= GL_ADDED_HOLD;
    if (has_ours(tag, "-c", job->cpus_per_task) ||
        has_ours(tag, "--cpus-per-gpu=", gl_gpus_in(job->cpus_per_tres)))
        left |= GL_ADDED_CPUS;
    if (has_ours(tag, "--mem=", job->pn_min_memory) ||
        has_ours(tag, "--mem-per-gpu=", gl_gpus_in(job->mem_per_tres)))
        left |= GL_ADDED_MEMORY;
    if (has_our_nodes(job, tag))
        left |= GL_ADDED_NODES;
    return left & ~tag->taken_back;
}

/* No update can unset the counts of sockets and cores, but a least of 1 asks for nothing. */
static void take_hold(const job_desc_msg_t *job, const struct gl_tag *tag, job_desc_msg_t *update)
{
    if (gl_tag_added(tag, "--gpus-per-socket="))
        fill_without(&update->tres_per_socket, job->tres_per_socket, "gpu");
    if (has_ours(tag, GL_NEAR_CPUS_OPTION, gl_gpus_in(job->cpus_per_tres)))
        fill_without(&update->cpus_per_tres, job->cpus_per_tres, "gpu");
    if (gl_tag_added(tag, "--sockets-per-node=") > 1)
        fill16(&update->sockets_per_node, 1);
    if (gl_tag_added(tag, "--cores-per-socket="))
        fill16(&update->cores_per_socket, 1);
}

/* Without a count of the user's, Slurm gives a job one task on each node. */
static bool has_task_per_node(const job_desc_msg_t *job, const struct gl_tag *tag)
{
    return job->num_tasks <= job->min_nodes && !gl_gpus_in(job->tres_per_task) &&
           (gl_tag_added(tag, "-n") || tag->tasks == GL_TASKS_BY_NODE ||
            !(job->bitflags & JOB_NTASKS_SET));
}

static void take_nodes(const job_desc_msg_t *job, const struct gl_tag *tag,
                       const struct gl_take_back *what, job_desc_msg_t *update)
{
    bool task_per_node = has_task_per_node(job, tag);
    bool keeps_count = task_per_node || what->needs_count;
    uint64_t nodes = gl_max(what->nodes, 1);

    if (gl_tag_added(tag, "--gpus-per-node=") &&
        (gl_gpus_in(job->tres_per_job) || gl_gpus_in(job->tres_per_task)))
        fill_without(&update->tres_per_node, job->tres_per_node, "gpu");
    /* Our one task on each node stood for no count at all, so fewer nodes mean fewer tasks. */
    if (job->ntasks_per_node == 1 && has_ours(tag, "--ntasks-per-node=", 1) &&
        update->min_nodes < job->min_nodes &&
        (update->max_nodes == update->min_nodes || update->max_nodes == NO_VAL))
        fill32(&update->num_tasks, update->min_nodes);
    if (!gl_tag_added(tag, "-N"))
        return;
    /* NumNodes=4 names only the least, and would fail on our most. */
    if (update->min_nodes != NO_VAL) {
        bool needs_limit =
            gl_tag_added(tag, GL_BINDING_OPTION) && job->num_tasks > update->min_nodes;

        fill32(&update->max_nodes, needs_limit ? update->min_nodes : 0);
        return;
    }
    fill32(&update->min_nodes, keeps_count ? nodes : 1);
    fill32(&update->max_nodes, keeps_count ? nodes : 0);
    fill32(&update->num_tasks, task_per_node ? nodes : job->num_tasks);
}

/* Slurm leaves a job pending in a partition whose MaxNodes is below the end of its range. */
static void shorten_range(const job_desc_msg_t *job, const struct gl_partition *partition,
                          job_desc_msg_t *update)
{
    if (update->partition && !strchr(update->partition, ',') && partition &&
        partition->max_nodes >= job->min_nodes && partition->max_nodes < job->max_nodes) {
        fill32(&update->min_nodes, job->min_nodes);
        fill32(&update->max_nodes, partition->max_nodes);
    }
}

/* Under CR_ONE_TASK_PER_CORE a task gets a core anyway, and enforce-binding refuses a part of one.
 */
static uint64_t least_cpus_of_task(const struct gl_partition *partition)
{
    uint64_t threads = 0;

    for (size_t i = 0; partition && partition->task_per_core && i < partition->set_count; i++) {
        if (partition->sets[i].shape->gpus)
            threads = gl_stricter(threads, partition->sets[i].shape->cpus_per_core);
    }
    return gl_max(threads, 1);
}

/* Slurm takes -c to have been given from now on, and would not apply DefCpuPerGPU itself. */
static void take_cpus(const job_desc_msg_t *job, const struct gl_tag *tag,
                      const struct gl_partition *partition, job_desc_msg_t *update)
{
    uint64_t by_default = partition ? partition->def_cpus_per_gpu * gl_gpus_of(job) : 0;
    uint64_t per_task = gl_max(by_default / gl_max(gl_max(job->num_tasks, job->min_nodes), 1),
                               least_cpus_of_task(partition));

    if (gl_tag_added(tag, "--cpus-per-gpu=") || gl_tag_added(tag, GL_NEAR_CPUS_OPTION))
        fill_without(&update->cpus_per_tres, job->cpus_per_tres, "gpu");
    if (job->tres_per_task && strstr(job->tres_per_task, "cpu"))
        fill_without(&update->tres_per_task, job->tres_per_task, "cpu");
    fill16(&update->cpus_per_task, per_task);
}

/* The same goes for memory. No default at all means a node's whole memory. */
static void take_memory(const job_desc_msg_t *job, const struct gl_tag *tag,
                        const struct gl_partition *partition, job_desc_msg_t *update)
{
    if (gl_tag_added(tag, "--mem-per-gpu=")) {
        fill_without(&update->mem_per_tres, job->mem_per_tres, "gpu");
        if (gl_gpus_in(update->mem_per_tres))
            return;
    }
    if (partition && partition->def_mem_per_gpu && gl_gpus_of(job))
        fill64(&update->pn_min_memory,
               partition->def_mem_per_gpu * gl_divide_up(gl_gpus_of(job), job->min_nodes));
    else if (partition && partition->def_mem_per_cpu)
        fill64(&update->pn_min_memory, partition->def_mem_per_cpu | MEM_PER_CPU);
    else if (partition)
        fill64(&update->pn_min_memory, partition->def_mem_per_node);
}

/* min_cpus does not count --cpus-per-gpu in every release. */
static uint64_t cpus_of(const job_desc_msg_t *job)
{
    return gl_max(gl_least_cpus(job, 1), gl_gpus_in(job->cpus_per_tres) * gl_gpus_of(job));
}

static uint64_t cpus_of_tasks(job_desc_msg_t job)
{
    job.ntasks_per_node = NO_VAL16;
    return cpus_of(&job);
}

/* Slurm does not lower the totals that it derived from -c and the node count. */
static void recount_cpus(const job_desc_msg_t *job, const struct gl_tag *tag, unsigned going,
                         job_desc_msg_t *update)
{
    job_desc_msg_t after = gl_take_back_result(job, update);
    bool has_own_task_limit = GL_GIVEN(job->ntasks_per_node) && !has_our_task_limit(job, tag);

    if (gl_task_limit_is_outdated(&after, tag, going))
        after.ntasks_per_node = NO_VAL16;
    /* From 23.02, Slurm makes the tasks anew of a count for each node. */
    if (GL_SLURM_RELEASE >= 2302 && update->num_tasks == NO_VAL && has_own_task_limit &&
        after.min_nodes != job->min_nodes && after.min_nodes == after.max_nodes)
        update->num_tasks = after.num_tasks = after.min_nodes * job->ntasks_per_node;
    fill32(&update->min_cpus, cpus_of(&after));

    uint64_t per_node =
        GL_AT_LEAST_ONE(after.cpus_per_task) * GL_AT_LEAST_ONE(after.ntasks_per_node);

    /* Slurm passes over an unchanged total, and makes a new one of a node's least. */
    if (update->min_cpus == job->min_cpus && per_node == job->pn_min_cpus)
        return;
    /* A job that may now need more nodes must ask for less on each. Its total is mended later. */
    if (update->min_cpus == job->min_cpus && !(going & GL_ADDED_NODES))
        per_node = job->min_cpus / gl_max(after.min_nodes, 1);
    fill16(&update->pn_min_cpus, per_node);
}

/* 22.05 checks new GRES against the total that it once made of the old count of tasks. */
static void renew_gpu_total(const job_desc_msg_t *job, const struct gl_tag *tag,
                            job_desc_msg_t *update)
{
    if (!gl_gpus_in(job->tres_per_task) || gl_gpus_in(job->tres_per_job))
        return;
    if (update->min_nodes != NO_VAL && update->min_nodes > job->num_tasks &&
        GL_GIVEN(job->ntasks_per_node) && !has_our_task_limit(job, tag))
        fill32(&update->num_tasks, gl_times(update->min_nodes, job->ntasks_per_node));
    if (update->num_tasks != NO_VAL)
        fill_without(&update->tres_per_job, job->tres_per_job, "gpu");
}

/*
 * From 23.02 Slurm works a job's tasks and CPUs out anew in an update, from less than it knew at
 * submission. Sent as they are, they count as unchanged.
 */
static void keep_size(const job_desc_msg_t *job, bool is_resized, job_desc_msg_t *update)
{
    if (GL_SLURM_RELEASE < 2302)
        return;
    if (GL_GIVEN(job->ntasks_per_tres))
        fill16(&update->ntasks_per_tres, job->ntasks_per_tres);
    if (is_resized)
        return;
    if (GL_GIVEN(job->ntasks_per_tres) || GL_GIVEN(job->ntasks_per_node))
        fill32(&update->num_tasks, job->num_tasks);
    if (update->tres_per_socket || update->mem_per_tres || update->cpus_per_tres)
        fill32(&update->min_cpus, job->min_cpus);
}

void gl_take_back(const job_desc_msg_t *job, const struct gl_tag *tag,
                  const struct gl_take_back *what, job_desc_msg_t *update)
{
    unsigned left = gl_additions_left(job, tag);
    /* Also where an update has taken --gpus-per-socket, and left the rest. */
    bool hold = (what->additions & GL_ADDED_HOLD) && tag->socket == GL_SOCKET_HELD;
    unsigned going = left & what->additions;
    /* Someone's own update may come with counts, from which Slurm is to work out the rest. */
    bool own_nodes = update->min_nodes != NO_VAL;
    bool own_counts = own_nodes || update->num_tasks != NO_VAL;
    bool own_gpus = gl_gpus_in(update->tres_per_node) || gl_gpus_in(update->tres_per_job);
    /* On a fixed count of nodes, a job whose old total is above its tasks' CPUs never starts. */
    bool own_cpus = (update->cpus_per_task != NO_VAL16 || update->num_tasks != NO_VAL) &&
                    (left & (GL_ADDED_NODES | GL_ADDED_HOLD)) && job->min_cpus <= cpus_of(job);
    /* Beside new GRES, Slurm passes over an unchanged total, and makes one of a node's least. */
    bool lacks_cpus =
        gl_task_limit_is_outdated(job, tag, what->additions)
            ? job->min_cpus < cpus_of_tasks(*job)
            : (what->additions & ~left & (GL_ADDED_CPUS | GL_ADDED_NODES)) && !own_counts &&
                  job->min_cpus < job->num_tasks * GL_AT_LEAST_ONE(job->cpus_per_task);

    if (hold)
        take_hold(job, tag, update);
    if (going & GL_ADDED_NODES)
        take_nodes(job, tag, what, update);
    else if ((left & GL_ADDED_NODES) && gl_tag_added(tag, "-N") && !own_nodes)
        shorten_range(job, what->partition, update);

    job_desc_msg_t placed = gl_take_back_result(job, update);

    if (going & GL_ADDED_CPUS)
        take_cpus(&placed, tag, what->partition, update);
    if (going & GL_ADDED_MEMORY)
        take_memory(&placed, tag, what->partition, update);
    if (own_cpus || going & (own_counts ? GL_ADDED_CPUS : GL_ADDED_CPUS | GL_ADDED_NODES))
        recount_cpus(job, tag, going, update);
    if (lacks_cpus)
        fill32(&update->min_cpus, cpus_of_tasks(*job));
    /* A hold that stays asks for the job's own cores, which are now fewer. */
    if ((going & GL_ADDED_CPUS) && (left & GL_ADDED_HOLD) &&
        gl_tag_added(tag, "--cores-per-socket="))
        fill16(&update->cores_per_socket, gl_divide_up(GL_GIVEN(job->cores_per_socket) *
                                                           gl_min(update->min_cpus, cpus_of(job)),
                                                       cpus_of(job)));
    if (GL_SLURM_RELEASE < 2302 && (hold || going))
        renew_gpu_total(job, tag, update);
    /* 22.05 checks a hold that stays against the update's count of sockets alone. */
    if ((hold || going) && gl_gpus_in(placed.tres_per_socket))
        fill16(&update->sockets_per_node, job->sockets_per_node);
    /* Slurm counts the job's memory again only if the update names it. */
    if ((going & (GL_ADDED_CPUS | GL_ADDED_NODES)) && !gl_gpus_in(job->mem_per_tres))
        fill64(&update->pn_min_memory, job->pn_min_memory);
    if (hold || going || lacks_cpus)
        keep_size(job, own_counts || own_gpus, update);
}

bool gl_task_limit_is_outdated(const job_desc_msg_t *job, const struct gl_tag *tag,
                               unsigned additions)
{
    uint64_t limit = GL_GIVEN(job->ntasks_per_node);

    if (!limit)
        return gl_tag_added(tag, GL_BINDING_OPTION) && gl_new_task_limit(job, tag) > 1;
    if (!has_our_task_limit(job, tag))
        return false;
    /* One task on each node is also what a job gets that names none. */
    if (limit == 1 && !gl_gpus_in(job->tres_per_task))
        return job->num_tasks > job->min_nodes;
    return (additions & GL_ADDED_NODES) || has_lost_gpus_per_node(job, tag) ||
           job->num_tasks != job->min_nodes * limit;
}

uint32_t gl_new_task_limit(const job_desc_msg_t *job, const struct gl_tag *tag)
{
    bool divides = job->min_nodes > 1 && job->min_nodes == job->max_nodes &&
                   GL_GIVEN(job->num_tasks) % job->min_nodes == 0;

    return (job->bitflags & GRES_ENFORCE_BIND) && tag->tasks != GL_TASKS_BY_GPU && divides
               ? GL_GIVEN(job->num_tasks) / job->min_nodes
               : 0;
}

void gl_take_back_cpus_of_task_limit(const job_desc_msg_t *job, const job_desc_msg_t *after,
                                     job_desc_msg_t *update)
{
    /* A higher one is the user's own --mincpus. */
    if (job->pn_min_cpus > GL_GIVEN(job->ntasks_per_node) * GL_AT_LEAST_ONE(job->cpus_per_task))
        return;
    fill32(&update->min_cpus, cpus_of_tasks(*after));
    fill16(&update->pn_min_cpus, GL_AT_LEAST_ONE(after->cpus_per_task));
}

/* Before 24.11, also a job with a task count gets those CPUs on each node that it may take. */
static bool keeps_first_cpus(const job_desc_msg_t *job, const struct gl_tag *tag,
                             unsigned additions)
{
    uint64_t per_gpu = additions & GL_ADDED_CPUS ? gl_tag_added(tag, "--cpus-per-gpu=") : 0;

    if (additions & GL_ADDED_HOLD)
        per_gpu = gl_max(per_gpu, gl_tag_added(tag, GL_NEAR_CPUS_OPTION));
    return GL_SLURM_RELEASE < 2411 && job->max_nodes != 1 && !GL_GIVEN(job->ntasks_per_node) &&
           !GL_GIVEN(job->ntasks_per_tres) && job->min_nodes &&
           job->num_tasks % job->min_nodes == 0 &&
           cpus_of_tasks(*job) < per_gpu * gl_gpus_in(job->tres_per_node) * job->min_nodes;
}

void gl_take_back_task_limits(const job_desc_msg_t *job, const struct gl_tag *tag,
                              unsigned additions, job_desc_msg_t *update)
{
    /* From --gpus-per-task, Slurm has derived the tasks of a socket from our count of its GPUs. */
    bool per_task = gl_gpus_in(job->tres_per_task);

    if (((additions & ~(unsigned)GL_ADDED_MEMORY) && gl_tag_added(tag, "--ntasks-per-socket=")) ||
        ((additions & GL_ADDED_HOLD) && per_task && gl_tag_added(tag, "--gpus-per-socket=")))
        fill16(&update->ntasks_per_socket, INFINITE16);
    if (gl_task_limit_is_outdated(job, tag, additions))
        fill16(&update->ntasks_per_node, gl_new_task_limit(job, tag));
    /*
     * Slurm remembers the CPUs for each GPU that it first tried the job with, and gives them to a
     * job with no task count.
     */
    if ((additions & GL_ADDED_CPUS) && has_task_per_node(job, tag) &&
        !GL_GIVEN(job->ntasks_per_node) && !GL_GIVEN(job->ntasks_per_tres) &&
        job->min_cpus <= job->min_nodes * job->cpus_per_task) {
        fill16(&update->ntasks_per_node, 1);
        fill16(&update->pn_min_cpus, job->pn_min_cpus);
    } else if (keeps_first_cpus(job, tag, additions)) {
        fill32(&update->max_nodes, job->min_nodes);
        fill16(&update->ntasks_per_node, job->num_tasks / job->min_nodes);
    }
    keep_size(job, false, update);
}

job_desc_msg_t gl_take_back_result(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    job_desc_msg_t result = *job;

#define TAKE(field, unset) result.field = update->field != (unset) ? update->field : job->field;
    NUMBERS(TAKE)
    STRINGS(TAKE)
    if (result.pn_min_memory != job->pn_min_memory)
        result.bitflags |= JOB_MEM_SET;
    return result;
}

void gl_take_back_free_added(job_desc_msg_t *update, const job_desc_msg_t *before)
{
#define FREE_ADDED(field, unset) \
    if (!before->field)          \
        slurm_xfree((void **)&update->field);
    STRINGS(FREE_ADDED)
}

void gl_take_back_free(job_desc_msg_t *update)
{
#define FREE(field, unset) slurm_xfree((void **)&update->field);
    STRINGS(FREE)
    FREE(exc_nodes, NULL)
}

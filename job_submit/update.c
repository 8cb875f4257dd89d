/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/update.h"

#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/arithmetic.h"
#include "controller/jobs.h"
#include "job_submit/compat.h"
#include "job_submit/environment.h"
#include "job_submit/memo.h"

/*
 * Each field of an update that changes what a job gets or where it lands, with the value that means
 * "not changed". docs/submission.md says why the others do not.
 */
#define FIELDS(X)                                  \
    X(exc_nodes, NULL, GL_STAGE_EXCLUDED_NODES)    \
    X(req_nodes, NULL, GL_STAGE_REQUIRED_NODES)    \
    X(partition, NULL, GL_STAGE_PARTITION)         \
    X(account, NULL, GL_STAGE_PARTITION)           \
    X(qos, NULL, GL_STAGE_PARTITION)               \
    X(reservation, NULL, GL_STAGE_PARTITION)       \
    X(min_cpus, NO_VAL, GL_STAGE_TOTAL_CPUS)       \
    X(max_cpus, NO_VAL, GL_STAGE_TOTAL_CPUS)       \
    X(pn_min_cpus, NO_VAL16, GL_STAGE_CPUS)        \
    X(cpus_per_task, NO_VAL16, GL_STAGE_CPUS)      \
    X(min_nodes, NO_VAL, GL_STAGE_NODES)           \
    X(max_nodes, NO_VAL, GL_STAGE_NODES)           \
    X(num_tasks, NO_VAL, GL_STAGE_TASKS)           \
    X(pn_min_memory, NO_VAL64, GL_STAGE_MEMORY)    \
    X(sockets_per_node, NO_VAL16, GL_STAGE_MEMORY) \
    X(cores_per_socket, NO_VAL16, GL_STAGE_MEMORY) \
    X(threads_per_core, NO_VAL16, GL_STAGE_MEMORY) \
    X(shared, NO_VAL16, GL_STAGE_SHARING)          \
    X(core_spec, NO_VAL16, GL_STAGE_SHARING)       \
    X(features, NULL, GL_STAGE_FEATURES)           \
    X(prefer, NULL, GL_STAGE_PREFER)               \
    X(tres_per_job, NULL, GL_STAGE_GRES)           \
    X(tres_per_node, NULL, GL_STAGE_GRES)          \
    X(tres_per_socket, NULL, GL_STAGE_GRES)        \
    X(tres_per_task, NULL, GL_STAGE_GRES)          \
    X(cpus_per_tres, NULL, GL_STAGE_GRES)          \
    X(mem_per_tres, NULL, GL_STAGE_GRES)           \
    X(ntasks_per_node, NO_VAL16, GL_STAGE_LAST)    \
    X(ntasks_per_socket, NO_VAL16, GL_STAGE_LAST)

uint32_t gl_update_job_id(const job_desc_msg_t *update)
{
    return update->job_id_str ? (uint32_t)strtoul(update->job_id_str, NULL, 10) : GL_JOB_ID(update);
}

void gl_update_drop_ignored(job_desc_msg_t *update)
{
    if (!update->pn_min_cpus)
        update->pn_min_cpus = NO_VAL16;
    if (update->min_nodes == INFINITE)
        update->min_nodes = NO_VAL;
}

unsigned gl_update_stages(const job_desc_msg_t *update)
{
#define STAGE_IF_CHANGED(field, unchanged, stage) \
    stages |= (unsigned)(update->field != (unchanged)) << (stage);
    unsigned stages = 0;

    FIELDS(STAGE_IF_CHANGED)
    STAGE_IF_CHANGED(ntasks_per_node, NO_VAL16, GL_STAGE_TASKS)
    return stages;
}

bool gl_update_is_same(const job_desc_msg_t *one, const job_desc_msg_t *other)
{
#define COMPARE(field, unchanged, stage) is_same &= one->field == other->field;
    bool is_same = true;

    FIELDS(COMPARE)
    return is_same;
}

struct gl_cpus_by_gpu gl_update_cpus_by_gpu(const job_desc_msg_t *job, uint64_t by_default)
{
    uint64_t per_gpu = gl_gpus_in(job->cpus_per_tres);

    per_gpu = per_gpu ? per_gpu : by_default;
    if (!per_gpu)
        return (struct gl_cpus_by_gpu){0};

    uint64_t sockets = GL_AT_LEAST_ONE(job->sockets_per_node);
    uint64_t on_node = gl_gpus_in(job->tres_per_node);
    uint64_t of_tasks = gl_times(gl_gpus_in(job->tres_per_task), GL_GIVEN(job->num_tasks));

    on_node = on_node ? on_node : gl_times(gl_gpus_in(job->tres_per_socket), sockets);
    return (struct gl_cpus_by_gpu){
        .on_node = gl_times(per_gpu, on_node),
        .total = gl_times(per_gpu, gl_max(gl_gpus_in(job->tres_per_job), of_tasks))};
}

static void take_fields(job_desc_msg_t *job, const job_desc_msg_t *update,
                        enum gl_update_stage stage)
{
#define TAKE(field, unchanged, at) \
    job->field = update->field != (unchanged) && (at) <= stage ? update->field : job->field;
    FIELDS(TAKE)
}

/* From 24.05, an update of any list of TRES brings this total, before it can fail. Or else 0. */
static uint32_t total_by_gpu(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    job_desc_msg_t after = *job;

    if (GL_SLURM_RELEASE < 2405 || !(gl_update_stages(update) >> GL_STAGE_GRES & 1))
        return 0;
    take_fields(&after, update, GL_STAGE_LAST);

    struct gl_cpus_by_gpu cpus = gl_update_cpus_by_gpu(&after, 0);
    uint64_t on_nodes = gl_times(cpus.on_node, GL_AT_LEAST_ONE(after.min_nodes));

    return (uint32_t)gl_min(gl_max(cpus.total, on_nodes), INT32_MAX);
}

static bool is_arbitrary(const job_desc_msg_t *job)
{
    return (job->task_dist & SLURM_DIST_STATE_BASE) == SLURM_DIST_ARBITRARY;
}

int gl_update_error_in_counts(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    uint32_t least = update->min_nodes == NO_VAL ? job->min_nodes : update->min_nodes;
    uint32_t most = update->max_nodes == NO_VAL ? job->max_nodes : update->max_nodes;

    if (!update->min_cpus || !update->cpus_per_task)
        return ESLURM_INVALID_CPU_COUNT;
    if (GL_SLURM_RELEASE >= 2311 && update->min_nodes != NO_VAL && is_arbitrary(job))
        return ESLURM_NOT_SUPPORTED;
    if (!update->min_nodes ||
        ((gl_update_stages(update) >> GL_STAGE_NODES & 1) && most && most < least))
        return ESLURM_INVALID_NODE_COUNT;
    return update->num_tasks ? SLURM_SUCCESS : ESLURM_BAD_TASK_COUNT;
}

bool gl_update_can_fail_halfway(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);

    return (after.max_cpus && after.max_cpus < after.min_cpus) || is_arbitrary(job) ||
           update->num_tasks < after.min_nodes ||
           /* topology/block can refuse a range. */
           (update->max_nodes != NO_VAL && after.max_nodes > after.min_nodes) ||
#if GL_SLURM_RELEASE >= 2302
           update->job_size_str ||
#endif
           update->time_limit != NO_VAL || update->time_min != NO_VAL || update->end_time ||
           update->deadline || update->priority != NO_VAL || update->nice != NO_VAL ||
           update->shared != NO_VAL16 || update->contiguous != NO_VAL16 ||
           update->core_spec != NO_VAL16 || update->features || update->prefer ||
           update->cluster_features || update->clusters || update->ntasks_per_node != NO_VAL16 ||
           update->ntasks_per_socket != NO_VAL16;
}

unsigned gl_update_stops(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    unsigned stages = gl_update_stages(update);
    unsigned last = 1U << (31 - __builtin_clz(stages | 1));

    stages |= (unsigned)(total_by_gpu(job, update) > 0) << GL_STAGE_TOTAL_CPUS;
    return gl_update_can_fail_halfway(job, update)
               ? stages
               : last | (stages & ((1U << GL_STAGE_PARTITION) - 1));
}

bool gl_update_is_ours(const job_desc_msg_t *update)
{
    return gl_environment_get(update->spank_job_env, update->spank_job_env_size, GL_UPDATE_SIZES);
}

bool gl_update_has_implied_range(const job_desc_msg_t *job, const job_desc_msg_t *update)
{
    return (job->bitflags & GL_IMPLICIT_MAX_NODES) && update->max_nodes == NO_VAL;
}

job_desc_msg_t gl_update_merge(const job_desc_msg_t *job, const job_desc_msg_t *update,
                               enum gl_update_stage stage)
{
    job_desc_msg_t merged = *job;
    const char *list = gl_memo(job, GL_MEMO_QOS_LIST);
    bool changes_gres = stage >= GL_STAGE_GRES && (gl_update_stages(update) >> GL_STAGE_GRES & 1);
    uint32_t total = stage >= GL_STAGE_TOTAL_CPUS ? total_by_gpu(job, update) : 0;

    if (list && gl_span_in_list(gl_span_of(job->qos), list))
        merged.qos = (char *)list;
    /* 22.05 keeps the nodes that --contiguous added to a list, also without that option. */
    merged.contiguous = gl_memo(job, GL_MEMO_FILLED_LIST) != NULL;
    take_fields(&merged, update, stage);
    if (total)
        merged.min_cpus = update->min_cpus == NO_VAL ? total : gl_max(total, update->min_cpus);
    /* The record has its partition's default. That is no request, even if an update repeats it. */
    if (!(job->bitflags & JOB_MEM_SET) && merged.pn_min_memory == job->pn_min_memory)
        merged.pn_min_memory = NO_VAL64;
    /* A record does not tell -c1 from no -c at all, and an update to 1 then changes nothing. */
    if (!(job->bitflags & JOB_CPUS_SET) && job->cpus_per_task == 1 && merged.cpus_per_task == 1)
        merged.cpus_per_task = NO_VAL16;
    if (stage >= GL_STAGE_TASKS && update->num_tasks != NO_VAL)
        merged.bitflags |= JOB_NTASKS_SET;
    /* For a new count of nodes, Slurm makes the tasks anew of a count for each. */
    else if (update->min_nodes != NO_VAL && GL_GIVEN(job->ntasks_per_node))
        merged.bitflags &= ~JOB_NTASKS_SET;
    /* 22.05 raises a count of tasks to a new count of nodes. */
    if (GL_SLURM_RELEASE < 2302 && stage >= GL_STAGE_NODES && update->min_nodes != NO_VAL &&
        GL_GIVEN(merged.num_tasks))
        merged.num_tasks = (uint32_t)gl_max(merged.num_tasks, merged.min_nodes);
    if (gl_update_has_implied_range(job, update))
        merged.max_nodes = merged.num_tasks;
    /* Slurm makes tasks of a count for each node long before it refuses that to a user. */
    if (stage >= GL_STAGE_TASKS && stage < GL_STAGE_LAST && GL_GIVEN(update->ntasks_per_node)) {
        uint64_t tasks = GL_AT_LEAST_ONE(merged.min_nodes) * update->ntasks_per_node;

        merged.num_tasks = (uint32_t)gl_min(gl_max(GL_GIVEN(merged.num_tasks), tasks), INT32_MAX);
        merged.bitflags |= JOB_NTASKS_SET;
    }
    /* It then gives each task a CPU, in spite of --overcommit. */
    if (stage >= GL_STAGE_TASKS && (gl_update_stages(update) >> GL_STAGE_TASKS & 1) &&
        job->overcommit == 1)
        merged.min_cpus = (uint32_t)gl_max(GL_AT_LEAST_ONE(merged.min_cpus), gl_tasks_of(&merged));
    /* For a new count of nodes, it gives each task and each node all its CPUs. */
    if (stage >= GL_STAGE_NODES && update->min_nodes != NO_VAL)
        merged.min_cpus = (uint32_t)gl_max(GL_AT_LEAST_ONE(merged.min_cpus),
                                           gl_least_cpus(&merged, merged.pn_min_cpus));
    if (stage >= GL_STAGE_PARTITION && update->partition &&
        strcmp(update->partition, job->partition ? job->partition : "") != 0)
        merged.bitflags &= ~JOB_PART_ASSIGNED;
    /* An empty name is the default partition, or that of a reservation. */
    if (stage >= GL_STAGE_PARTITION && update->partition && !*update->partition) {
        merged.partition = default_part_name;
        merged.bitflags |= JOB_PART_ASSIGNED;
    }
    if (!changes_gres && !gl_names_gpus(job) && gl_memo(job, GL_MEMO_GPUS))
        merged.tres_per_job = (char *)gl_memo(job, GL_MEMO_GPUS);
    if (changes_gres && update->ntasks_per_tres)
        merged.ntasks_per_tres = update->ntasks_per_tres;
    if (merged.max_nodes && merged.min_nodes > merged.max_nodes)
        merged.max_nodes = merged.min_nodes;
    return merged;
}

bool gl_update_keeps_default_cpus(const job_desc_msg_t *job, const job_desc_msg_t *merged)
{
    return !(job->bitflags & JOB_CPUS_SET) && !gl_memo(job, GL_MEMO_OWN_CPUS) &&
           (merged->cpus_per_task == job->cpus_per_task || merged->cpus_per_task == NO_VAL16);
}

static bool drop_default(char **list)
{
    bool is_default = gl_list_is_default(*list);

    if (is_default)
        slurm_xfree((void **)list);
    return is_default;
}

struct gl_job_copy gl_update_copy_job(struct job_record *record)
{
    job_desc_msg_t *job = copy_job_record_to_job_desc(record);

    /* Its strings are one block, which slurm_free_job_desc_msg would free once for each. */
    if (job->environment)
        slurm_xfree((void **)job->environment);
    slurm_xfree((void **)&job->environment);
    job->env_size = 0;
    job->het_job_offset = gl_memo(job, GL_MEMO_PART) ? 0 : NO_VAL;
    drop_default(&job->cpus_per_tres);
    return (struct gl_job_copy){.job = job, .had_default_memory = drop_default(&job->mem_per_tres)};
}

void gl_update_remember(job_desc_msg_t *job)
{
    gl_memo_clear(job);
    if (GL_GIVEN(job->ntasks_per_tres) && job->num_tasks < NO_VAL && !gl_names_gpus(job)) {
        char gpus[sizeof "gpu:4294967295"];

        (void)snprintf(gpus, sizeof gpus, "gpu:%u", job->num_tasks / job->ntasks_per_tres);
        gl_memo_set(job, GL_MEMO_GPUS, gpus);
    }
    if (GL_GIVEN(job->ntasks_per_tres)) {
        char count[sizeof "65535"];

        (void)snprintf(count, sizeof count, "%u", job->ntasks_per_tres);
        gl_memo_set(job, GL_MEMO_TASKS_PER_GPU, count);
    }
    if (job->qos && strchr(job->qos, ','))
        gl_memo_set(job, GL_MEMO_QOS_LIST, job->qos);
    if (job->req_nodes && GL_GIVEN(job->contiguous))
        gl_memo_set(job, GL_MEMO_FILLED_LIST, "1");
    if (job->het_job_offset != NO_VAL)
        gl_memo_set(job, GL_MEMO_PART, "1");
    /* Only Slurm's own clients keep this flag true. */
    if (job->cpus_per_task == NO_VAL16)
        job->bitflags &= ~JOB_CPUS_SET;
    else if (!(job->bitflags & JOB_CPUS_SET))
        gl_memo_set(job, GL_MEMO_OWN_CPUS, "1");
}

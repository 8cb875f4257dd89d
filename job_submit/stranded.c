/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm names a reason only once a job's turn comes, and its reasons do not tell a limit that is
 * used up for now from one that is too small for good. So the job is held against the nodes and the
 * limits here, counting in its favour wherever Slurm has a choice.
 */
#include "job_submit/stranded.h"

#include "common/arithmetic.h"
#include "controller/jobs.h"
#include "job_submit/description.h"
#include "job_submit/site.h"
#include "rules/cluster/candidates.h"
#include "rules/cluster/shape.h"
#include "rules/cluster/tres.h"

enum {
    MOST_NODES_TRIED = 64
};

struct trial {
    job_desc_msg_t job;
    const struct gl_tag *tag;
    const struct gl_candidate *candidates;
    size_t count;
};

static uint64_t given(uint16_t value)
{
    return value < NO_VAL16 ? value : 0;
}

/* 0 is all that a node has. */
static uint64_t memory_of(const job_desc_msg_t *job, const struct gl_partition *partition,
                          const struct gl_usage *usage)
{
    uint64_t per_gpu = gl_gpus_in(job->mem_per_tres);

    if (job->bitflags & JOB_MEM_SET)
        return gl_times(job->pn_min_memory & ~MEM_PER_CPU,
                        job->pn_min_memory & MEM_PER_CPU ? usage->cpus : 1);
    if (usage->gpus && (per_gpu || partition->def_mem_per_gpu))
        return gl_times(per_gpu ? per_gpu : partition->def_mem_per_gpu, usage->gpus);
    return gl_max(gl_times(partition->def_mem_per_cpu, usage->cpus), partition->def_mem_per_node);
}

static struct gl_usage usage_of(const job_desc_msg_t *job, const struct gl_partition *partition,
                                const struct gl_shape *shape, uint64_t nodes)
{
    uint64_t tasks = gl_divide_up(job->num_tasks, nodes);
    struct gl_usage usage = {.nodes = nodes};

    usage.gpus = gl_max(
        gl_max(gl_gpus_in(job->tres_per_node), gl_divide_up(gl_gpus_in(job->tres_per_job), nodes)),
        gl_times(gl_gpus_in(job->tres_per_task), tasks));
    usage.cpus = gl_max(gl_max(gl_divide_up(job->min_cpus, nodes), given(job->pn_min_cpus)),
                        gl_times(gl_gpus_in(job->cpus_per_tres), usage.gpus));
    if (partition->whole_cores)
        usage.cpus = gl_divide_up(usage.cpus, shape->cpus_per_core) * shape->cpus_per_core;
    usage.memory = memory_of(job, partition, &usage);
    if (usage.memory && partition->max_mem_per_cpu && !gl_gpus_in(job->mem_per_tres))
        usage.cpus = gl_max(usage.cpus, gl_divide_up(usage.memory, partition->max_mem_per_cpu));
    if (!usage.memory && partition->counts_memory)
        usage.memory = gl_stricter(shape->memory, partition->max_mem_per_node);
    return usage;
}

static bool has_gpus(const struct gl_shape *shape, const job_desc_msg_t *job, uint64_t gpus)
{
    const char *const lists[] = {job->tres_per_job, job->tres_per_node, job->tres_per_task};
    struct gl_span type = gl_tres_gpu_type(lists, sizeof lists / sizeof *lists);
    uint64_t per_socket = gl_gpus_in(job->tres_per_socket);
    uint64_t on_socket[GL_MAX_SOCKETS] = {0};
    uint64_t count = 0;
    uint64_t sockets = 0;

    for (const struct gl_gres *gres = shape->gres; gres < shape->gres + shape->gres_count; gres++) {
        if (strcmp(gres->name, "gpu") != 0 || (type.length && !gl_span_is(type, gres->type)))
            continue;
        count += gres->count;
        for (size_t i = 0; i < GL_MAX_SOCKETS; i++)
            on_socket[i] += gres->located && gres->exact ? gres->on_socket[i] : gres->count;
    }
    for (size_t i = 0; i < gl_min(shape->sockets, GL_MAX_SOCKETS); i++)
        sockets += on_socket[i] >= per_socket;
    return count >= gpus && sockets >= gl_max(given(job->sockets_per_node), 1);
}

static bool fits(const struct gl_partition *partition, const struct gl_shape *shape,
                 const job_desc_msg_t *job, const struct gl_usage *usage)
{
    return usage->cpus <=
               gl_stricter(gl_shape_cpus_for(shape, usage->gpus), partition->max_cpus_per_node) &&
           (!partition->counts_memory ||
            usage->memory <= gl_stricter(shape->memory, partition->max_mem_per_node)) &&
           given(job->cores_per_socket) <= shape->cores_per_socket &&
           has_gpus(shape, job, usage->gpus);
}

static bool could_run(const struct gl_candidate *candidate, const job_desc_msg_t *job)
{
    const struct gl_partition *partition = candidate->partition;
    uint64_t least = gl_max(gl_max(job->min_nodes, partition->min_nodes), 1);
    /* A job that names no tasks gets one on each node that its GPUs need. */
    uint64_t parts = (job->bitflags & JOB_NTASKS_SET) || given(job->ntasks_per_node)
                         ? job->num_tasks
                         : gl_max(job->num_tasks, gl_gpus_in(job->tres_per_job));
    uint64_t most =
        job->max_nodes && job->max_nodes != NO_VAL ? job->max_nodes : gl_max(parts, least);

    for (uint64_t nodes = least; nodes <= gl_min(most, least + MOST_NODES_TRIED); nodes++) {
        uint64_t found = 0;

        for (size_t i = 0; i < candidate->set_count; i++) {
            const struct gl_node_set *set = &candidate->sets[i];
            struct gl_usage usage = usage_of(job, partition, set->shape, nodes);

            if (fits(partition, set->shape, job, &usage) && gl_candidate_allows(candidate, &usage))
                found += set->nodes;
        }
        if (found >= nodes)
            return true;
    }
    return false;
}

/* Leaves the partition in which it could in *what. */
static bool could_run_without(const struct trial *trial, struct gl_take_back *what)
{
    bool could = false;

    for (size_t i = 0; i < trial->count && !could; i++) {
        job_desc_msg_t update;

        what->partition = trial->candidates[i].partition;
        slurm_init_job_desc_msg(&update);
        gl_take_back(&trial->job, trial->tag, what, &update);

        job_desc_msg_t after = gl_take_back_result(&trial->job, &update);

        could = could_run(&trial->candidates[i], &after);
        gl_take_back_free(&update);
    }
    return could;
}

static bool find_least(const struct trial *trial, unsigned left, struct gl_take_back *what)
{
    /* The job has been tried as it is. */
    for (size_t i = 1; i < GL_TAKE_BACK_CHOICES; i++) {
        what->additions = gl_take_back_order[i];
        if (!(what->additions & ~left) && could_run_without(trial, what))
            return true;
    }
    /* The hold and the sizes were made for that count of nodes, and go with it. */
    what->additions = left;
    for (uint32_t nodes = 1; (left & GL_ADDED_NODES) && nodes <= MOST_NODES_TRIED; nodes++) {
        what->nodes = nodes;
        if (could_run_without(trial, what))
            return true;
    }
    return false;
}

static bool judge(const struct trial *trial, uint32_t reason, struct gl_take_back *what)
{
    unsigned left = gl_additions_left(&trial->job, trial->tag) &
                    (trial->tag->option.strict ? GL_ADDED_SIZES : ~0U);
    bool only_waits =
        reason == WAIT_NO_REASON || reason == WAIT_PRIORITY || reason == WAIT_RESOURCES;

    *what = (struct gl_take_back){0};
    /* Where Slurm finds no node although we do, the hold goes first, and then all the rest. */
    if (could_run_without(trial, what)) {
        what->additions = left & GL_ADDED_HOLD ? GL_ADDED_HOLD : left;
        return what->additions && reason == FAIL_BAD_CONSTRAINTS;
    }
    /* Slurm may divide a job of several nodes unevenly, which is not tried here. */
    return (trial->job.min_nodes <= 1 || !only_waits) && find_least(trial, left, what);
}

bool gl_stranded_find(const slurm_job_info_t *job, const struct gl_tag *tag,
                      struct gl_take_back *what)
{
    struct trial trial = {.job = gl_job_describe(job), .tag = tag};
    const struct gl_site *site = gl_site_lock();
    struct gl_candidate *candidates = NULL;
    struct gl_pool pool = {0};
    struct gl_request request;

    gl_description_read(&trial.job, &request);
    request.keeps_partitions = true;
    if (site->cluster)
        trial.count = gl_candidates_find(site->cluster, site->hostlist, &request, job->max_nodes,
                                         &pool, &candidates);
    trial.candidates = candidates;

    bool stranded = judge(&trial, job->state_reason, what);

    gl_site_unlock();
    gl_pool_free(&pool);
    return stranded;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CpusPerGpu and MemPerGpu: a share for each GPU, or as much of it as costs the job no node. */
#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/load.h"
#include "rules/rewrite/stages.h"

/* Writes so much for each GPU into the draft's request. */
typedef void give_fn(struct gl_draft *draft, uint64_t per_gpu);

/* A GPU's share of so much on this shape: the least, if the job could get slices of any size. */
static uint64_t share_of(const struct gl_draft *draft, const struct gl_shape *shape, uint64_t all)
{
    uint64_t slices = GL_MIG_SLICES;

    for (size_t i = 0; i < shape->gres_count; i++) {
        if (gl_gres_matches(&shape->gres[i], gl_span_of("gpu"), draft->demand.gpu_type))
            slices = gl_min(slices, gl_gres_slices(&shape->gres[i]));
    }
    return gl_times(all, slices) / (gl_max(gl_shape_cards(shape), 1) * GL_MIG_SLICES);
}

static uint64_t cpus_on(const struct gl_draft *draft, const struct gl_venue *venue,
                        const struct gl_shape *shape)
{
    const struct gl_partition *partition = venue->partition;
    uint64_t cpus = venue->settings.value[GL_SET_CPUS_PER_GPU];
    uint64_t most = venue->settings.value[GL_SET_MAX_CPUS_PER_GPU];

    if (cpus == GL_AUTO) {
        cpus = gl_max(
            share_of(draft, shape, gl_stricter(partition->max_cpus_per_node, shape->cpus)), 1);
        cpus = gl_stricter(cpus, most);
        /* A job that is charged a whole core for a part of one would take another GPU's share. */
        if (partition->whole_cores && cpus > shape->cpus_per_core)
            cpus -= cpus % shape->cpus_per_core;
    }
    cpus = gl_stricter(cpus, most);
    /* A job that counts its GPUs by the socket gets no more CPUs than those sockets have. */
    for (uint32_t socket = 0; draft->demand.asked[GL_PER_SOCKET] && socket < shape->sockets;
         socket++)
        cpus = gl_min(cpus, shape->socket_cpus[socket] / draft->demand.asked[GL_PER_SOCKET]);
    /* Above MaxMemPerCPU, Slurm multiplies the CPUs that we give. */
    if (partition->max_mem_per_cpu && draft->request->mem_per_cpu)
        cpus /= gl_divide_up(draft->request->mem_per_cpu, partition->max_mem_per_cpu);
    return gl_max(cpus * gl_load_threads(draft, shape) / shape->cpus_per_core, 1);
}

static uint64_t memory_on(const struct gl_draft *draft, const struct gl_venue *venue,
                          const struct gl_shape *shape)
{
    uint64_t memory = venue->settings.value[GL_SET_MEM_PER_GPU];

    if (!venue->partition->counts_memory)
        return 0;
    if (memory == GL_AUTO)
        memory =
            share_of(draft, shape, gl_stricter(venue->partition->max_mem_per_node, shape->memory));
    /* Free to fill a node, Slurm would hand out more memory than that has, or too few GPUs. */
    if (!gl_draft_is_even(draft))
        memory = gl_min(memory, shape->memory / gl_max(shape->gpus, 1));
    return memory ? gl_stricter(memory, venue->settings.value[GL_SET_MAX_MEM_PER_GPU]) : 0;
}

/* The least over all the nodes that the job could get; 0 if some partition has no such rule. */
static uint64_t wanted(const struct gl_draft *draft, enum gl_setting setting,
                       struct gl_cause *cause)
{
    uint64_t least = UINT64_MAX;

    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        if (!venue->settings.value[setting])
            return 0;
        for (size_t i = 0; i < venue->set_count; i++) {
            const struct gl_shape *shape = venue->sets[i].shape;
            uint64_t here = setting == GL_SET_CPUS_PER_GPU ? cpus_on(draft, venue, shape)
                                                           : memory_on(draft, venue, shape);

            if (here < least)
                *cause = gl_venue_cause(venue, setting);
            least = gl_min(least, here);
        }
    }
    return least;
}

/* A part of the job whose GPUs and tasks stand in the same ratio on every node; or none. */
static struct gl_part ratio_of(const struct gl_draft *draft)
{
    if (draft->demand.gpus_per_task)
        return (struct gl_part){.gpus = draft->demand.gpus_per_task, .tasks = 1};
    if (draft->request->tasks_per_gpu)
        return (struct gl_part){.gpus = 1, .tasks = draft->request->tasks_per_gpu};
    if (gl_draft_is_even(draft))
        return gl_part_even(draft, draft->demand.min_nodes);
    return (struct gl_part){0};
}

/* As -c wherever that says the same: it keeps SLURM_TASKS_PER_NODE, by which mpirun counts. */
static void give_cpus(struct gl_draft *draft, uint64_t per_gpu)
{
    struct gl_request *request = draft->request;
    const struct gl_partition *partition = draft->venues->partition;
    struct gl_part ratio = ratio_of(draft);
    struct gl_part part = ratio.tasks ? ratio : gl_part_whole(draft, draft->demand.min_nodes);
    uint64_t cpus = gl_times(part.gpus, per_gpu);
    /* Slurm ignores or refuses --cpus-per-gpu beside another GRES, or memory above MaxMemPerCPU. */
    bool only_by_task =
        partition->no_tres || draft->demand.other_count || gl_load_idles_threads(draft) ||
        (partition->max_mem_per_cpu && request->mem_per_cpu > partition->max_mem_per_cpu);

    if (cpus <= (ratio.tasks ? ratio.tasks : draft->demand.tasks)) {
        request->cpus_per_task = partition->def_cpus_per_gpu ? 1 : 0;
    } else if (ratio.tasks && (cpus % ratio.tasks == 0 || only_by_task)) {
        request->cpus_per_task = (uint32_t)gl_min(cpus / ratio.tasks, INT16_MAX);
        while (gl_tasks_own_part_cores(draft))
            request->cpus_per_task--;
    } else if (!only_by_task) {
        request->cpus_per_tres =
            gl_draft_per_gpu(draft, per_gpu, draft->decision->storage.cpus_per);
    }
    if (request->cpus_per_tres)
        gl_draft_reread(draft);
    else
        gl_draft_recount(draft);
}

/*
 * Where memory would not stretch to all of a node's GPUs, and CPUs go by the GPU too, Slurm counts
 * the GPUs of a socket that is short of cores off twice, and passes over the socket that has room.
 */
static bool is_miscounted(const struct gl_draft *draft, uint64_t memory_per_gpu)
{
    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        if (!gl_load_cpus_per_gpu(draft, venue->partition) && !draft->request->tasks_per_gpu)
            continue;
        for (size_t i = 0; i < venue->set_count; i++) {
            if (memory_per_gpu * venue->sets[i].shape->gpus > venue->sets[i].shape->memory)
                return true;
        }
    }
    return false;
}

static void give_memory(struct gl_draft *draft, uint64_t per_gpu)
{
    draft->request->mem_per_node = 0;
    draft->request->mem_per_tres = NULL;
    if (draft->venues->partition->no_tres || (draft->sockets && is_miscounted(draft, per_gpu)) ||
        gl_mem_per_gpu_is_refused(draft))
        draft->request->mem_per_node = gl_times(per_gpu, draft->demand.gpus_per_node);
    else
        draft->request->mem_per_tres =
            gl_draft_per_gpu(draft, per_gpu, draft->decision->storage.mem_per);
    gl_draft_reread(draft);
}

static bool is_near(const struct gl_draft *draft, const struct gl_venue *venue,
                    const struct gl_shape *shape, uint64_t nodes)
{
    return gl_load_fits_near(draft, venue->partition, shape, gl_part_even(draft, nodes));
}

/*
 * To keep CPUs beside their GPUs, Slurm takes more nodes, or refuses a job of several. To a job of
 * --ntasks-per-node and no node count, 22.05 adds nodes and their tasks, and 24.11 never starts it.
 */
static bool must_be_near(const struct gl_draft *draft, const struct gl_venue *venue, uint64_t nodes)
{
    if (nodes < gl_nodes_most(draft, venue))
        return true;
    if (!draft->request->tasks_per_node)
        return nodes > 1;
    if (nodes > 1 && draft->demand.asked[GL_PER_JOB] && !draft->demand.gpus_per_node)
        return true;
    return draft->site->cluster->slurm_release < 2605 && !draft->demand.max_nodes &&
           draft->request->tasks_per_node > 1;
}

/* 26.05 adds no node for the CPUs of such a job. It trims DefCpuPerGPU, and refuses any others. */
static bool gets_no_more_nodes(const struct gl_draft *draft)
{
    return draft->site->cluster->slurm_release >= 2605 && draft->request->tasks_per_node &&
           draft->demand.cpus_per_gpu && !draft->demand.tasks && !draft->demand.max_nodes;
}

/* Whether the job, given so much, still fits where it did, on as few nodes and sockets. */
static bool is_harmless(const struct gl_draft *draft, give_fn *give, uint64_t per_gpu)
{
    struct gl_request request = *draft->request;
    struct gl_draft trial = *draft;

    trial.request = &request;
    give(&trial, per_gpu);
    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        for (size_t i = 0; i < venue->set_count; i++) {
            const struct gl_shape *shape = venue->sets[i].shape;
            uint64_t nodes = gl_nodes_on(&trial, venue, shape);

            if (nodes != gl_nodes_least(draft, venue) &&
                (nodes != gl_nodes_on(draft, venue, shape) || gets_no_more_nodes(&trial)))
                return false;
            if (!gl_fits_sockets(&trial, venue, shape) ||
                (must_be_near(draft, venue, nodes) && is_near(draft, venue, shape, nodes) &&
                 !is_near(&trial, venue, shape, nodes)))
                return false;
        }
    }
    return gl_within_caps(&trial) || !gl_within_caps(draft);
}

/* Gives the most that is harmless, up to what is wanted, and returns it. */
static uint64_t give_most(struct gl_draft *draft, give_fn *give, uint64_t wanted_per_gpu)
{
    uint64_t low = 0;
    uint64_t high = wanted_per_gpu;

    if (high && is_harmless(draft, give, high))
        low = high;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;

        if (is_harmless(draft, give, middle))
            low = middle;
        else
            high = middle;
    }
    if (low)
        give(draft, low);
    return low;
}

static void size_cpus(struct gl_draft *draft)
{
    struct gl_request *request = draft->request;
    struct gl_cause cause = {0};

    if (request->cpus_per_task || request->cpus_per_tres || gl_draft_tasks_are_miscounted(draft))
        return;
    give_most(draft, give_cpus, gl_min(wanted(draft, GL_SET_CPUS_PER_GPU, &cause), INT16_MAX));
    if (request->cpus_per_task)
        gl_draft_changed_count(draft, cause, "-c", request->cpus_per_task, "");
    else if (request->cpus_per_tres)
        gl_draft_changed_count(draft, cause, "--cpus-per-gpu=", draft->demand.cpus_per_gpu, "");
    else
        return;
    if (draft->demand.tasks || request->tasks_per_node || request->tasks_per_gpu)
        return;
    draft->task_per_node = request->cpus_per_tres;
    if (request->client == GL_CLIENT_SALLOC &&
        (request->cpus_per_tres || draft->site->cluster->slurm_release < 2605))
        gl_message_set(gl_draft_note(draft),
                       "salloc will count each CPU as a task in SLURM_TASKS_PER_NODE, and a bare "
                       "mpirun starts that many ranks; give -n to keep their number");
}

/* Above MaxMemPerCPU, Slurm would refuse the job or add CPUs to it. */
static uint64_t within_memory_per_cpu(const struct gl_draft *draft, uint64_t per_gpu)
{
    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        const struct gl_partition *partition = venue->partition;
        struct gl_part part = gl_part_even(draft, gl_nodes_least(draft, venue));

        if (partition->max_mem_per_cpu) {
            uint64_t cpus = gl_load_of(draft, partition, venue->sets->shape, part).usable_cpus;

            per_gpu =
                gl_min(per_gpu, gl_times(cpus, partition->max_mem_per_cpu) / gl_max(part.gpus, 1));
        }
    }
    return gl_max(per_gpu, 1);
}

/* Even a fixed size may be more than any node has, so none is given. */
static void tell_no_shapes(struct gl_draft *draft)
{
    const struct gl_request *request = draft->request;
    bool gave_cpus = request->cpus_per_task || request->cpus_per_tres;
    bool gave_memory = request->mem_per_node || request->mem_per_cpu || request->mem_per_tres;

    for (size_t i = 0; i < draft->venue_count; i++) {
        const uint64_t *value = draft->venues[i].settings.value;

        if ((value[GL_SET_CPUS_PER_GPU] && !gave_cpus) ||
            (value[GL_SET_MEM_PER_GPU] && !gave_memory)) {
            gl_message_set(gl_draft_note(draft),
                           "the job does not get the site's CPUs and memory for each GPU, since "
                           "the nodes' shapes are not known yet; try again in a few seconds");
            return;
        }
    }
}

void gl_size(struct gl_draft *draft)
{
    const struct gl_request *request = draft->request;
    struct gl_cause cause = {0};
    uint64_t memory = 0;

    if (draft->demand.wants_gpus && !draft->site->cluster && !request->exclusive)
        tell_no_shapes(draft);
    if (!draft->demand.wants_gpus || draft->demand.mixes_gpu_types || draft->whole_nodes ||
        !draft->open_count)
        return;
    /* Memory comes first, or DefMemPerCPU would seem to limit the CPUs. */
    if (!request->mem_per_node && !request->mem_per_cpu && !request->mem_per_tres)
        memory = give_most(draft, give_memory,
                           gl_min(wanted(draft, GL_SET_MEM_PER_GPU, &cause), GL_MAX_MEMORY));
    if (!request->overcommit)
        size_cpus(draft);
    if (!memory)
        return;
    draft->request->mem_per_node = 0; /* or the CPUs that it would add were counted as the job's */
    memory = within_memory_per_cpu(draft, memory);
    give_memory(draft, memory);
    if (request->mem_per_tres)
        gl_draft_changed_count(draft, cause, "--mem-per-gpu=", memory, "M");
    else
        gl_draft_changed_count(draft, cause, "--mem=", request->mem_per_node, "M");
}

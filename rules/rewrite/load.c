/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/load.h"

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"

static struct gl_part part_with(const struct gl_draft *draft, uint64_t gpus, uint64_t tasks)
{
    const struct gl_demand *demand = &draft->demand;

    if (demand->gpus_per_node)
        gpus = demand->gpus_per_node;
    if (draft->request->tasks_per_gpu && gpus)
        tasks = gpus * draft->request->tasks_per_gpu;
    else if (demand->gpus_per_task && demand->gpus_per_node)
        tasks = gl_divide_up(gpus, demand->gpus_per_task);
    else if (demand->gpus_per_task)
        gpus = tasks * demand->gpus_per_task;
    return (struct gl_part){gpus, tasks, 1};
}

struct gl_part gl_part_even(const struct gl_draft *draft, uint64_t nodes)
{
    const struct gl_demand *demand = &draft->demand;

    return part_with(draft, gl_divide_up(demand->gpus, nodes),
                     demand->tasks ? gl_divide_up(demand->tasks, nodes)
                                   : gl_max(draft->request->tasks_per_node, 1));
}

struct gl_part gl_part_whole(const struct gl_draft *draft, uint64_t nodes)
{
    const struct gl_demand *demand = &draft->demand;
    struct gl_part each = gl_part_even(draft, nodes);

    return (struct gl_part){demand->gpus ? demand->gpus : gl_times(each.gpus, nodes),
                            demand->tasks ? demand->tasks : gl_times(each.tasks, nodes), nodes};
}

struct gl_part gl_part_least(const struct gl_draft *draft, const struct gl_venue *venue)
{
    if (gl_nodes_most(draft, venue) == 1)
        return gl_part_even(draft, 1);
    return part_with(draft, draft->demand.wants_gpus, 1);
}

uint64_t gl_load_threads(const struct gl_draft *draft, const struct gl_shape *shape)
{
    return gl_stricter(draft->request->threads_per_core, shape->cpus_per_core);
}

uint64_t gl_load_cpus_per_gpu(const struct gl_draft *draft, const struct gl_partition *partition)
{
    return draft->demand.cpus_per_gpu || draft->request->cpus_per_task
               ? draft->demand.cpus_per_gpu
               : partition->def_cpus_per_gpu;
}

static uint64_t cpus_asked(const struct gl_draft *draft, const struct gl_partition *partition,
                           const struct gl_shape *shape, struct gl_part part)
{
    const struct gl_request *request = draft->request;
    uint64_t threads = gl_load_threads(draft, shape);
    uint64_t per_task = gl_max(request->cpus_per_task, 1);
    uint64_t per_gpu = gl_load_cpus_per_gpu(draft, partition);
    uint64_t tasks = request->overcommit ? part.nodes : part.tasks;

    /* Above MaxMemPerCPU, Slurm gives the memory by adding CPUs. */
    if (partition->max_mem_per_cpu && request->mem_per_cpu)
        per_task =
            gl_times(per_task, gl_divide_up(request->mem_per_cpu, partition->max_mem_per_cpu));
    if (request->tasks_per_core == 1 || (partition->task_per_core && !request->tasks_per_core))
        per_task = gl_times(gl_divide_up(per_task, threads), threads);

    uint64_t per_node = request->min_cpus_per_node;
    if (partition->max_mem_per_cpu && request->mem_per_node != GL_ALL_MEMORY)
        per_node =
            gl_max(per_node, gl_divide_up(request->mem_per_node, partition->max_mem_per_cpu));
    return gl_max(gl_max(gl_times(tasks, per_task), gl_times(part.gpus, per_gpu)),
                  gl_times(part.nodes, per_node));
}

static void count_memory(const struct gl_draft *draft, const struct gl_partition *partition,
                         const struct gl_shape *shape, struct gl_part part, struct gl_load *load)
{
    const struct gl_request *request = draft->request;
    uint64_t per_node = request->mem_per_node;
    uint64_t per_cpu = gl_min(request->mem_per_cpu,
                              partition->max_mem_per_cpu ? partition->max_mem_per_cpu : UINT64_MAX);
    /* After an update a job can have both, and then --mem-per-gpu counts for nothing. */
    uint64_t per_gpu = part.gpus && !per_node && !per_cpu ? draft->demand.mem_per_gpu : 0;

    if (!per_node && !per_cpu && !per_gpu) {
        if (!partition->counts_memory)
            return;
        per_gpu = part.gpus ? partition->def_mem_per_gpu : 0;
        per_cpu = partition->def_mem_per_cpu;
        per_node = partition->def_mem_per_node;
    }
    if (per_gpu) {
        load->memory = gl_times(part.gpus, per_gpu);
    } else if (per_cpu) {
        load->memory =
            gl_times(request->threads_per_core ? load->usable_cpus : load->cpus, per_cpu);
    } else {
        load->all_memory = !per_node || per_node == GL_ALL_MEMORY;
        load->memory = gl_times(part.nodes, load->all_memory ? shape->memory : per_node);
    }
}

struct gl_load gl_load_of(const struct gl_draft *draft, const struct gl_partition *partition,
                          const struct gl_shape *shape, struct gl_part part)
{
    uint64_t threads = gl_load_threads(draft, shape);
    struct gl_load load = {.usable_cpus = cpus_asked(draft, partition, shape, part)};

    load.cpus = load.usable_cpus;
    if (partition->whole_cores || threads < shape->cpus_per_core)
        load.cpus = gl_times(gl_divide_up(load.cpus, threads), shape->cpus_per_core);
    count_memory(draft, partition, shape, part, &load);
    return load;
}

struct gl_load gl_load_of_nodes(const struct gl_draft *draft, const struct gl_partition *partition,
                                const struct gl_shape *shape, uint64_t nodes)
{
    struct gl_load load = {.cpus = gl_times(nodes, shape->cpus)};

    load.usable_cpus = load.cpus / shape->cpus_per_core * gl_load_threads(draft, shape);
    count_memory(draft, partition, shape, (struct gl_part){gl_times(nodes, shape->gpus), 0, nodes},
                 &load);
    return load;
}

uint64_t gl_load_other(const struct gl_other_gres *gres, struct gl_part part, uint64_t job_nodes)
{
    return gl_max(gl_max(gres->per_node, gl_times(gres->per_task, part.tasks)),
                  gl_divide_up(gres->per_job, job_nodes));
}

bool gl_load_would_lose_cpus(const struct gl_draft *draft)
{
    struct gl_part part = gl_part_even(draft, draft->demand.min_nodes);

    return draft->demand.other_count &&
           gl_times(part.gpus, draft->demand.cpus_per_gpu) > part.tasks;
}

bool gl_load_has_spare_tasks(const struct gl_draft *draft)
{
    struct gl_part part = gl_part_even(draft, draft->demand.min_nodes);

    return draft->demand.cpus_per_gpu &&
           part.tasks > gl_times(part.gpus, draft->demand.cpus_per_gpu);
}

bool gl_load_idles_threads(const struct gl_draft *draft)
{
    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        for (size_t i = 0; i < venue->set_count; i++) {
            const struct gl_shape *shape = venue->sets[i].shape;

            if (gl_load_threads(draft, shape) < shape->cpus_per_core
                    ? draft->site->cluster->slurm_release < 2411
                    : shape->cpus_per_core > 1 && draft->request->tasks_per_core == 1)
                return true;
        }
    }
    return false;
}

bool gl_load_would_lose_cores(const struct gl_draft *draft)
{
    if (!draft->request->threads_per_core || draft->request->cpus_per_task ||
        draft->site->cluster->slurm_release >= 2411 || !gl_load_idles_threads(draft))
        return false;

    struct gl_part part = gl_part_even(draft, draft->demand.min_nodes);
    return part.tasks < gl_times(part.gpus, gl_load_cpus_per_gpu(draft, draft->venues->partition));
}

bool gl_load_fits_near(const struct gl_draft *draft, const struct gl_partition *partition,
                       const struct gl_shape *shape, struct gl_part part)
{
    uint64_t per_gpu = gl_load_cpus_per_gpu(draft, partition);
    uint64_t located = 0;
    uint64_t served = 0;
    uint64_t cpus = 0;

    for (uint32_t socket = 0; socket < shape->sockets; socket++) {
        uint64_t gpus = gl_shape_gpus_on(shape, draft->demand.gpu_type, socket);

        /* enforce-binding takes no more sockets than the GPUs need. */
        if (!gpus || (draft->request->enforce_binding && served >= part.gpus))
            continue;
        located += gpus;
        served += per_gpu ? gl_min(gpus, shape->socket_cpus[socket] / per_gpu) : gpus;
        cpus += shape->socket_cpus[socket];
    }
    return !part.gpus || located < part.gpus ||
           (served >= part.gpus && cpus >= gl_load_of(draft, partition, shape, part).cpus);
}

/* Whether Slurm would rather refuse the job than give it CPUs far from its GPUs. */
static bool insists_on_near(const struct gl_draft *draft, const struct gl_partition *partition)
{
    const struct gl_request *request = draft->request;

    if (request->enforce_binding)
        return !request->tres_per_socket;
    return draft->site->cluster->slurm_release < 2411 && !request->disable_binding &&
           gl_load_cpus_per_gpu(draft, partition) && !gl_draft_names_gpus(request->tres_per_node);
}

bool gl_load_fits(const struct gl_draft *draft, const struct gl_partition *partition,
                  const struct gl_shape *shape, struct gl_part part)
{
    const struct gl_request *request = draft->request;
    const struct gl_demand *demand = &draft->demand;

    if (part.gpus > gl_shape_gpus(shape, demand->gpu_type) ||
        request->sockets_per_node > shape->sockets ||
        request->cores_per_socket > shape->cores_per_socket ||
        request->threads_per_core > shape->cpus_per_core ||
        (request->tasks_per_socket &&
         part.tasks > (uint64_t)request->tasks_per_socket * shape->sockets))
        return false;
    for (const struct gl_other_gres *gres = demand->other;
         gres < demand->other + demand->other_count; gres++) {
        if (gl_load_other(gres, part, demand->min_nodes) >
            gl_shape_count(shape, gres->name, gres->type))
            return false;
    }
    if (insists_on_near(draft, partition) && !gl_load_fits_near(draft, partition, shape, part))
        return false;

    struct gl_load load = gl_load_of(draft, partition, shape, part);
    uint64_t most_cpus = gl_stricter(partition->max_cpus_per_node,
                                     (uint64_t)partition->max_cpus_per_socket * shape->sockets);
    return load.cpus <= gl_stricter(most_cpus, shape->cpus) &&
           (load.all_memory || !partition->counts_memory ||
            load.memory <= gl_stricter(partition->max_mem_per_node, shape->memory));
}

uint64_t gl_nodes_least(const struct gl_draft *draft, const struct gl_venue *venue)
{
    uint64_t least = gl_max(draft->demand.min_nodes, venue->partition->min_nodes);

    return draft->demand.max_nodes ? least : gl_max(least, venue->required);
}

uint64_t gl_nodes_most(const struct gl_draft *draft, const struct gl_venue *venue)
{
    const struct gl_demand *demand = &draft->demand;
    /* Slurm adds nodes only for a total that does not fit, and each node needs a part of each. */
    uint64_t most = gl_stricter(demand->tasks, demand->gpus);

    most = gl_stricter(demand->max_nodes ? gl_stricter(most, demand->max_nodes) : gl_max(most, 1),
                       venue->partition->max_nodes);
    return gl_max(most, gl_nodes_least(draft, venue));
}

uint64_t gl_nodes_on(const struct gl_draft *draft, const struct gl_venue *venue,
                     const struct gl_shape *shape)
{
    uint64_t low = gl_nodes_least(draft, venue);

    if (gl_load_fits(draft, venue->partition, shape, gl_part_even(draft, low)))
        return low;

    uint64_t high = gl_nodes_most(draft, venue);
    if (!gl_load_fits(draft, venue->partition, shape, gl_part_even(draft, high)))
        return 0;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;

        if (gl_load_fits(draft, venue->partition, shape, gl_part_even(draft, middle)))
            high = middle;
        else
            low = middle;
    }
    return high;
}

uint64_t gl_nodes_fewest(const struct gl_draft *draft, const struct gl_venue *venue)
{
    uint64_t fewest = 0;

    for (size_t i = 0; i < venue->set_count; i++)
        fewest = gl_stricter(fewest, gl_nodes_on(draft, venue, venue->sets[i].shape));
    return fewest ? fewest : gl_nodes_least(draft, venue);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/estimate.h"

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"

static struct gl_part part_with(const struct gl_form *form, uint64_t gpus, uint64_t tasks)
{
    uint64_t per_task = form->typed[GL_PER_TASK];

    if (form->gpus_per_node)
        gpus = form->gpus_per_node;
    if (form->request->tasks_per_gpu && gpus)
        tasks = gpus * form->request->tasks_per_gpu;
    else if (per_task && form->gpus_per_node)
        tasks = gl_divide_up(gpus, per_task);
    else if (per_task)
        gpus = tasks * per_task;
    return (struct gl_part){.gpus = gpus, .tasks = tasks, .nodes = 1};
}

struct gl_part gl_part_even(const struct gl_form *form, uint64_t nodes)
{
    return part_with(form, gl_divide_up(form->gpus, nodes),
                     form->tasks ? gl_divide_up(form->tasks, nodes)
                                 : gl_max(form->tasks_per_node, 1));
}

struct gl_part gl_part_whole(const struct gl_form *form, uint64_t nodes)
{
    struct gl_part each = gl_part_even(form, nodes);

    return (struct gl_part){.gpus = form->gpus ? form->gpus : gl_times(each.gpus, nodes),
                            .tasks = form->tasks ? form->tasks : gl_times(each.tasks, nodes),
                            .nodes = nodes};
}

struct gl_part gl_part_least(const struct gl_form *form, const struct gl_candidate *candidate)
{
    if (gl_nodes_most(form, candidate) == 1)
        return gl_part_even(form, 1);

    struct gl_part part = part_with(form, form->wants_gpus, 1);

    part.has_cpus_by_task = !form->tasks_per_node; /* and not the total of an --overcommit */
    return part;
}

uint64_t gl_threads_used(const struct gl_form *form, const struct gl_shape *shape)
{
    return gl_stricter(form->request->threads_per_core, shape->cpus_per_core);
}

uint64_t gl_cpus_used(const struct gl_form *form, const struct gl_shape *shape, uint64_t cpus)
{
    return gl_times(cpus, gl_threads_used(form, shape)) / shape->cpus_per_core;
}

uint64_t gl_cpus_per_gpu(const struct gl_form *form, const struct gl_partition *partition)
{
    return gl_form_takes_default_cpus(form) ? partition->def_cpus_per_gpu : form->cpus_per_gpu;
}

uint64_t gl_cpus_for_memory(const struct gl_form *form, const struct gl_partition *partition)
{
    uint64_t most = partition->max_mem_per_cpu;

    return most ? gl_max(gl_divide_up(form->request->mem_per_cpu, most), 1) : 1;
}

uint64_t gl_memory_of_cpu(const struct gl_form *form, const struct gl_partition *partition)
{
    return gl_divide_up(form->request->mem_per_cpu, gl_cpus_for_memory(form, partition));
}

/* A --mem-per-gpu does not keep Slurm from counting the default. */
uint64_t gl_cpus_for_node_memory(const struct gl_form *form, const struct gl_partition *partition)
{
    if (!partition->max_mem_per_cpu ||
        (!form->mem_per_node && (form->request->mem_per_cpu || partition->def_mem_per_cpu)))
        return 0;

    uint64_t memory = form->mem_per_node ? form->mem_per_node : partition->def_mem_per_node;

    /* Slurm counts all memory as that of the partition's first node, which may be any of them. */
    if (!memory || memory == GL_ALL_MEMORY) {
        memory = 0;
        for (size_t i = 0; i < partition->set_count; i++)
            memory = gl_max(memory, partition->sets[i].shape->memory);
    }
    return gl_divide_up(memory, partition->max_mem_per_cpu);
}

/* With a share of those that Slurm adds to a node for its memory. */
static uint64_t cpus_of_task(const struct gl_form *form, const struct gl_partition *partition,
                             uint64_t for_memory)
{
    uint64_t cpus = gl_times(gl_max(form->cpus_per_task, 1), gl_cpus_for_memory(form, partition));

    if (form->tasks_per_node)
        return gl_max(cpus, gl_divide_up(for_memory, form->tasks_per_node));
    if (form->memory_is_mincpus)
        return cpus;
    return gl_max(cpus, gl_divide_up(gl_times(for_memory, form->min_nodes),
                                     form->tasks ? form->tasks : form->min_nodes));
}

uint64_t gl_cpus_of_task(const struct gl_form *form, const struct gl_partition *partition)
{
    return cpus_of_task(form, partition, gl_cpus_for_node_memory(form, partition));
}

/* A total of CPUs, which Slurm divides among the nodes in steps of so many. */
struct total {
    uint64_t cpus;
    uint64_t step;
};

/* A part of a job gets the most of these. */
struct cpus_asked {
    uint64_t per_node;
    struct total by_task;
    struct total by_gpu;
    bool may_thin_out; /* each node but one may get one step of by_gpu, and still per_node */
};

static struct cpus_asked cpus_asked(const struct gl_form *form, const struct gl_nodes *on,
                                    struct gl_part part)
{
    const struct gl_request *request = form->request;
    const struct gl_partition *partition = on->candidate->partition;
    uint64_t threads = gl_threads_used(form, on->shape);
    uint64_t for_memory = gl_cpus_for_node_memory(form, partition);
    uint64_t per_task = cpus_of_task(form, partition, for_memory);
    uint64_t per_gpu = gl_cpus_per_gpu(form, partition);
    uint64_t gpus_per_task = form->typed[GL_PER_TASK];
    uint64_t per_node =
        gl_max(request->min_cpus_per_node, part.has_cpus_by_task ? 0 : request->overcommit_cpus);
    bool shares_cpus = request->overcommit && !part.has_cpus_by_task;
    uint64_t tasks = shares_cpus ? part.nodes : part.tasks;
    bool has_even_tasks =
        tasks == part.nodes * gl_max(form->tasks_per_node, 1) || gl_form_is_even(form);

    if (form->memory_is_mincpus)
        per_node = gl_max(per_node, for_memory);
    if (gl_form_has_own_cores(form)) {
        per_task = gl_round_up(gl_max(per_task, gl_times(per_gpu, gpus_per_task)), threads);
        /* For tasks of one CPU, Slurm counts a node's least in cores. */
        per_node *= form->cpus_per_task <= 1 ? threads : 1;
    }
    per_node = gl_max(gl_max(per_node, per_task), gl_max(for_memory, part.least_cpus));
    /* Also where -n leaves a node fewer tasks. */
    if (!shares_cpus)
        per_node = gl_max(per_node, gl_times(form->tasks_per_node,
                                             gl_max(per_task, gl_times(per_gpu, gpus_per_task))));
    return (struct cpus_asked){
        .per_node = per_node,
        .by_task = {gl_times(tasks, per_task),
                    gl_times(has_even_tasks ? gl_divide_up(tasks, part.nodes) : 1, per_task)},
        .by_gpu = {gl_times(part.gpus, per_gpu),
                   gl_times(gl_max(form->gpus_per_node ? form->gpus_per_node : gpus_per_task, 1),
                            per_gpu)},
        .may_thin_out = !form->gpus_per_node && per_gpu &&
                        !(gpus_per_task && part.tasks == part.nodes * form->tasks_per_node)};
}

static uint64_t rounded(struct total total, uint64_t nodes, uint64_t core)
{
    return total.step % core ? (total.cpus + nodes * (core - 1)) / core * core : total.cpus;
}

/* The most that they come to, once each node gives whole cores of so many CPUs. */
static uint64_t in_cores(const struct cpus_asked *asked, uint64_t nodes, uint64_t core)
{
    uint64_t per_node = gl_round_up(asked->per_node, core);
    uint64_t by_gpu = rounded(asked->by_gpu, nodes, core);

    if (asked->may_thin_out && per_node > asked->by_gpu.step)
        by_gpu += gl_times(nodes - 1, per_node - gl_round_up(asked->by_gpu.step, core));
    return gl_max(gl_max(rounded(asked->by_task, nodes, core), by_gpu), gl_times(nodes, per_node));
}

static void count_memory(const struct gl_form *form, const struct gl_nodes *on, struct gl_part part,
                         struct gl_estimate *estimate)
{
    const struct gl_partition *partition = on->candidate->partition;
    uint64_t per_node = form->mem_per_node;
    uint64_t per_cpu = gl_memory_of_cpu(form, partition);
    /* Whole nodes bring GPUs, but no memory by the GPU for a job that names none. */
    bool has_gpus = part.gpus && form->wants_gpus;
    uint64_t per_gpu = has_gpus ? form->mem_per_gpu : 0;

    if (!per_node && !per_cpu && !per_gpu) {
        if (!partition->counts_memory)
            return;
        per_gpu = has_gpus ? partition->def_mem_per_gpu : 0;
        per_cpu = per_gpu ? 0 : partition->def_mem_per_cpu;
        per_node = per_gpu ? 0 : partition->def_mem_per_node;
    }
    if (per_cpu) {
        /* The threads that --threads-per-core leaves idle bring none. */
        estimate->memory = gl_times(gl_cpus_used(form, on->shape, estimate->cpus), per_cpu);
    } else if (per_node || !per_gpu) {
        estimate->all_memory = !per_node || per_node == GL_ALL_MEMORY;
        estimate->memory =
            gl_times(part.nodes, estimate->all_memory ? on->shape->memory : per_node);
    }
    /* After an update a job can have two sizes, and releases differ in which one counts. A node
     * without a GPU gets the memory of one. */
    estimate->memory = gl_max(estimate->memory, gl_times(gl_max(part.gpus, part.nodes), per_gpu));
    /* For tasks of one CPU and one core each, it counts the idle threads too. */
    estimate->tested_memory = gl_form_has_own_cores(form) && form->cpus_per_task <= 1
                                  ? gl_max(estimate->memory, gl_times(estimate->cpus, per_cpu))
                                  : estimate->memory;
}

struct gl_estimate gl_estimate(const struct gl_form *form, const struct gl_nodes *on,
                               struct gl_part part)
{
    uint64_t threads = gl_threads_used(form, on->shape);
    const struct gl_partition *partition = on->candidate->partition;
    struct cpus_asked asked = cpus_asked(form, on, part);
    struct gl_estimate estimate = {.usable_cpus = in_cores(&asked, part.nodes, 1)};

    estimate.cpus = estimate.usable_cpus;
    /* Under CR_CPU too, what Slurm picks beside GPUs is whole cores. */
    if (on->shape->cpus_per_core > 1 &&
        (partition->whole_cores || threads < on->shape->cpus_per_core ||
         (part.gpus && gl_cpus_per_gpu(form, partition)) ||
         ((part.gpus || form->wants_gpu_share) && form->request->enforce_binding)))
        estimate.cpus =
            gl_times(in_cores(&asked, part.nodes, threads) / threads, on->shape->cpus_per_core);
    count_memory(form, on, part, &estimate);
    return estimate;
}

struct gl_estimate gl_estimate_whole_nodes(const struct gl_form *form, const struct gl_nodes *on,
                                           uint64_t nodes)
{
    const struct gl_shape *shape = on->shape;
    struct gl_estimate estimate = {.cpus = gl_times(nodes, shape->cpus)};

    estimate.usable_cpus = gl_cpus_used(form, shape, estimate.cpus);
    count_memory(form, on, (struct gl_part){.gpus = gl_times(nodes, shape->gpus), .nodes = nodes},
                 &estimate);
    return estimate;
}

static uint64_t other_needed(const struct gl_form *form, const struct gl_other_gres *gres,
                             struct gl_part part)
{
    return gl_max(gl_max(gres->per_node, gl_times(gres->per_task, part.tasks)),
                  gl_divide_up(gres->per_job, form->min_nodes));
}

enum care {
    BY_ALL_RULES,
    AS_SLURM_PICKS, /* with no regard to MaxMemPerNode or enforce-binding */
};

static bool fits(const struct gl_form *form, const struct gl_nodes *on, struct gl_part part,
                 enum care care)
{
    const struct gl_request *request = form->request;
    const struct gl_partition *partition = on->candidate->partition;
    const struct gl_shape *shape = on->shape;

    if (part.gpus > gl_shape_gpus(shape, form->gpu_type) ||
        (request->sockets_per_node && request->sockets_per_node > gl_shape_cpu_sockets(shape)) ||
        request->cores_per_socket > shape->cores_per_socket ||
        request->threads_per_core > shape->cpus_per_core ||
        (request->tasks_per_socket && !request->overcommit &&
         part.tasks > (uint64_t)request->tasks_per_socket * shape->sockets))
        return false;
    for (size_t i = 0; i < form->other_count; i++) {
        const struct gl_other_gres *gres = &form->other[i];

        if (other_needed(form, gres, part) > gl_shape_count(shape, gres->name, gres->type))
            return false;
    }
    if (care == BY_ALL_RULES && request->enforce_binding && !gl_fits_near(form, on, part))
        return false;

    struct gl_estimate estimate = gl_estimate(form, on, part);
    uint64_t most_cpus = gl_stricter(partition->max_cpus_per_node,
                                     (uint64_t)partition->max_cpus_per_socket * shape->sockets);
    /* Slurm does not hold --mem-per-gpu against MaxMemPerNode, but a rule's memory keeps to it. */
    uint64_t most_memory =
        care == AS_SLURM_PICKS || request->mem_per_tres ? 0 : partition->max_mem_per_node;
    bool has_memory =
        estimate.tested_memory <= shape->memory && (!most_memory || estimate.memory <= most_memory);

    /* The partition's limit does not count the threads that --threads-per-core leaves idle. */
    return estimate.cpus <= gl_shape_cpus_for(shape, part.gpus) &&
           (!most_cpus || gl_times(estimate.cpus, gl_threads_used(form, shape)) <=
                              most_cpus * shape->cpus_per_core) &&
           (estimate.all_memory || !partition->counts_memory || has_memory);
}

bool gl_fits(const struct gl_form *form, const struct gl_nodes *on, struct gl_part part)
{
    return fits(form, on, part, BY_ALL_RULES);
}

static uint64_t cpus_on_socket(const struct gl_nodes *on, uint32_t socket, uint64_t gpus)
{
    return gl_min(gl_shape_socket_cpus_for(on->shape, socket, gpus),
                  gl_stricter(on->candidate->partition->max_cpus_per_socket, UINT32_MAX));
}

bool gl_fits_near(const struct gl_form *form, const struct gl_nodes *on, struct gl_part part)
{
    uint64_t per_gpu = gl_max(gl_cpus_per_gpu(form, on->candidate->partition),
                              form->request->tasks_per_gpu * gl_max(form->cpus_per_task, 1));
    uint64_t served = 0;
    uint64_t cpus = 0;

    if (!part.gpus || !gl_has_choice_of_socket(form, on->shape))
        return true;
    for (uint32_t socket = 0; socket < on->shape->sockets && served < part.gpus; socket++) {
        uint64_t gpus = gl_shape_gpus_on(on->shape, form->gpu_type, socket);
        uint64_t here = gpus ? cpus_on_socket(on, socket, part.gpus) : 0;

        if (form->typed[GL_PER_SOCKET])
            gpus = gl_min(gpus, form->typed[GL_PER_SOCKET]);
        served += per_gpu ? gl_min(gpus, here / per_gpu) : here ? gpus : 0;
        cpus += here;
    }
    return served >= part.gpus && cpus >= gl_estimate(form, on, part).cpus;
}

static bool is_located(const struct gl_shape *shape, struct gl_span name, struct gl_span type)
{
    for (size_t i = 0; i < shape->gres_count; i++) {
        if (!shape->gres[i].located && gl_gres_matches(&shape->gres[i], name, type))
            return false;
    }
    return true;
}

bool gl_has_choice_of_socket(const struct gl_form *form, const struct gl_shape *shape)
{
    return shape->sockets > 1 && is_located(shape, gl_span_of("gpu"), form->gpu_type);
}

uint32_t gl_sockets_with_own_gpus(const struct gl_form *form, const struct gl_shape *shape)
{
    if (!form->typed[GL_PER_SOCKET] || !gl_has_choice_of_socket(form, shape))
        return 0;
    return gl_shape_sockets_with(shape, form->gpu_type, form->typed[GL_PER_SOCKET]);
}

/* Slurm keeps CPUs beside every GRES that has Cores=, not beside GPUs alone. */
static bool has_other_gres(const struct gl_form *form, const struct gl_shape *shape,
                           struct gl_part part, uint32_t socket)
{
    for (size_t i = 0; i < form->other_count; i++) {
        const struct gl_other_gres *gres = &form->other[i];

        if (is_located(shape, gres->name, gres->type) &&
            gl_shape_on_socket(shape, gres->name, gres->type, socket) <
                other_needed(form, gres, part))
            return false;
    }
    return true;
}

bool gl_divides_by_sockets(const struct gl_form *form, struct gl_part part, uint32_t sockets)
{
    return part.gpus % gl_max(sockets * gl_max(form->typed[GL_PER_TASK], 1), 1) == 0;
}

bool gl_fits_sockets(const struct gl_form *form, const struct gl_nodes *on, struct gl_part part,
                     uint32_t sockets)
{
    uint64_t cpus = gl_divide_up(gl_estimate(form, on, part).cpus, sockets);
    uint32_t roomy = 0;

    for (uint32_t socket = 0; socket < on->shape->sockets; socket++)
        roomy += cpus_on_socket(on, socket, part.gpus / sockets) >= cpus &&
                 gl_shape_gpus_on(on->shape, form->gpu_type, socket) >= part.gpus / sockets &&
                 has_other_gres(form, on->shape, part, socket);
    return roomy >= sockets && gl_divides_by_sockets(form, part, sockets);
}

uint32_t gl_sockets_needed(const struct gl_form *form, const struct gl_nodes *on,
                           struct gl_part part)
{
    uint64_t cpus = gl_estimate(form, on, part).cpus;
    uint64_t taken = 0;
    uint32_t count = 0;

    /* The sockets with the most GPUs first, and of those the ones with the most CPUs. */
    for (; (part.gpus || cpus) && count < on->shape->sockets; count++) {
        uint64_t best = 0;
        uint32_t socket = 0;

        for (uint32_t i = 0; i < on->shape->sockets; i++) {
            uint64_t rank = (gl_shape_gpus_on(on->shape, form->gpu_type, i) << 32 |
                             cpus_on_socket(on, i, part.gpus)) +
                            1;

            if (!(taken >> i & 1) && rank > best) {
                best = rank;
                socket = i;
            }
        }
        taken |= UINT64_C(1) << socket;
        cpus -= gl_min(cpus, cpus_on_socket(on, socket, part.gpus));
        part.gpus -= gl_min(part.gpus, (best - 1) >> 32);
    }
    return count;
}

uint64_t gl_nodes_least(const struct gl_form *form, const struct gl_candidate *candidate)
{
    return gl_max(gl_max(form->min_nodes, candidate->partition->min_nodes), candidate->required);
}

uint64_t gl_nodes_most(const struct gl_form *form, const struct gl_candidate *candidate)
{
    return gl_max(gl_stricter(gl_form_most_nodes(form), candidate->partition->max_nodes),
                  gl_nodes_least(form, candidate));
}

static uint64_t fewest_nodes(const struct gl_form *form, const struct gl_nodes *on, enum care care)
{
    uint64_t low = gl_nodes_least(form, on->candidate);

    if (fits(form, on, gl_part_even(form, low), care))
        return low;

    uint64_t high = gl_nodes_most(form, on->candidate);
    if (!fits(form, on, gl_part_even(form, high), care))
        return 0;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;

        if (fits(form, on, gl_part_even(form, middle), care))
            high = middle;
        else
            low = middle;
    }
    return high;
}

uint64_t gl_nodes_needed(const struct gl_form *form, const struct gl_nodes *on)
{
    return fewest_nodes(form, on, BY_ALL_RULES);
}

uint64_t gl_nodes_picked(const struct gl_form *form, const struct gl_nodes *on)
{
    return fewest_nodes(form, on, AS_SLURM_PICKS);
}

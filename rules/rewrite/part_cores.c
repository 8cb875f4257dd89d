/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where memory goes by the CPU, Slurm rounds a node's free CPUs down to a multiple of -c, and then
 * enforce-binding finds that they are not whole cores: -c11 waits beside 14 free CPUs, on some
 * nodes for ever. Either a count of tasks for the socket or the same memory, said another way,
 * avoids it.
 */
#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/load.h"
#include "rules/rewrite/stages.h"

struct findings {
    bool memory_by_cpu; /* and by the same amount in each partition */
    bool task_splits_a_core;
    bool job_splits_a_core;
    bool default_splits_idle_node; /* DefMemPerCPU would, even with all CPUs free */
    bool default_splits_sockets;   /* the same, where only some sockets have its GPUs */
    uint64_t memory;
    uint64_t least_node_memory;
};

static bool memory_goes_by_cpu(const struct gl_request *request,
                               const struct gl_partition *partition)
{
    return partition->counts_memory && !request->mem_per_node && !request->mem_per_tres &&
           (request->mem_per_cpu || (partition->def_mem_per_cpu && !partition->def_mem_per_gpu));
}

static bool leaves_part_core(const struct gl_draft *draft, uint64_t cpus, uint64_t threads)
{
    return (cpus - cpus % draft->request->cpus_per_task) % threads != 0;
}

static bool splits_sockets(const struct gl_draft *draft, const struct gl_shape *shape,
                           const struct gl_load *load)
{
    uint64_t threads = gl_load_threads(draft, shape);
    uint64_t near = 0;

    for (uint32_t socket = 0; socket < shape->sockets; socket++) {
        if (gl_shape_gpus_on(shape, draft->demand.gpu_type, socket))
            near += shape->socket_cpus[socket];
    }
    return near && near < shape->cpus &&
           (leaves_part_core(draft, near, threads) ||
            (draft->demand.gpus_per_task && load->usable_cpus % threads != 0));
}

/* For a job with a -c. */
static struct findings examine(const struct gl_draft *draft, struct gl_part part)
{
    struct findings found = {.memory_by_cpu = true};

    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        found.memory_by_cpu &=
            memory_goes_by_cpu(draft->request, venue->partition) &&
            (draft->request->mem_per_cpu ||
             venue->partition->def_mem_per_cpu == draft->venues->partition->def_mem_per_cpu);
        for (size_t i = 0; i < venue->set_count; i++) {
            const struct gl_shape *shape = venue->sets[i].shape;
            struct gl_load load = gl_load_of(draft, venue->partition, shape, part);
            uint64_t threads = gl_load_threads(draft, shape);

            found.task_splits_a_core |= draft->request->cpus_per_task % threads != 0;
            found.job_splits_a_core |= load.usable_cpus % threads != 0;
            if (venue->partition->counts_memory && venue->partition->def_mem_per_cpu) {
                found.default_splits_idle_node |= leaves_part_core(draft, shape->cpus, threads);
                found.default_splits_sockets |= splits_sockets(draft, shape, &load);
            }
            found.memory = gl_max(found.memory, load.memory);
            found.least_node_memory = gl_stricter(found.least_node_memory, shape->memory);
        }
    }
    return found;
}

/* Slurm admits a job that must queue as if DefMemPerCPU stood for --mem-per-gpu. */
bool gl_held_mem_per_gpu_is_refused(const struct gl_draft *draft)
{
    return draft->sockets && draft->request->cpus_per_task > 1 &&
           examine(draft, gl_part_even(draft, draft->demand.min_nodes)).default_splits_sockets;
}

/* Before 24.11, it need not be held to sockets for that to matter. */
bool gl_mem_per_gpu_is_refused(const struct gl_draft *draft)
{
    if (draft->request->cpus_per_task < 2 || draft->site->cluster->slurm_release >= 2411 ||
        !gl_draft_is_even(draft))
        return gl_held_mem_per_gpu_is_refused(draft);

    struct findings found = examine(draft, gl_part_even(draft, draft->demand.min_nodes));
    return (draft->sockets && found.default_splits_sockets) ||
           (found.default_splits_idle_node && !found.job_splits_a_core);
}

static void restate_memory(struct gl_draft *draft, struct gl_cause cause, struct gl_part part,
                           const struct findings *found)
{
    struct gl_request *request = draft->request;

    request->mem_per_cpu = 0;
    /* With --mem, each step would take all of it, and steps could not run side by side. */
    if (part.tasks > 1 && found->memory + part.gpus <= found->least_node_memory &&
        !gl_mem_per_gpu_is_refused(draft)) {
        uint64_t each = gl_divide_up(found->memory, part.gpus);

        request->mem_per_tres = gl_draft_per_gpu(draft, each, draft->decision->storage.mem_per);
        gl_draft_changed_count(draft, cause, "--mem-per-gpu=", each, "M");
    } else {
        request->mem_per_node = found->memory;
        gl_draft_changed_count(draft, cause, "--mem=", found->memory, "M");
    }
    gl_draft_reread(draft);
}

void gl_avoid_part_cores(struct gl_draft *draft)
{
    struct gl_request *request = draft->request;

    if (request->cpus_per_task < 2 || !gl_draft_is_even(draft))
        return;

    struct gl_part part = gl_part_even(draft, draft->demand.min_nodes);
    struct findings found = examine(draft, part);
    if (!found.task_splits_a_core ||
        !(found.memory_by_cpu || (request->mem_per_tres && gl_mem_per_gpu_is_refused(draft))))
        return;
    if (!found.job_splits_a_core && draft->sockets == 1 && !request->tasks_per_gpu) {
        if (!request->tasks_per_socket && !draft->demand.gpus_per_task)
            gl_draft_set_tasks_per_socket(draft, part.tasks);
    } else if (found.memory_by_cpu) {
        restate_memory(draft, draft->option_cause, part, &found);
    }
}

bool gl_tasks_own_part_cores(const struct gl_draft *draft)
{
    return draft->request->tasks_per_core == 1 && draft->request->cpus_per_task > 1 &&
           examine(draft, gl_part_even(draft, draft->demand.min_nodes)).task_splits_a_core;
}

/* Before 24.11 a job need not be held to sockets: a fixed count of tasks for a node is enough. */
void gl_avoid_lost_thread(struct gl_draft *draft)
{
    const struct gl_request *request = draft->request;

    if (!draft->decision->change_count || (draft->sockets && request->enforce_binding) ||
        request->cpus_per_task < 2 || !draft->open_count ||
        draft->site->cluster->slurm_release >= 2411 || draft->venues->partition->no_tres ||
        draft->whole_nodes || draft->demand.mixes_gpu_types || !draft->demand.gpus_per_node ||
        !gl_draft_is_even(draft))
        return;

    struct gl_part part = gl_part_even(draft, draft->demand.min_nodes);
    struct findings found = examine(draft, part);
    uint64_t most = draft->venues->partition->max_mem_per_cpu;
    /* Above MaxMemPerCPU, Slurm makes its own -c. */
    if (found.memory_by_cpu && found.task_splits_a_core && !found.job_splits_a_core &&
        (!most || request->mem_per_cpu <= most))
        restate_memory(draft, gl_draft_last_cause(draft), part, &found);
}

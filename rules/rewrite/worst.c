/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/worst.h"

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/quirks.h"

static uint64_t most_nodes_of(const struct gl_form *form, const struct gl_kind *kind)
{
    uint64_t units = form->gpus / gl_max(form->typed[GL_PER_TASK], 1);

    return gl_stricter(gl_min(gl_nodes_most(form, kind->on.candidate), units),
                       gl_policy_nodes(kind->policy));
}

/* The most GPUs that a total gets CPUs for, if each of its nodes gets those of the fullest. */
static uint64_t gpus_of_fullest_nodes(const struct gl_form *form, const struct gl_kind *kind)
{
    uint64_t unit = gl_max(form->typed[GL_PER_TASK], 1);
    uint64_t gpus = form->gpus;
    uint64_t least = gl_nodes_least(form, kind->on.candidate);

    /* With a task for each node, none gets more than that one. */
    if (gl_times(least, unit) >= gpus)
        return gpus;

    uint64_t on_node =
        gl_stricter(gl_shape_gpus(kind->on.shape, form->gpu_type) / unit * unit, gpus);
    uint64_t most = gl_min(most_nodes_of(form, kind), gpus / unit - 1);
    /* With more nodes than this, the fullest loses more than the others gain. */
    uint64_t peak = gl_max(gpus + 1 - on_node, (gpus + 1) / 2);
    uint64_t nodes = gl_min(gl_max(peak, least), most);
    /* It leaves each other node one GPU, not those of a task. */
    uint64_t each = gl_min(on_node, gpus + 1 - nodes);

    return gl_max(nodes * (least < most ? each : each / unit * unit), gpus);
}

struct gl_form gl_with_surplus_cpus(const struct gl_job *job, const struct gl_form *form,
                                    const struct gl_kind *kind)
{
    const struct gl_partition *partition = kind->on.candidate->partition;
    uint64_t per_gpu = gl_cpus_per_gpu(form, partition);
    uint64_t per_task = form->typed[GL_PER_TASK];
    bool enforced = form->request->enforce_binding;
    struct gl_form worst = *form;

    /* It then works out a count of CPUs for each GPU itself. */
    if (!per_gpu && enforced && form->gpus)
        per_gpu = gl_divide_up(
            gl_times(gl_max(form->tasks, gl_times(form->tasks_per_node, form->min_nodes)),
                     gl_max(form->cpus_per_task, 1)),
            form->gpus);

    uint64_t unit = gl_form_has_own_cores(form) ? gl_threads_used(form, kind->on.shape) : 1;
    uint64_t of_task = gl_round_up(gl_cpus_of_task(form, partition), unit);
    bool is_crowded =
        gl_times(form->tasks, of_task) > gl_times(per_gpu, form->gpus) ||
        (per_task && gl_form_has_own_cores(form)) || form->request->plane ||
        (form->tasks_per_node &&
         (form->gpus > 2 || form->tasks > gl_times(form->tasks_per_node, form->min_nodes)));
    /*
     * Slurm counts CPUs in the order of the nodes' names, even if it picked them in another: by
     * weight, or first those that have free CPUs beside their GPUs.
     */
    bool is_reordered = form->min_nodes == 1;
    uint64_t others = enforced || is_reordered ? 0 : 1; /* GPUs that one node surely leaves */

    if (!per_gpu || form->gpus <= 1 + (is_crowded ? 0 : others) || form->gpus_per_node ||
        (per_task && form->tasks_per_node) ||
        !gl_quirk_with(job,
                       gl_traits_under_cap(form, kind, gl_stricter(form->max_nodes, GL_MAX_COUNT)),
                       GL_COUNT_CPUS_OF_FREE_GPUS))
        return worst;

    uint64_t most_on_node =
        gl_stricter(gl_shape_gpus(kind->on.shape, form->gpu_type), form->gpus - others);
    uint64_t gpus = per_task && !is_reordered ? 0 : form->gpus + most_on_node - 1;

    if (per_task || enforced)
        gpus = gl_max(gpus, gpus_of_fullest_nodes(form, kind));
    /* If its tasks need more CPUs, or lie by a rule, each node may get those of all GPUs. */
    if (is_crowded)
        gpus = gl_max(gpus, gl_stricter(gl_shape_gpus(kind->on.shape, form->gpu_type), form->gpus) *
                                most_nodes_of(form, kind));
    if (per_task)
        per_gpu = gl_divide_up(gl_round_up(per_gpu * per_task, unit), per_task);
    per_gpu = gl_max(per_gpu, gl_times(form->request->tasks_per_gpu, of_task));
    if (gpus > form->gpus)
        worst.cpus_per_gpu =
            (uint32_t)gl_min(gl_divide_up(gl_times(per_gpu, gpus), form->gpus), INT32_MAX);
    return worst;
}

static uint64_t cpus_of_tasks(const struct gl_form *form, const struct gl_nodes *on, uint64_t tasks)
{
    struct gl_part part = {.tasks = tasks, .nodes = 1, .has_cpus_by_task = true};

    return gl_estimate(form, on, part).usable_cpus;
}

/* Those that may give one of the job's nodes a GPU. */
static uint64_t most_sockets_of(const struct gl_form *form, const struct gl_shape *shape,
                                uint64_t nodes)
{
    uint64_t gpus = form->gpus_per_node  ? form->gpus_per_node
                    : form->gpus > nodes ? form->gpus - nodes + 1
                                         : gl_max(gl_part_even(form, nodes).gpus, 1);

    if (!gl_has_choice_of_socket(form, shape))
        return shape->sockets;
    return gl_max(gl_min(gl_divide_up(gpus, gl_max(form->typed[GL_PER_SOCKET], 1)),
                         gl_shape_gpu_sockets(shape, form->gpu_type)),
                  form->request->sockets_per_node);
}

/* Of so many sockets. Tasks that --ntasks-per-socket spreads may all lie on other ones. */
static uint64_t cpus_with_core_on_each(const struct gl_form *form, const struct gl_nodes *on,
                                       uint64_t tasks, uint64_t sockets)
{
    uint64_t core = gl_threads_used(form, on->shape);
    uint64_t filled = gl_divide_up(tasks, gl_stricter(form->request->tasks_per_socket, tasks));
    bool may_lie_apart = filled > 1 || (form->request->tasks_per_socket &&
                                        !gl_has_choice_of_socket(form, on->shape));

    if (!may_lie_apart || filled >= on->shape->sockets)
        return sockets * core;
    return gl_max(sockets * core, cpus_of_tasks(form, on, tasks) +
                                      gl_min(sockets, on->shape->sockets - filled) * core);
}

/* On each of so many nodes; 0 without it. */
static uint64_t cpus_under_enforce_binding(const struct gl_form *form, uint64_t remedies,
                                           const struct gl_nodes *on, uint64_t nodes)
{
    if (!form->request->enforce_binding || !(form->wants_gpus || form->wants_gpu_share))
        return 0;

    const struct gl_shape *shape = on->shape;
    uint64_t sockets = most_sockets_of(form, shape, nodes);
    struct gl_part part = gl_part_even(form, nodes);
    uint64_t least = cpus_with_core_on_each(form, on, part.tasks, sockets);

    if (form->tasks_per_node && form->tasks <= nodes * form->tasks_per_node)
        return least;

    /* Slurm sizes a node of a total before it knows how few of its GPUs that one gives. */
    uint64_t near = gl_min(most_sockets_of(form, shape, 1) * shape->socket_cpus[0], shape->cpus);

    if (!gl_has_choice_of_socket(form, shape))
        near = shape->cpus;
    if (remedies & GL_COUNT_CPUS_BESIDE_GPUS)
        return gl_cpus_used(form, shape, part.gpus > 1 ? shape->cpus : near);
    if (!(remedies & GL_COUNT_CPUS_OF_ANY_TASKS))
        return least;
    near = gl_cpus_used(form, shape, near);
    if (form->tasks && (remedies & GL_COUNT_NO_MORE_THAN_ALL_TASKS))
        near = gl_min(near, cpus_of_tasks(form, on, form->tasks));
    return gl_max(near, least);
}

/* For each GPU of its --gpus-per-socket, how many may bring the job CPUs; or 0. */
static uint64_t free_gpus_for_each(const struct gl_form *form, uint64_t remedies,
                                   const struct gl_shape *shape)
{
    if (form->tasks_per_node || (form->max_nodes == form->min_nodes && !form->tasks) ||
        !(remedies & GL_COUNT_ALL_FREE_GPUS))
        return 0;
    return gl_divide_up(gl_shape_gpus(shape, form->gpu_type), form->typed[GL_PER_SOCKET]);
}

static struct gl_form with_more_cpus(const struct gl_job *job, const struct gl_form *form,
                                     uint64_t remedies, struct gl_breach *breach)
{
    const struct gl_shape *shape = breach->kind.on.shape;
    const struct gl_partition *partition = breach->kind.on.candidate->partition;
    struct gl_form worst =
        breach->part.nodes > 1 ? gl_with_surplus_cpus(job, form, &breach->kind) : *form;
    uint64_t per_gpu = gl_cpus_per_gpu(&worst, partition);

    breach->has_surplus = worst.cpus_per_gpu != form->cpus_per_gpu;
    if (remedies & GL_COUNT_DEFAULT_CPUS) {
        per_gpu = gl_divide_up(gl_times(per_gpu, partition->def_cpus_per_gpu), form->cpus_per_gpu);
        breach->inflation = ", since Slurm may give it DefCpuPerGPU. Use -c";
    }
    if (remedies & GL_COUNT_SHIFTED_CPUS) {
        per_gpu++;
        breach->inflation = " on nodes with SMT. Use -c";
    }
    if (form->request->tasks_per_core < gl_threads_used(form, shape) &&
        (remedies & GL_COUNT_CORE_FOR_EACH_CPU)) {
        per_gpu = gl_times(per_gpu, shape->cpus_per_core);
        worst.cpus_per_task *= shape->cpus_per_core;
        breach->inflation = ", since each CPU of --cpus-per-gpu takes a core. Use -c";
    }
    /* GPUs of no known socket count as beside each. */
    if (per_gpu && gl_form_may_lose_sockets(form) && !gl_has_choice_of_socket(form, shape)) {
        per_gpu =
            gl_times(per_gpu, gl_max(shape->sockets, free_gpus_for_each(form, remedies, shape)));
        breach->inflation = " on nodes whose GPUs have no known socket. Use --gpus-per-node";
    }
    worst.cpus_per_gpu = (uint32_t)gl_min(per_gpu, INT32_MAX);
    return worst;
}

/* Those of another partition or of before an update, on each node; 0 unless they are more. */
static uint64_t cpus_of_first_try(const struct gl_job *job, const struct gl_form *form,
                                  uint64_t remedies, const struct gl_breach *breach)
{
    const struct gl_history *history = &form->request->history;
    const struct gl_part *part = &breach->part;
    uint64_t per_gpu = gl_cpus_per_gpu(form, breach->kind.on.candidate->partition);
    uint64_t cpus = gl_max(history->cpus.total, gl_times(history->cpus.on_node, part->nodes));
    bool spreads_total = form->typed[GL_PER_JOB] && !form->gpus_per_node && part->nodes > 1;

    if (!form->cpus_per_gpu && !form->cpus_per_task && form->wants_gpus)
        cpus = gl_max(cpus, gl_times(job->default_cpus, part->gpus));
    if (cpus <= gl_max(gl_times(per_gpu, part->gpus),
                       gl_times(part->tasks, gl_max(form->cpus_per_task, 1))) ||
        (form->tasks_per_node && !spreads_total) || !(remedies & GL_COUNT_FIRST_CPUS))
        return 0;
    return gl_divide_up(cpus, part->nodes);
}

/* Slurm makes tasks of a node's CPUs by the GPU, and where each has its own cores fills those. */
static uint64_t cpus_in_whole_tasks(const struct gl_form *form, const struct gl_nodes *on,
                                    uint64_t nodes)
{
    const struct gl_partition *partition = on->candidate->partition;
    uint64_t per_task = gl_cpus_of_task(form, partition);
    uint64_t threads = gl_threads_used(form, on->shape);
    uint64_t cpus = gl_times(gl_part_even(form, nodes).gpus, gl_cpus_per_gpu(form, partition));

    if (!gl_form_has_own_cores(form) || per_task == 1)
        return 0;
    return gl_times(cpus / per_task, gl_round_up(per_task, threads));
}

/* In spite of --overcommit, tasks fill the sockets and cores that the job names. */
static uint64_t cpus_of_named_cores(const struct gl_form *form, const struct gl_nodes *on,
                                    uint64_t nodes)
{
    const struct gl_request *request = form->request;
    uint64_t cores = gl_max(request->sockets_per_node, 1) * gl_max(request->cores_per_socket, 1);
    uint64_t tasks = gl_max(form->tasks, gl_part_even(form, nodes).tasks);

    if (!request->overcommit || cores == 1)
        return 0;
    return gl_min(cores * gl_threads_used(form, on->shape), cpus_of_tasks(form, on, tasks));
}

static uint64_t least_cpus_of_node(const struct gl_job *job, const struct gl_form *form,
                                   uint64_t remedies, struct gl_breach *breach)
{
    const struct gl_request *request = form->request;
    const struct gl_nodes *on = &breach->kind.on;
    const struct gl_part *part = &breach->part;
    uint64_t cpus = cpus_under_enforce_binding(form, remedies, on, part->nodes);
    uint64_t first = cpus_of_first_try(job, form, remedies, breach);
    uint64_t tasks =
        request->tasks_per_socket ? request->tasks_per_socket : request->tasks_per_core;

    if (cpus * part->nodes > gl_times(part->tasks, gl_max(form->cpus_per_task, 1)))
        breach->inflation = form->tasks_per_node
                                ? " under its --gres-flags=enforce-binding. Leave that out"
                                : " under its --gres-flags=enforce-binding. Add --ntasks-per-node";
    cpus = gl_max(cpus, gl_max(cpus_in_whole_tasks(form, on, part->nodes),
                               cpus_of_named_cores(form, on, part->nodes)));
    if (first > cpus) {
        cpus = first;
        breach->inflation = request->is_queued
                                ? ", as Slurm first counted them. Submit the job again"
                                : " by the DefCpuPerGPU of another of its partitions. Use -c";
    }
    if (request->has_cpu_total && (remedies & GL_COUNT_UNEVEN_TOTAL)) {
        cpus = gl_max(cpus, gl_max(request->min_cpus_per_node, request->overcommit_cpus) + 1);
        breach->inflation = " on nodes with SMT. Give CPUs for each task";
    }
    if (tasks <= 1 || form->tasks_per_node || !(remedies & GL_COUNT_CPUS_OF_LEAST_TASKS))
        return cpus;

    uint64_t of_tasks = cpus_of_tasks(form, on, tasks);

    if (of_tasks > cpus)
        breach->inflation = " for its count of tasks on a socket or a core. Use -c";
    return gl_max(cpus, of_tasks);
}

bool gl_may_lose_gpus(const struct gl_job *job, const struct gl_form *form)
{
    return gl_form_may_lose_sockets(form) ||
           gl_quirk_with(job, gl_traits_of_form(form), GL_COUNT_FEWEST_GPUS | GL_COUNT_ONE_GPU);
}

static uint64_t fewest_gpus(const struct gl_form *form, uint64_t remedies, struct gl_breach *breach)
{
    uint64_t nodes = breach->part.nodes;
    uint64_t gpus = breach->part.gpus ? breach->part.gpus : nodes; /* a share counts as a GPU */
    uint64_t fewest = remedies & GL_COUNT_ONE_GPU       ? 1
                      : remedies & GL_COUNT_FEWEST_GPUS ? nodes
                      : gl_form_may_lose_sockets(form)  ? nodes * form->typed[GL_PER_SOCKET]
                                                        : gpus;

    if (nodes > form->tasks && (remedies & GL_COUNT_GPUS_OF_TASKS)) {
        gpus = form->tasks * gl_max(form->gpus_per_node, 1);
        breach->inflation = ", since a node without a task may get no GPU. Raise NumTasks";
    }
    if (fewest < gpus) {
        gpus = fewest;
        breach->inflation =
            ", since Slurm may give it only a part of its GPUs. Use --gpus-per-node";
    }
    return gpus;
}

bool gl_may_get_all_memory(const struct gl_job *job, const struct gl_form *form,
                           const struct gl_partition *partition)
{
    return (job->has_default_memory || form->request->history.had_default_memory) &&
           !partition->def_mem_per_gpu && partition->counts_memory && form->wants_gpus &&
           !form->mem_per_node && !form->mem_per_gpu && !form->request->mem_per_cpu;
}

void gl_count_worst(const struct gl_job *job, const struct gl_form *form, struct gl_breach *breach)
{
    uint64_t remedies =
        gl_remedies_for(job, gl_traits_under_cap(form, &breach->kind, breach->part.nodes));
    struct gl_form worst = with_more_cpus(job, form, remedies, breach);
    struct gl_part part = breach->part;

    part.has_cpus_by_task = form->request->overcommit &&
                            (gl_cpus_for_memory(form, breach->kind.on.candidate->partition) > 1 ||
                             (remedies & GL_COUNT_CPUS_OF_ALL_TASKS));
    part.least_cpus = least_cpus_of_node(job, form, remedies, breach);
    breach->given = gl_estimate(&worst, &breach->kind.on, part);
    if (gl_may_get_all_memory(job, form, breach->kind.on.candidate->partition)) {
        breach->given.memory = gl_times(part.nodes, breach->kind.on.shape->memory);
        breach->given.all_memory = true;
    }
    breach->part.gpus = fewest_gpus(form, remedies, breach);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/traits.h"

#include <stdlib.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/cluster/tres.h"

static uint64_t when(bool condition, uint64_t trait)
{
    return condition ? trait : 0;
}

/*
 * With memory by the CPU, Slurm cuts a node's free CPUs down to what the memory serves, and then to
 * a multiple of -c. Whether that can leave a part of a core, for a job that fills its own cores.
 * on_socket limits the tasks of a socket, unless it is 0.
 */
static bool loses_thread(const struct gl_form *form, const struct gl_nodes *on, uint64_t on_socket)
{
    const struct gl_partition *partition = on->candidate->partition;
    const struct gl_shape *shape = on->shape;
    uint64_t threads = gl_threads_used(form, shape);
    uint64_t per_cpu =
        form->request->mem_per_cpu ? gl_memory_of_cpu(form, partition) : partition->def_mem_per_cpu;

    if (threads < 2 || form->task_per_core || !partition->counts_memory || form->mem_per_node ||
        !per_cpu || !gl_form_is_even(form) ||
        gl_estimate(form, on, gl_part_even(form, form->min_nodes)).usable_cpus % threads)
        return false;

    uint64_t per_task = gl_cpus_of_task(form, partition);
    uint64_t limit =
        !form->cpus_per_task && gl_cpus_per_gpu(form, partition) ? 0 : on_socket * per_task;
    uint64_t free = limit ? gl_min(limit * shape->sockets, shape->cpus) : shape->cpus;
    uint64_t served = shape->memory / per_cpu;

    if (per_task > 1 && per_task % threads)
        return !limit || limit % threads || limit > shape->socket_cpus[shape->sockets - 1] ||
               served < free;
    return !partition->whole_cores && served < free && served / per_task * per_task % threads;
}

/*
 * Slurm first tries a node's tasks on the sockets of its GPUs. It recovers from that only with a
 * count of GPUs for the node, where it can work out the CPUs of each from the job's totals.
 */
static uint64_t traits_of_first_try(const struct gl_form *form, const struct gl_nodes *on)
{
    struct gl_part part = gl_part_even(form, form->min_nodes);

    if (form->tasks_per_node < 2 || !form->cpus_per_task || gl_fits_near(form, on, part))
        return 0;

    bool divides =
        form->gpus_per_node &&
        (part.tasks % part.gpus == 0 ||
         (part.gpus % part.tasks == 0 && form->cpus_per_task % (part.gpus / part.tasks) == 0));

    return GL_HAS_TASKS_PAST_SOCKET | when(!divides, GL_HAS_OPEN_CPUS_OF_GPU);
}

static uint64_t traits_in(const struct gl_form *form, const struct gl_partition *partition)
{
    return when(partition->on_switches, GL_IS_ON_SWITCHES) |
           when(form->typed[GL_PER_TASK] && form->cpus_per_task && partition->checks_new_jobs &&
                    gl_cpus_for_memory(form, partition) > 1,
                GL_HAS_RAISED_TASK_LIST) |
           when(form->cpus_per_gpu && form->cpus_per_gpu < partition->def_cpus_per_gpu,
                GL_HAS_CPUS_BELOW_DEFAULT);
}

static uint64_t traits_on(const struct gl_form *form, const struct gl_kind *kind, uint32_t sockets)
{
    const struct gl_request *request = form->request;
    const struct gl_partition *partition = kind->on.candidate->partition;
    const struct gl_shape *shape = kind->on.shape;
    uint64_t threads = gl_threads_used(form, shape);
    struct gl_part part = gl_part_even(form, form->min_nodes);
    uint64_t tasks = part.tasks;
    uint64_t gpus = part.gpus;
    uint64_t cpus = tasks * form->cpus_per_task;
    uint64_t on_socket = sockets ? tasks / sockets : 0;
    uint64_t per_gpu = gl_cpus_per_gpu(form, partition);
    uint64_t per_task = gl_max(form->cpus_per_task, form->typed[GL_PER_TASK] * per_gpu);
    uint64_t raised = gl_cpus_of_task(form, partition);
    bool odd = raised > 1 && raised % threads;
    bool idles = form->task_per_core ? !per_gpu && gl_max(form->cpus_per_task, 1) % threads
                                     : threads > 1 && request->tasks_per_core == 1;

    return (per_gpu ? GL_HAS_CPUS_BY_GPU : GL_HAS_CPUS_BY_TASK) |
           when(threads < shape->cpus_per_core || idles, GL_HAS_IDLE_THREADS) |
           when(threads > 1, GL_HAS_THREADS) |
           when(partition->least_loaded, GL_IS_ON_LEAST_LOADED) |
           when(form->typed[GL_PER_TASK] && on_socket > 1, GL_HAS_TASKS_BY_SOCKET) |
           when(per_gpu && tasks > 1 && tasks * threads > gpus * per_gpu, GL_HAS_SPARE_TASKS) |
           when(odd, GL_HAS_ODD_TASKS) | (sockets ? 0 : traits_of_first_try(form, &kind->on)) |
           traits_in(form, partition) |
           when(!partition->whole_cores && gl_estimate(form, &kind->on, part).usable_cpus % threads,
                GL_HAS_PART_OF_CORE) |
           when(gpus && gl_max(cpus, tasks) % gpus &&
                    (gl_max(cpus, tasks) > 1 || form->max_nodes != 1 || form->typed[GL_PER_TASK]),
                GL_HAS_UNEVEN_CPUS) |
           when(sockets && !kind->held && shape->sockets > 1, GL_MAY_BE_OFFERED_MORE) |
           when(form->typed[GL_PER_TASK] && per_task <= 1 &&
                    (on_socket > 1 || !partition->whole_cores) && on_socket % threads &&
                    !gl_form_has_own_cores(form),
                GL_HAS_SPARE_THREAD) |
           when(gl_cpus_for_memory(form, partition) > 1 ||
                    gl_cpus_for_node_memory(form, partition) > gl_max(cpus, tasks),
                GL_HAS_RAISED_CPUS) |
           when(partition->max_cpus_per_node, GL_HAS_CPU_LIMIT_BY_NODE) |
           when(partition->max_mem_per_cpu, GL_HAS_MEMORY_LIMIT_BY_CPU) |
           when(loses_thread(form, &kind->on, 0), GL_LOSES_THREAD) |
           when(loses_thread(form, &kind->on,
                             sockets && form->typed[GL_PER_TASK] ? on_socket : tasks),
                GL_STILL_LOSES_THREAD) |
           when(form->mem_per_gpu * shape->gpus > shape->memory, GL_HAS_LARGE_MEMORY_BY_GPU);
}

/* As in "[a*2&b*1]". */
static uint64_t nodes_counted_by(const char *constraint)
{
    uint64_t counted = 0;

    for (const char *star = constraint; star && (star = strchr(star, '*'));)
        counted += gl_min(strtoul(++star, NULL, 10), GL_MAX_COUNT);
    return counted;
}

static bool has_too_few_nodes(const struct gl_form *form)
{
    const uint64_t *typed = form->typed;
    uint64_t on_node = gl_stricter(typed[GL_PER_NODE], typed[GL_PER_TASK] * form->tasks_per_node);
    uint64_t total = typed[GL_PER_JOB] ? typed[GL_PER_JOB] : typed[GL_PER_TASK] * form->tasks;
    /* An update raises the count of nodes for a total of GPUs, but not for those of its tasks. */
    bool keeps_nodes = form->request->is_queued && typed[GL_PER_NODE] && !typed[GL_PER_JOB];
    uint64_t nodes = keeps_nodes ? gl_max(form->request->min_nodes, 1) : form->request->max_nodes;

    return on_node && nodes && total > gl_times(on_node, nodes);
}

static bool has_too_many_nodes(const struct gl_form *form)
{
    return form->request->is_queued && form->gpus && form->request->min_nodes > form->gpus &&
           (form->typed[GL_PER_JOB] || form->request->keeps_tasks);
}

static bool has_loose_planes(const struct gl_form *form)
{
    uint64_t nodes = gl_form_most_nodes(form);

    return form->request->plane > 1 && nodes > 1 &&
           gl_part_whole(form, nodes).tasks <= gl_times(form->request->plane, nodes - 1);
}

/* As a hold does. No option of a client can. */
static bool counts_cpus_by_type(const struct gl_form *form)
{
    struct gl_span rest = gl_span_of(form->request->cpus_per_tres);
    struct gl_tres entry;

    return gl_tres_next(&rest, &entry) == GL_TRES_ENTRY &&
           gl_span_equal(entry.type, form->gpu_type) && gl_tres_next(&rest, &entry) == GL_TRES_END;
}

uint64_t gl_traits_of_form(const struct gl_form *form)
{
    const struct gl_request *request = form->request;

    return (form->max_nodes == 1 ? GL_IS_ONE_NODE : GL_MAY_SPAN_NODES) |
           when(form->max_nodes > form->min_nodes, GL_IS_NODE_RANGE) |
           when(request->client == GL_CLIENT_SALLOC && !request->no_shell, GL_IS_SALLOC_SHELL) |
           when(!form->tasks && !form->tasks_per_node && !request->tasks_per_gpu,
                GL_HAS_NO_TASK_COUNT) |
           when(!gl_form_is_even(form), GL_HAS_UNEVEN_TASKS) |
           when(form->typed[GL_PER_JOB] || form->typed[GL_PER_TASK] ||
                    !(form->typed[GL_PER_NODE] || form->typed[GL_PER_SOCKET]),
                GL_HAS_GPU_TOTAL) |
           when(form->gpus > 1, GL_HAS_SEVERAL_GPUS) |
           when(form->typed[GL_PER_SOCKET], GL_HAS_GPUS_BY_SOCKET) |
           when(form->typed[GL_PER_TASK] && form->gpu_type.length && form->cpus_per_gpu &&
                    !counts_cpus_by_type(form),
                GL_HAS_TYPED_GPUS_BY_TASK) |
           when(form->typed[GL_PER_TASK] && !form->typed[GL_PER_NODE] && form->gpus != 1,
                GL_HAS_GPUS_ONLY_BY_TASK) |
           when(request->is_queued && form->typed[GL_PER_TASK] && !request->tasks &&
                    !form->tasks_per_node,
                GL_HAS_GPUS_BY_NO_TASKS) |
           when(!form->max_nodes && form->min_nodes == 1 && form->tasks_per_node,
                GL_HAS_TASKS_OF_ONE_NODE) |
           when(has_too_many_nodes(form), GL_HAS_TOO_MANY_NODES) |
           when(has_loose_planes(form), GL_HAS_LOOSE_PLANES) |
           when(form->typed[GL_PER_TASK] && request->tasks_per_socket &&
                    request->tasks_per_socket < gl_part_even(form, form->min_nodes).tasks,
                GL_HAS_TASKS_BY_SOCKET) |
           when(form->typed[GL_PER_JOB], GL_NAMES_GPU_TOTAL) |
           when(form->other_count, GL_HAS_OTHER_GRES) |
           when(request->enforce_binding, GL_HAS_ENFORCE_BINDING) |
           when(!form->max_nodes && form->tasks && form->tasks_per_node, GL_HAS_IMPLIED_NODES) |
           when(gl_form_tasks_per_core(form), GL_HAS_TASKS_PER_CORE) |
           when(form->task_per_core, GL_HAS_CORE_PER_TASK) |
           when(form->tasks && !form->tasks_per_node && !form->typed[GL_PER_TASK] &&
                    !request->tasks_per_gpu,
                GL_HAS_ONLY_TASK_TOTAL) |
           when(form->cpus_per_gpu && form->cpus_per_task > form->cpus_per_gpu &&
                    !form->gpus_per_node && !form->typed[GL_PER_TASK],
                GL_HAS_CPUS_TWICE) |
           when(has_too_few_nodes(form), GL_HAS_TOO_FEW_NODES) |
           when(gl_form_may_outgrow_total(form), GL_MAY_OUTGROW_TOTAL) |
           when(request->overcommit, GL_HAS_OVERCOMMIT) |
           when(request->keeps_tasks && form->tasks && form->tasks < form->min_nodes,
                GL_HAS_TOO_FEW_TASKS) |
           when(request->spread &&
                    ((form->gpus && !form->typed[GL_PER_NODE]) || request->tasks || request->plane),
                GL_MAY_SPREAD_FURTHER) |
           when(request->mem_per_tres, GL_HAS_OWN_MEMORY_BY_GPU) |
           when(request->tasks_per_gpu, GL_HAS_TASKS_BY_GPU) |
           when(request->nodelist, GL_HAS_NODE_LIST) |
           when(!form->max_nodes && form->tasks && form->typed[GL_PER_JOB] > form->tasks &&
                    !form->typed[GL_PER_TASK],
                GL_HAS_OPEN_TOTALS) |
           when(request->sockets_per_node > 1 && !form->gpus_per_node, GL_HAS_OWN_SOCKETS) |
           when(form->max_nodes && nodes_counted_by(request->constraint) > form->max_nodes,
                GL_COUNTS_EXTRA_NODES);
}

/* Whether its CPUs for each GPU are within those of its tasks, as in a hold. */
static bool adds_no_cpus(const struct gl_form *form)
{
    struct gl_part part = gl_part_even(form, form->min_nodes);

    return form->cpus_per_gpu && gl_form_is_even(form) &&
           part.gpus * form->cpus_per_gpu <= part.tasks * gl_max(form->cpus_per_task, 1);
}

uint64_t gl_traits_under_cap(const struct gl_form *form, const struct gl_kind *kind)
{
    const struct gl_partition *partition = kind->on.candidate->partition;
    const struct gl_policy *policy = kind->policy;
    uint64_t threads = gl_threads_used(form, kind->on.shape);
    bool others_have_fewer = false;

    for (size_t i = 0; partition->whole_cores && i < policy->kind_count; i++)
        others_have_fewer |= policy->kinds[i].on.shape->cpus_per_core < threads;
    return gl_traits_of_form(form) | when(threads > 1, GL_HAS_THREADS) |
           when(gl_cpus_per_gpu(form, partition), GL_HAS_CPUS_BY_GPU) |
           when(others_have_fewer && !adds_no_cpus(form), GL_HAS_MIXED_THREADS) |
           traits_in(form, partition) |
           when(form->tasks * threads >
                    gl_max(form->gpus_per_node, 1) * gl_cpus_per_gpu(form, partition),
                GL_HAS_SPARE_TASKS);
}

uint64_t gl_traits_of_tasks(const struct gl_form *form, const struct gl_nodes *on, uint64_t nodes)
{
    bool by_gpu = form->request->tasks_per_gpu;
    bool gpus_fix_them = (by_gpu && form->gpus_per_node && !gl_form_has_own_cores(form)) ||
                         (form->typed[GL_PER_TASK] && !form->request->overcommit &&
                          form->request->tasks_per_core <= 1);
    /* Slurm looks at the tasks of a socket and of a core before it looks at -n. */
    uint64_t tasks =
        form->request->tasks_per_socket || form->request->tasks_per_core > 1 ? 0 : form->tasks;
    bool is_fixed =
        tasks == 1 || (tasks && form->max_nodes == 1) || (by_gpu && nodes == 1) || gpus_fix_them;
    bool one_on_each =
        tasks == form->min_nodes && tasks == form->max_nodes && !gl_form_has_own_cores(form);

    return (gl_traits_of_form(form) & ~GL_MAY_SPAN_NODES) | when(nodes > 1, GL_MAY_SPAN_NODES) |
           when(!gl_cpus_per_gpu(form, on->candidate->partition), GL_HAS_CPUS_BY_TASK) |
           when(!is_fixed && (by_gpu || !one_on_each), GL_HAS_OPEN_TASKS);
}

uint64_t gl_traits_of(const struct gl_job *job, const struct gl_plan *plan)
{
    const struct gl_form *form = &plan->target;
    bool held = plan->additions & GL_ADDED_HOLD;
    bool is_far = true;
    uint64_t traits = gl_traits_of_form(form) | when(held, GL_IS_HELD) |
                      when(held && plan->sockets != 1, GL_SPANS_SOCKETS) |
                      when(plan->even.name && form->min_nodes > 1 && !form->typed[GL_PER_SOCKET],
                           GL_HAS_EVENED_TOTAL);

    for (size_t i = 0; form->wants_gpus && i < job->kind_count; i++) {
        const struct gl_kind *kind = &job->kinds[i];

        traits |= kind->usable ? traits_on(form, kind, plan->sockets) : 0;
        traits |= when(!kind->usable && !kind->excluded && form->tasks_per_node &&
                           form->tasks <= form->tasks_per_node && !form->gpus && !form->max_nodes &&
                           gl_nodes_least(form, kind->on.candidate) == form->min_nodes,
                       GL_MAY_GAIN_NODES);
        is_far = is_far && !(kind->usable &&
                             gl_fits_near(form, &kind->on, gl_part_even(form, form->min_nodes)));
    }
    return traits | when(is_far, GL_HAS_FAR_CPUS);
}

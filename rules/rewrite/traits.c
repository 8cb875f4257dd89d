/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/traits.h"

#include <stdlib.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/cluster/tres.h"
#include "rules/rewrite/plan.h"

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
static void add_far_tasks(bool *has, const struct gl_form *form, const struct gl_nodes *on)
{
    struct gl_part part = gl_part_even(form, form->min_nodes);

    if (form->tasks_per_node < 2 || !form->cpus_per_task || gl_fits_near(form, on, part))
        return;

    bool divides =
        form->gpus_per_node &&
        (part.tasks % part.gpus == 0 ||
         (part.gpus % part.tasks == 0 && form->cpus_per_task % (part.gpus / part.tasks) == 0));

    has[GL_HAS_TASKS_PAST_SOCKET] = true;
    has[GL_HAS_OPEN_CPUS_OF_GPU] |= !divides;
}

static void add_defaults(bool *has, const struct gl_form *form, const struct gl_nodes *on)
{
    const struct gl_partition *partition = on->candidate->partition;

    has[gl_cpus_per_gpu(form, partition) ? GL_HAS_CPUS_BY_GPU : GL_HAS_CPUS_BY_TASK] = true;
    has[GL_HAS_THREADS] |= gl_threads_used(form, on->shape) > 1;
    has[GL_HAS_ODD_NODE_TASKS] |= form->typed[GL_PER_JOB] && !form->gpus_per_node &&
                                  form->tasks_per_node % gl_threads_used(form, on->shape);
    has[GL_IS_ON_SWITCHES] |= partition->on_switches;
    has[GL_HAS_RAISED_TASK_LIST] |= form->typed[GL_PER_TASK] && form->cpus_per_task &&
                                    partition->checks_new_jobs &&
                                    gl_cpus_for_memory(form, partition) > 1;
    has[GL_HAS_CPUS_BELOW_DEFAULT] |=
        form->cpus_per_gpu && form->cpus_per_gpu < partition->def_cpus_per_gpu;
}

/* How a node's part of the job fills its cores, with so many tasks on each socket of a hold. */
static void add_cores(bool *has, const struct gl_form *form, const struct gl_nodes *on,
                      uint64_t on_socket)
{
    const struct gl_partition *partition = on->candidate->partition;
    uint64_t threads = gl_threads_used(form, on->shape);
    struct gl_part part = gl_part_even(form, form->min_nodes);
    uint64_t cpus = gl_estimate(form, on, part).usable_cpus;
    uint64_t per_gpu = gl_cpus_per_gpu(form, partition);
    uint64_t per_task = gl_max(form->cpus_per_task, form->typed[GL_PER_TASK] * per_gpu);
    uint64_t raised = gl_cpus_of_task(form, partition);
    bool is_odd = raised > 1 && raised % threads;
    bool idles = form->task_per_core ? !per_gpu && gl_max(form->cpus_per_task, 1) % threads
                                     : threads > 1 && form->request->tasks_per_core == 1;

    has[GL_HAS_IDLE_THREADS] |= threads < on->shape->cpus_per_core || idles;
    has[GL_HAS_SPARE_TASKS] |=
        per_gpu && part.tasks > 1 && part.tasks * threads > part.gpus * per_gpu;
    has[GL_HAS_ODD_TASKS] |= is_odd;
    has[GL_ROUNDS_OFF_THREAD] |= is_odd && cpus % threads && !form->mem_per_node;
    has[GL_HAS_PART_OF_CORE] |= !partition->whole_cores && cpus % threads;
    has[GL_HAS_LESS_THAN_CORE] |= cpus < threads;
    has[GL_HAS_SPARE_THREAD] |= form->typed[GL_PER_TASK] && per_task <= 1 &&
                                (on_socket > 1 || !partition->whole_cores) && on_socket % threads &&
                                !gl_form_has_own_cores(form);
}

static void add_kind(bool *has, const struct gl_form *form, const struct gl_kind *kind,
                     uint32_t sockets)
{
    const struct gl_nodes *on = &kind->on;
    const struct gl_partition *partition = on->candidate->partition;
    bool by_task = form->typed[GL_PER_TASK];
    struct gl_part part = gl_part_even(form, form->min_nodes);
    uint64_t cpus = part.tasks * gl_max(form->cpus_per_task, 1);
    uint64_t on_socket = sockets ? part.tasks / sockets : 0;

    add_defaults(has, form, on);
    add_cores(has, form, on, on_socket);
    if (!sockets)
        add_far_tasks(has, form, on);
    has[GL_IS_ON_LEAST_LOADED] |= partition->least_loaded;
    has[GL_HAS_TASKS_BY_SOCKET] |= by_task && on_socket > 1;
    has[GL_HAS_UNEVEN_CPUS] |=
        part.gpus && cpus % part.gpus && (cpus > 1 || form->max_nodes != 1 || by_task);
    has[GL_MAY_BE_OFFERED_MORE] |= sockets && !kind->held && on->shape->sockets > 1;
    has[GL_IS_LOOSELY_HELD] |=
        sockets != 1 || !kind->held || !gl_has_choice_of_socket(form, on->shape);
    has[GL_HAS_RAISED_CPUS] |=
        gl_cpus_for_memory(form, partition) > 1 || gl_cpus_for_node_memory(form, partition) > cpus;
    has[GL_HAS_CPU_LIMIT_BY_NODE] |= partition->max_cpus_per_node > 0;
    has[GL_HAS_MEMORY_LIMIT_BY_CPU] |= partition->max_mem_per_cpu > 0;
    has[GL_LOSES_THREAD] |= loses_thread(form, on, 0);
    has[GL_STILL_LOSES_THREAD] |=
        loses_thread(form, on, sockets && by_task ? on_socket : part.tasks);
    has[GL_HAS_LARGE_MEMORY_BY_GPU] |= form->mem_per_gpu * on->shape->gpus > on->shape->memory;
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
    /* An update of GRES raises the count of nodes for a total of GPUs, but not for those of tasks.
     */
    bool keeps_nodes = form->request->is_queued && typed[GL_PER_NODE] &&
                       (!typed[GL_PER_JOB] || form->request->history.keeps_nodes);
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

static void add_nodes(bool *has, const struct gl_form *form)
{
    const struct gl_request *request = form->request;

    has[form->max_nodes == 1 ? GL_IS_ONE_NODE : GL_MAY_SPAN_NODES] = true;
    has[GL_IS_NODE_RANGE] = form->max_nodes > form->min_nodes;
    has[GL_HAS_NODE_LIST] = request->nodelist;
    has[GL_HAS_IMPLIED_NODES] = !form->max_nodes && form->tasks && form->tasks_per_node;
    has[GL_HAS_TOO_FEW_NODES] = has_too_few_nodes(form);
    has[GL_HAS_TOO_MANY_NODES] = has_too_many_nodes(form);
    has[GL_HAS_LOOSE_PLANES] = has_loose_planes(form);
    has[GL_COUNTS_EXTRA_NODES] =
        form->max_nodes && nodes_counted_by(request->constraint) > form->max_nodes;
    has[GL_MAY_OUTGROW_TOTAL] = gl_form_may_outgrow_total(form);
    has[GL_HAS_OPEN_TOTALS] = gl_form_has_open_totals(form);
    has[GL_MAY_SPREAD_FURTHER] = request->spread && ((form->gpus && !form->typed[GL_PER_NODE]) ||
                                                     request->tasks || request->plane);
}

static void add_tasks(bool *has, const struct gl_form *form)
{
    const struct gl_request *request = form->request;
    bool by_task = form->typed[GL_PER_TASK];

    has[GL_HAS_NO_TASK_COUNT] = !form->tasks && !form->tasks_per_node && !request->tasks_per_gpu;
    has[GL_HAS_ONLY_TASK_TOTAL] =
        form->tasks && !form->tasks_per_node && !by_task && !request->tasks_per_gpu;
    has[GL_HAS_UNEVEN_TASKS] = !gl_form_is_even(form);
    has[GL_HAS_TASKS_OF_ONE_NODE] =
        !form->max_nodes && form->min_nodes == 1 && form->tasks_per_node;
    has[GL_HAS_TOO_FEW_TASKS] =
        request->keeps_tasks && form->tasks && form->tasks < form->min_nodes;
    has[GL_HAS_TASKS_BY_SOCKET] =
        by_task && request->tasks_per_socket &&
        request->tasks_per_socket < gl_part_even(form, form->min_nodes).tasks;
    has[GL_HAS_TASKS_PER_CORE] = gl_form_tasks_per_core(form);
    has[GL_HAS_CORE_PER_TASK] = form->task_per_core;
    has[GL_HAS_TASKS_BY_GPU] = request->tasks_per_gpu;
    has[GL_HAS_CPUS_BEYOND_TASKS] =
        request->has_spare_cpus && request->max_nodes != form->min_nodes;
    has[GL_KEEPS_TASKS] = request->tasks_per_gpu || request->keeps_tasks;
    has[GL_HAS_SIZED_NODE_TASKS] =
        form->tasks_per_node > 1 && (form->cpus_per_gpu || gl_form_takes_default_cpus(form));
    has[GL_HAS_OVERCOMMIT] = request->overcommit;
}

static void add_gpus(bool *has, const struct gl_form *form)
{
    const struct gl_request *request = form->request;
    const uint64_t *typed = form->typed;

    has[GL_HAS_GPU_TOTAL] =
        typed[GL_PER_JOB] || typed[GL_PER_TASK] || !(typed[GL_PER_NODE] || typed[GL_PER_SOCKET]);
    has[GL_OUTRANGES_TASKS_BY_GPU] =
        request->tasks_per_gpu && !form->gpus &&
        form->max_nodes > gl_times(gl_part_even(form, form->min_nodes).tasks, form->min_nodes);
    has[GL_KEEPS_DEFAULT_OF_TASKS] = typed[GL_PER_TASK] && request->history.keeps_default_cpus;
    has[GL_NAMES_GPU_TOTAL] = typed[GL_PER_JOB];
    has[GL_HAS_SEVERAL_GPUS] = form->gpus > 1;
    has[GL_HAS_SEVERAL_TYPES] = form->mixes_gpu_types;
    has[GL_HAS_GPU_SHARE] = form->wants_gpu_share;
    has[GL_HAS_GPUS_BY_SOCKET] = typed[GL_PER_SOCKET];
    has[GL_HAS_GPUS_ONLY_BY_SOCKET] = gl_form_may_lose_sockets(form);
    has[GL_HAS_OWN_SOCKETS] = request->sockets_per_node > 1 && !form->gpus_per_node;
    has[GL_HAS_GPUS_ONLY_BY_TASK] = typed[GL_PER_TASK] && !typed[GL_PER_NODE] && form->gpus != 1;
    has[GL_HAS_TYPED_GPUS_BY_TASK] = typed[GL_PER_TASK] && form->gpu_type.length &&
                                     form->cpus_per_gpu && !counts_cpus_by_type(form);
    has[GL_HAS_GPUS_BY_NO_TASKS] =
        request->is_queued && typed[GL_PER_TASK] && !request->tasks && !form->tasks_per_node;
    has[GL_HAS_CPUS_TWICE] = form->cpus_per_gpu && form->cpus_per_task > form->cpus_per_gpu &&
                             !form->gpus_per_node && !typed[GL_PER_TASK];
    has[GL_HAS_RISING_DEFAULT] =
        form->default_cpus_rise && gl_form_takes_default_cpus(form) && !form->tasks_per_node;
    has[GL_HAS_OWN_MEMORY_BY_GPU] = request->mem_per_tres;
    has[GL_HAS_OTHER_GRES] = form->other_count;
    has[GL_HAS_ENFORCE_BINDING] = request->enforce_binding;
}

struct gl_traits gl_traits_of_form(const struct gl_form *form)
{
    const struct gl_request *request = form->request;
    struct gl_traits traits = {.has[GL_IS_SALLOC_SHELL] =
                                   request->client == GL_CLIENT_SALLOC && !request->no_shell};

    add_nodes(traits.has, form);
    add_tasks(traits.has, form);
    add_gpus(traits.has, form);
    return traits;
}

/* Whether its CPUs for each GPU are within those of its tasks, as in a hold. */
static bool adds_no_cpus(const struct gl_form *form)
{
    struct gl_part part = gl_part_even(form, form->min_nodes);

    return form->cpus_per_gpu && gl_form_is_even(form) &&
           part.gpus * form->cpus_per_gpu <= part.tasks * gl_max(form->cpus_per_task, 1);
}

static bool has_open_tasks(const struct gl_form *form, uint64_t nodes)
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

    return !is_fixed && (by_gpu || !one_on_each);
}

struct gl_traits gl_traits_under_cap(const struct gl_form *form, const struct gl_kind *kind,
                                     uint64_t nodes)
{
    const struct gl_partition *partition = kind->on.candidate->partition;
    const struct gl_policy *policy = kind->policy;
    uint64_t threads = gl_threads_used(form, kind->on.shape);
    struct gl_traits traits = gl_traits_of_form(form);
    bool *has = traits.has;
    bool others_have_fewer = false;

    for (size_t i = 0; partition->whole_cores && i < policy->kind_count; i++)
        others_have_fewer |= policy->kinds[i].on.shape->cpus_per_core < threads;
    add_defaults(has, form, &kind->on);
    has[GL_MAY_SPAN_NODES] = nodes > 1;
    has[GL_HAS_OPEN_TASKS] = has_open_tasks(form, nodes);
    has[GL_HAS_MIXED_THREADS] = others_have_fewer && !adds_no_cpus(form);
    has[GL_HAS_SPARE_TASKS] =
        form->tasks * threads > gl_max(form->gpus_per_node, 1) * gl_cpus_per_gpu(form, partition);
    return traits;
}

static bool lacks_cpu_for_socket(const struct gl_form *form, const struct gl_nodes *on,
                                 struct gl_part part)
{
    return gl_has_choice_of_socket(form, on->shape) &&
           gl_estimate(form, on, part).usable_cpus < gl_sockets_needed(form, on, part);
}

struct gl_traits gl_traits_of(const struct gl_job *job, const struct gl_plan *plan)
{
    const struct gl_form *form = &plan->target;
    struct gl_part part = gl_part_even(form, form->min_nodes);
    struct gl_traits traits = gl_traits_of_form(form);
    bool *has = traits.has;

    has[GL_IS_HELD] = plan->additions & GL_ADDED_HOLD;
    has[GL_SPANS_SOCKETS] = has[GL_IS_HELD] && plan->sockets != 1;
    has[GL_HAS_EVENED_TOTAL] =
        plan->even.name && form->min_nodes > 1 && !form->typed[GL_PER_SOCKET];
    has[GL_HAS_FAR_CPUS] = true;
    has[GL_HAS_TOO_FEW_CPUS] = form->request->enforce_binding;
    for (size_t i = 0; form->wants_gpus && i < job->kind_count; i++) {
        const struct gl_kind *kind = &job->kinds[i];

        if (kind->usable) {
            add_kind(has, form, kind, plan->sockets);
            has[GL_HAS_FAR_CPUS] = has[GL_HAS_FAR_CPUS] && !gl_fits_near(form, &kind->on, part);
            has[GL_HAS_TOO_FEW_CPUS] =
                has[GL_HAS_TOO_FEW_CPUS] && lacks_cpu_for_socket(form, &kind->on, part);
        } else if (!kind->excluded) {
            has[GL_MAY_GAIN_NODES] |= form->tasks_per_node && form->tasks <= form->tasks_per_node &&
                                      !form->gpus && !form->max_nodes &&
                                      gl_nodes_least(form, kind->on.candidate) == form->min_nodes;
        }
    }
    return traits;
}

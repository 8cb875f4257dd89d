/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CpusPerGpu and MemPerGpu: each GPU's share, or less if the full share would stop the job. */
#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/allowance.h"
#include "rules/rewrite/caps.h"
#include "rules/rewrite/quirks.h"
#include "rules/rewrite/verify.h"
#include "rules/rewrite/worst.h"

/* MemPerGpu=auto leaves one part in so many, or a small job on a node would keep a GPU idle. */
enum {
    MEMORY_RESERVE = 20
};

/* A GPU's share of so much on this shape. A slice counts only if the job must get one. */
static uint64_t share_of(const struct gl_form *form, const struct gl_shape *shape, uint64_t all)
{
    uint64_t slices = 0;

    for (size_t i = 0; i < shape->gres_count && slices != GL_MIG_SLICES; i++) {
        uint64_t here = gl_gres_slices(&shape->gres[i]);

        if (gl_gres_matches(&shape->gres[i], gl_span_of("gpu"), form->gpu_type))
            slices = here == GL_MIG_SLICES ? here : gl_stricter(slices, here);
    }
    return gl_times(all, slices) / (gl_max(gl_shape_cards(shape), 1) * GL_MIG_SLICES);
}

static uint64_t cpus_on(const struct gl_form *form, const struct gl_kind *kind)
{
    const struct gl_partition *partition = kind->on.candidate->partition;
    const struct gl_shape *shape = kind->on.shape;
    uint64_t cpus = kind->policy->settings.value[GL_SET_CPUS_PER_GPU];
    uint64_t most = gl_allowance_per_gpu(form, &kind->on, kind->caps, GL_SET_MAX_CPUS_PER_GPU);

    if (cpus == GL_AUTO) {
        cpus = share_of(form, shape, gl_stricter(partition->max_cpus_per_node, shape->cpus));
        cpus = gl_stricter(gl_max(cpus, 1), most);
        /* A job that is charged a whole core for a part of one would take another GPU's share. */
        if (partition->whole_cores && cpus > shape->cpus_per_core)
            cpus -= cpus % gl_max(shape->cpus_per_core, 1);
    }
    cpus = gl_stricter(cpus, most);
    /* A job that counts its GPUs by the socket gets no more CPUs than those sockets have. */
    for (uint32_t socket = 0; form->typed[GL_PER_SOCKET] && socket < shape->sockets; socket++)
        cpus = gl_min(cpus, shape->socket_cpus[socket] / form->typed[GL_PER_SOCKET]);
    cpus /= gl_cpus_for_memory(form, partition);
    return gl_min(gl_max(gl_cpus_used(form, shape, cpus), 1), INT16_MAX);
}

static uint64_t memory_on(const struct gl_form *form, const struct gl_kind *kind)
{
    const struct gl_partition *partition = kind->on.candidate->partition;
    const struct gl_shape *shape = kind->on.shape;
    uint64_t memory = kind->policy->settings.value[GL_SET_MEM_PER_GPU];

    if (!partition->counts_memory)
        return 0;
    if (memory == GL_AUTO)
        memory = share_of(form, shape,
                          gl_stricter(partition->max_mem_per_node,
                                      shape->memory - shape->memory / MEMORY_RESERVE));
    /* Free to fill a node, Slurm would hand out more memory than that has, or too few GPUs. */
    if (!gl_form_is_even(form))
        memory = gl_min(memory, shape->memory / gl_max(shape->gpus, 1));
    return memory ? gl_stricter(memory, gl_allowance_per_gpu(form, &kind->on, kind->caps,
                                                             GL_SET_MAX_MEM_PER_GPU))
                  : 0;
}

/* The least over all the nodes that the job could get; 0 if some have no such rule. */
static uint64_t wanted(const struct gl_job *job, const struct gl_form *form,
                       enum gl_setting setting, struct gl_cause *cause)
{
    uint64_t least = 0;

    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        uint64_t here = !kind->policy->settings.value[setting] ? 0
                        : setting == GL_SET_CPUS_PER_GPU       ? cpus_on(form, kind)
                                                               : memory_on(form, kind);

        if (!here)
            return 0;
        if (!least || here < least)
            *cause = gl_setting_cause(&kind->policy->settings, setting);
        least = gl_stricter(least, here);
    }
    return least;
}

/* Also that of a partition which seems too small for the job, since the caps count there too. */
static const struct gl_settings *cap_on_all_memory(const struct gl_job *job,
                                                   const struct gl_form *form)
{
    for (const struct gl_policy *policy = job->policies; policy < job->policies + job->policy_count;
         policy++) {
        if (!gl_may_get_all_memory(job, form, policy->candidate->partition))
            continue;
        if (policy->settings.value[GL_SET_MAX_MEM_PER_GPU])
            return &policy->settings;
        for (size_t i = 0; i < policy->kind_count; i++) {
            if (policy->kinds[i].caps->value[GL_SET_MAX_MEM_PER_GPU])
                return policy->kinds[i].caps;
        }
    }
    return NULL;
}

/*
 * A job that could get all of a node's memory only by a try in another partition is not refused for
 * that: it is given the most that the defaults of its partitions come to. Else 0.
 */
static uint64_t default_memory_under_cap(const struct gl_job *job, const struct gl_form *form,
                                         struct gl_cause *cause)
{
    const struct gl_settings *cap = job->has_default_memory ? cap_on_all_memory(job, form) : NULL;
    uint64_t most = 0;

    if (!cap)
        return 0;
    *cause = gl_setting_cause(cap, GL_SET_MAX_MEM_PER_GPU);
    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        struct gl_part part = gl_part_whole(form, gl_nodes_least(form, kind->on.candidate));
        struct gl_estimate estimate = gl_estimate(form, &kind->on, part);

        if (estimate.all_memory)
            return 0;
        most = gl_max(most, gl_divide_up(estimate.memory, part.gpus));
    }
    return most;
}

/* A part of the job whose GPUs and tasks stand in the same ratio on every node; or none. */
static struct gl_part ratio_of(const struct gl_form *form)
{
    if (form->typed[GL_PER_TASK])
        return (struct gl_part){.gpus = form->typed[GL_PER_TASK], .tasks = 1};
    if (form->request->tasks_per_gpu)
        return (struct gl_part){.gpus = 1, .tasks = form->request->tasks_per_gpu};
    if (gl_form_is_even(form) || form->gpus == 1 || form->tasks == 1)
        return gl_part_even(form, form->min_nodes);
    return (struct gl_part){0};
}

/* As -c wherever that says the same: it keeps SLURM_TASKS_PER_NODE, by which mpirun counts. */
static void give_cpus(const struct gl_job *job, struct gl_form *form, uint64_t per_gpu)
{
    const struct gl_request *request = job->request;
    const struct gl_partition *partition = gl_next_kind(job, NULL)->on.candidate->partition;
    struct gl_part ratio = ratio_of(form);
    uint64_t cpus = (ratio.tasks ? ratio : gl_part_whole(form, form->min_nodes)).gpus * per_gpu;
    bool only_by_task = partition->no_tres || form->other_count || request->threads_per_core ||
                        gl_form_tasks_per_core(form) || gl_cpus_for_memory(form, partition) > 1;
    uint32_t threads = 1;

    for (const struct gl_kind *kind = NULL;
         gl_form_has_own_cores(form) && (kind = gl_next_kind(job, kind));)
        threads = (uint32_t)gl_max(threads, gl_threads_used(form, kind->on.shape));
    only_by_task |= threads > 1;
    form->cpus_per_task = 0;
    if (cpus <= (ratio.tasks ? ratio.tasks : gl_max(form->tasks, form->tasks_per_node)))
        form->cpus_per_task = partition->def_cpus_per_gpu ? 1 : 0;
    else if (ratio.tasks && (cpus % ratio.tasks == 0 || only_by_task))
        form->cpus_per_task = (uint32_t)gl_min(cpus / ratio.tasks, INT16_MAX);
    else if (!only_by_task)
        form->cpus_per_gpu = (uint32_t)per_gpu;
    /* A task that has its cores to itself would be charged a whole one for a part. */
    form->cpus_per_task -= form->cpus_per_task > threads ? form->cpus_per_task % threads : 0;
}

static void give_memory(const struct gl_job *job, struct gl_form *form, uint64_t per_gpu)
{
    (void)job;
    form->mem_per_gpu = per_gpu;
}

/* Gives the most that the job can run with, up to what is wanted. False if that is nothing. */
static bool give_most(const struct gl_job *job, struct gl_plan *plan, enum gl_addition size,
                      uint64_t most)
{
    void (*give)(const struct gl_job *, struct gl_form *, uint64_t) =
        size == GL_ADDED_CPUS ? give_cpus : give_memory;
    uint64_t low = 0;

    if (!most || !gl_plan_may_add(plan, size))
        return false;
    for (uint64_t high = most + 1, next = most; high - low > 1; next = low + (high - low) / 2) {
        struct gl_form sized = plan->target;

        give(job, &sized, next);
        *(gl_verify_sizes(job, plan, &sized) ? &low : &high) = next;
    }
    if (low)
        give(job, &plan->target, low);
    return low;
}

/* Above MaxMemPerCPU, Slurm would refuse the job or add CPUs to it. */
static void keep_within_memory_per_cpu(const struct gl_job *job, struct gl_plan *plan)
{
    struct gl_form *form = &plan->target;
    /* There the remedy for that quirk, --mem, is not open. */
    const struct gl_traits large = {
        .has = {
            [GL_IS_HELD] = plan->additions & GL_ADDED_HOLD, [GL_HAS_LARGE_MEMORY_BY_GPU] = true}};

    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        uint64_t most = kind->on.candidate->partition->max_mem_per_cpu;
        struct gl_part part = gl_part_even(form, gl_nodes_least(form, kind->on.candidate));

        if (most) {
            most = gl_times(most, gl_estimate(form, &kind->on, part).usable_cpus);
            form->mem_per_gpu = gl_min(form->mem_per_gpu, gl_max(most / gl_max(part.gpus, 1), 1));
            if (gl_quirk_with(job, large, GL_GIVE_MEMORY_BY_NODE))
                form->mem_per_gpu = gl_min(form->mem_per_gpu, kind->on.shape->memory /
                                                                  gl_max(kind->on.shape->gpus, 1));
        }
    }
}

/* Even a fixed size may be more than any node has, so none is given. */
static void tell_no_shapes(const struct gl_job *job, struct gl_plan *plan, bool has_cpus,
                           bool has_memory)
{
    for (size_t i = 0; i < job->policy_count; i++) {
        const uint64_t *value = job->policies[i].settings.value;

        if ((value[GL_SET_CPUS_PER_GPU] && !has_cpus) ||
            (value[GL_SET_MEM_PER_GPU] && !has_memory)) {
            gl_message_set(
                gl_decision_note(plan->decision),
                "the job does not get the site's CPUs and memory for each GPU, since the plugin "
                "has just started and does not know the nodes yet; try again in a few seconds");
            return;
        }
    }
}

static bool has_only_slices(const struct gl_shape *shape)
{
    for (size_t i = 0; i < shape->gres_count; i++) {
        if (strcmp(shape->gres[i].name, "gpu") == 0 &&
            gl_gres_slices(&shape->gres[i]) == GL_MIG_SLICES)
            return false;
    }
    return true;
}

/* Its fewest nodes, where more would give it more tasks or undo our range. Else UINT64_MAX. */
static uint64_t nodes_to_keep(const struct gl_plan *plan, const struct gl_policy *policy)
{
    uint64_t fewest = UINT64_MAX;

    if (plan->target.tasks && !plan->nodes.name)
        return fewest;
    for (size_t i = 0; i < policy->kind_count; i++) {
        if (policy->kinds[i].usable)
            fewest = gl_stricter(fewest, gl_nodes_needed(&plan->target, &policy->kinds[i].on));
    }
    return fewest;
}

/* A job that names no type is sized for whole GPUs, where enough nodes have them. */
static void pass_over_slices(const struct gl_plan *plan, const struct gl_policy *policy)
{
    struct gl_kind *end = policy->kinds + policy->kind_count;
    bool has_slices = false;
    bool has_whole_gpus = false;

    if (policy->kind_count < 2 || plan->target.gpu_type.length || policy->candidate->uncertain)
        return;
    for (const struct gl_kind *kind = policy->kinds; kind < end; kind++)
        has_slices |= has_only_slices(kind->on.shape);
    if (!has_slices)
        return;

    uint64_t most = nodes_to_keep(plan, policy);

    for (const struct gl_kind *kind = policy->kinds; kind < end && !has_whole_gpus; kind++) {
        uint64_t nodes = gl_nodes_needed(&plan->target, &kind->on);

        has_whole_gpus = kind->usable && nodes && nodes <= gl_min(kind->up, most) &&
                         !has_only_slices(kind->on.shape) &&
                         (!plan->sockets ||
                          (kind->held && gl_has_choice_of_socket(&plan->target, kind->on.shape)));
    }
    for (struct gl_kind *kind = policy->kinds; has_whole_gpus && kind < end; kind++)
        kind->usable &= kind->required || !has_only_slices(kind->on.shape);
}

/* A total may fill a node of slices too, and Slurm gives it no more of them than have their memory.
 */
static uint64_t memory_on_any_node(const struct gl_job *job, const struct gl_form *form)
{
    uint64_t least = GL_MAX_MEMORY;

    for (const struct gl_kind *kind = NULL;
         !form->gpus_per_node && (kind = gl_next_kind(job, kind));) {
        const struct gl_shape *shape = kind->on.shape;

        least = gl_min(least, shape->memory / gl_max(gl_min(shape->gpus, form->gpus), 1));
    }
    return least;
}

static bool gets_sizes(const struct gl_job *job)
{
    return job->form.wants_gpus && !job->whole_nodes && !job->request->exclusive;
}

struct gl_cause gl_plan_cause_of_cpus(const struct gl_job *job, const struct gl_plan *plan)
{
    struct gl_cause cause = {0};
    bool is_open = gets_sizes(job) && !job->form.cpus_per_task && !job->form.cpus_per_gpu &&
                   !(plan->bars->additions & GL_ADDED_CPUS);

    return is_open && wanted(job, &plan->target, GL_SET_CPUS_PER_GPU, &cause)
               ? cause
               : (struct gl_cause){0};
}

/* The rule's CPUs will replace DefCpuPerGPU, so the job is placed as if it had one for each task.
 */
void gl_plan_least_cpus(struct gl_job *job, struct gl_plan *plan)
{
    if (job->default_cpus)
        plan->cpus = gl_plan_cause_of_cpus(job, plan);
    if (plan->cpus.name)
        plan->target.cpus_per_task = 1;
}

/*
 * A -c1 only undoes DefCpuPerGPU. A job that was not placed by it does without, unless the default
 * would give it more than the rule does or, where the rule gives nothing, than a cap allows.
 */
static bool can_keep_default(const struct gl_job *job, const struct gl_plan *plan, bool is_sized)
{
    if (plan->target.cpus_per_task != 1 || (plan->additions & (GL_ADDED_NODES | GL_ADDED_HOLD)))
        return false;
    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        struct gl_part all =
            gl_part_whole(&job->form, gl_nodes_least(&job->form, kind->on.candidate));

        if (is_sized ? all.gpus * kind->on.candidate->partition->def_cpus_per_gpu > all.tasks
                     : gl_passes_cap(job, &job->form, kind))
            return false;
    }
    return true;
}

void gl_plan_sizes(struct gl_job *job, struct gl_plan *plan)
{
    struct gl_form *form = &plan->target;
    bool has_cpus = job->form.cpus_per_task || job->form.cpus_per_gpu;
    bool has_memory = form->mem_per_node || form->mem_per_gpu || job->request->mem_per_cpu;

    if (!gets_sizes(job))
        return;
    if (!job->site->cluster)
        tell_no_shapes(job, plan, has_cpus, has_memory);

    uint64_t most_memory = memory_on_any_node(job, form);

    for (size_t i = 0; i < job->policy_count && !(has_cpus && has_memory); i++)
        pass_over_slices(plan, &job->policies[i]);

    /* Memory comes first, or DefMemPerCPU would seem to limit the CPUs. */
    uint64_t memory = has_memory ? 0 : wanted(job, form, GL_SET_MEM_PER_GPU, &plan->memory);

    give_most(job, plan, GL_ADDED_MEMORY, gl_min(memory, most_memory));

    uint64_t cpus = has_cpus ? 0 : wanted(job, form, GL_SET_CPUS_PER_GPU, &plan->cpus);
    bool is_sized = give_most(job, plan, GL_ADDED_CPUS, cpus);

    if (!has_cpus && can_keep_default(job, plan, is_sized))
        form->cpus_per_task = 0;
    if (!has_cpus && (form->cpus_per_task || form->cpus_per_gpu))
        plan->additions |= GL_ADDED_CPUS;
    if (!has_memory && !memory) {
        memory = default_memory_under_cap(job, form, &plan->memory);
        give_most(job, plan, GL_ADDED_MEMORY, gl_min(memory, most_memory));
    }
    if (memory && form->mem_per_gpu) {
        keep_within_memory_per_cpu(job, plan);
        plan->additions |= GL_ADDED_MEMORY;
    }
}

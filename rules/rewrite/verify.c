/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/verify.h"

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/caps.h"
#include "rules/rewrite/worst.h"

enum {
    MOST_NODE_COUNTS = 64 /* that are tried, from the fewest that each kind needs */
};

bool gl_kind_allows(const struct gl_kind *kind, const struct gl_form *form, uint64_t nodes)
{
    struct gl_part part = gl_part_even(form, nodes);
    struct gl_estimate estimate = gl_estimate(form, &kind->on, part);

    /* Tasks that lie unevenly may leave a part of a core on each node. */
    if (nodes > 1 && !gl_form_is_even(form))
        estimate.cpus = gl_max(
            estimate.cpus,
            gl_divide_up(gl_estimate(form, &kind->on, gl_part_whole(form, nodes)).cpus, nodes));
    if (kind->system_cpus &&
        estimate.cpus + kind->system_cpus > kind->on.candidate->partition->max_cpus_per_node)
        return false;
    return gl_candidate_allows(kind->on.candidate, &(struct gl_usage){.nodes = nodes,
                                                                      .cpus = estimate.cpus,
                                                                      .memory = estimate.memory,
                                                                      .gpus = part.gpus});
}

/* A job of whole nodes needs what it counts by the GPU or by the CPU for all that it gets. */
static bool fits_as_whole_node(const struct gl_kind *kind, const struct gl_form *form,
                               struct gl_part part)
{
    if (!part.gpus || !kind->policy->whole_nodes)
        return true;
    if (kind->on.candidate->partition->counts_memory &&
        gl_estimate_whole_nodes(form, &kind->on, 1).memory > kind->on.shape->memory)
        return false;
    part.gpus = gl_shape_gpus(kind->on.shape, form->gpu_type);
    return gl_fits(form, &kind->on, part);
}

bool gl_kind_takes(const struct gl_kind *kind, const struct gl_form *form, uint32_t sockets)
{
    struct gl_part part = gl_part_even(form, gl_nodes_least(form, kind->on.candidate));

    if (!gl_fits(form, &kind->free, part) || !fits_as_whole_node(kind, form, part))
        return false;
    if (form->typed[GL_PER_SOCKET] && gl_has_choice_of_socket(form, kind->on.shape) &&
        !gl_sockets_with_own_gpus(form, kind->on.shape))
        return false;
    if (!sockets || !gl_has_choice_of_socket(form, kind->on.shape))
        return sockets <= kind->on.shape->sockets && gl_divides_by_sockets(form, part, sockets);
    return gl_fits_sockets(form, &kind->free, part, sockets);
}

static bool suffices(const struct gl_job *job, const struct gl_policy *policy,
                     const struct gl_form *form, uint32_t sockets)
{
    uint64_t nodes = gl_nodes_least(form, policy->candidate);
    uint64_t taking = 0;
    uint64_t taking_up = 0;
    uint64_t up = 0;

    for (const struct gl_kind *kind = policy->kinds; kind < policy->kinds + policy->kind_count;
         kind++) {
        if (!kind->usable)
            continue;
        up += kind->up;
        /* A hold changes no count that Slurm's limits look at. */
        if (gl_kind_takes(kind, form, sockets) && (sockets || gl_kind_allows(kind, form, nodes))) {
            taking += kind->count;
            taking_up += kind->up;
        } else if (kind->required || policy->candidate->uncertain) {
            return false;
        }
    }
    /* Nodes that are down count if the job as typed has to wait for them, or would rather. */
    return (up < gl_nodes_least(&job->form, policy->candidate) || job->option.strict
                ? taking
                : taking_up) >= nodes &&
           (!form->max_nodes || nodes <= form->max_nodes);
}

static uint64_t cpus_at_least(const struct gl_form *form)
{
    struct gl_part all = gl_part_whole(form, form->min_nodes);

    return gl_max(gl_times(all.tasks, gl_max(form->cpus_per_task, 1)),
                  gl_times(all.gpus, form->cpus_per_gpu));
}

static uint64_t gpus_in_all(const struct gl_policy *policy, struct gl_span type)
{
    uint64_t gpus = 0;

    for (const struct gl_kind *kind = policy->kinds; kind < policy->kinds + policy->kind_count;
         kind++)
        gpus += kind->excluded ? 0 : kind->count * (uint64_t)gl_shape_gpus(kind->on.shape, type);
    return gpus;
}

static bool has_enough_nodes(const struct gl_job *job, const struct gl_policy *policy)
{
    const struct gl_partition *partition = policy->candidate->partition;
    uint64_t most = gl_stricter(gl_policy_nodes(policy), partition->max_nodes);
    uint64_t cpus = gl_times(gl_stricter(most, job->form.max_nodes), partition->max_cpus_per_node);

    return job->form.min_nodes <= most &&
           job->form.gpus <= gpus_in_all(policy, job->form.gpu_type) &&
           (!cpus || job->request->overcommit || cpus_at_least(&job->form) <= cpus);
}

bool gl_is_passed_over(const struct gl_job *job, const struct gl_policy *policy)
{
    if (job->policy_count == 1 || has_enough_nodes(job, policy))
        return false;
    for (size_t i = 0; i < job->policy_count; i++) {
        if (job->policies[i].candidate->set_count && has_enough_nodes(job, &job->policies[i]))
            return true;
    }
    return false;
}

/* Whether what was added to the job is within the partition's totals. */
static bool admits(const struct gl_partition *partition, const struct gl_form *typed,
                   const struct gl_form *form)
{
    uint64_t nodes = 0;

    for (size_t i = 0; i < partition->set_count; i++)
        nodes += partition->sets[i].nodes;
    if (form->max_nodes != typed->max_nodes &&
        (form->min_nodes > nodes || form->min_nodes < partition->min_nodes ||
         form->max_nodes > gl_stricter(partition->max_nodes, UINT32_MAX)))
        return false;
    /* The rule's memory may be given as --mem. */
    if (!typed->mem_per_gpu && gl_times(form->mem_per_gpu, form->gpus_per_node) >
                                   gl_stricter(partition->max_mem_per_node, UINT64_MAX))
        return false;
    return cpus_at_least(form) <= gl_max(gl_partition_cpus(partition), cpus_at_least(typed));
}

const struct gl_policy *gl_verify_partitions(const struct gl_job *job, const struct gl_form *form)
{
    const struct gl_cluster *cluster = job->site->cluster;

    if (job->policy_count < 2 || !cluster || !cluster->enforces_all_partitions)
        return NULL;
    for (size_t i = 0; i < job->policy_count; i++) {
        if (!admits(job->policies[i].candidate->partition, &job->form, form))
            return &job->policies[i];
    }
    return NULL;
}

const struct gl_policy *gl_verify_placement(const struct gl_job *job, const struct gl_form *form,
                                            uint32_t sockets)
{
    const struct gl_policy *lacking = NULL;
    const struct gl_policy *last = NULL;

    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind)); last = kind->policy) {
        if (kind->policy == last)
            continue;
        if (!suffices(job, kind->policy, form, sockets))
            lacking = kind->policy;
        else if (job->option.strict)
            return NULL;
    }
    return lacking ? lacking : gl_verify_partitions(job, form);
}

bool gl_verify_enforced(const struct gl_job *job, const struct gl_form *form, uint32_t sockets)
{
    for (const struct gl_policy *policy = job->policies; policy < job->policies + job->policy_count;
         policy++) {
        uint64_t nodes = 0;
        bool loses_some = false;

        for (const struct gl_kind *kind = policy->kinds; kind < policy->kinds + policy->kind_count;
             kind++) {
            if (!kind->usable)
                continue;
            if (gl_has_choice_of_socket(form, kind->on.shape))
                nodes += gl_kind_takes(kind, form, sockets) &&
                                 gl_kind_allows(kind, form, form->min_nodes)
                             ? kind->up
                             : 0;
            else if (kind->required || policy->candidate->uncertain)
                return false;
            else
                loses_some = true;
        }
        if (loses_some && nodes < gl_max(form->min_nodes, form->max_nodes))
            return false;
    }
    return true;
}

/*
 * To keep CPUs beside their GPUs, Slurm takes more nodes, or refuses the job. Only on one node
 * does it give a -c wherever there is room.
 */
static bool stays_near(const struct gl_plan *plan, const struct gl_form *sized,
                       const struct gl_kind *kind, uint64_t nodes)
{
    const struct gl_form *before = &plan->target;
    bool one_node = sized->max_nodes ? sized->max_nodes == 1
                                     : sized->min_nodes == 1 && !sized->gpus && !sized->tasks;

    bool is_bound = (sized->request->enforce_binding && sized->cpus_per_gpu) ||
                    ((plan->additions & GL_ADDED_HOLD) && !plan->sockets);

    /* enforce-binding may give no CPUs on a further socket. */
    if (is_bound && gl_sockets_needed(sized, &kind->free, gl_part_even(sized, nodes)) >
                        gl_sockets_needed(before, &kind->free, gl_part_even(before, nodes)))
        return false;
    if (one_node && !sized->tasks_per_node && !sized->cpus_per_gpu &&
        !(plan->additions & GL_ADDED_HOLD))
        return true;

    struct gl_form by_gpu = *sized;

    /* On several nodes, that goes for each task of --gpus-per-task. */
    if (!one_node && sized->typed[GL_PER_TASK] && !sized->cpus_per_gpu)
        by_gpu.cpus_per_gpu = (uint32_t)(sized->cpus_per_task / sized->typed[GL_PER_TASK]);
    return gl_fits_near(&by_gpu, &kind->free, gl_part_even(sized, nodes)) ||
           !gl_fits_near(before, &kind->free, gl_part_even(before, nodes));
}

/* A total of GPUs may fill one node, and leave little for the others. */
static bool suits_fullest_node(const struct gl_kind *kind, struct gl_form form)
{
    form.gpus = form.gpus_per_node =
        (uint32_t)gl_min(form.gpus, gl_shape_gpus(kind->on.shape, form.gpu_type));
    form.tasks = (uint32_t)gl_min(form.tasks, form.gpus);
    /* With no count of tasks, each node that Slurm adds to keep CPUs near is one more task. */
    return gl_kind_allows(kind, &form, 1) &&
           (form.tasks || gl_fits_near(&form, &kind->free, gl_part_even(&form, 1)));
}

/* Of a range, Slurm takes as many nodes as it finds, and only then looks at the limits. */
static bool stays_allowed(const struct gl_plan *plan, const struct gl_form *sized,
                          const struct gl_kind *kind, uint64_t nodes)
{
    const struct gl_form *before = &plan->target;
    uint64_t named = plan->nodes.name ? sized->min_nodes : gl_max(sized->request->min_nodes, 1);
    uint64_t most = gl_min(sized->max_nodes, gl_policy_nodes(kind->policy));

    if (nodes > 1 && !sized->gpus_per_node && !suits_fullest_node(kind, *sized) &&
        suits_fullest_node(kind, *before))
        return false;
    /* At submission, Slurm divides the job by the fewest nodes that it names. */
    if (!gl_kind_allows(kind, sized, named) && gl_kind_allows(kind, before, named))
        return false;
    while (most > nodes && !gl_kind_allows(kind, before, most))
        most = nodes + (most - nodes) / 2;
    return gl_kind_allows(kind, sized, nodes) &&
           (most <= nodes || gl_kind_allows(kind, sized, most));
}

bool gl_verify_sizes(const struct gl_job *job, const struct gl_plan *plan,
                     const struct gl_form *sized)
{
    const struct gl_form *before = &plan->target;
    bool fits = false;

    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        uint64_t nodes = gl_nodes_needed(sized, &kind->free);

        if (nodes != gl_nodes_least(sized, kind->on.candidate)) {
            /* With --ntasks-per-node, each node that Slurm adds for CPUs brings more tasks. */
            if (nodes != gl_nodes_needed(before, &kind->free) || (sized->tasks_per_node && nodes))
                return false;
            if (!nodes)
                continue;
        }
        /* Without -N, Slurm wants room on each node for all the tasks of --ntasks-per-gpu. */
        if (nodes > 1 && sized->min_nodes == 1 && job->request->tasks_per_gpu &&
            sized->cpus_per_task > gl_max(before->cpus_per_task, 1))
            return false;

        struct gl_form worst = nodes > 1 ? gl_with_surplus_cpus(job, sized, kind) : *sized;

        if ((kind->held && plan->sockets && !gl_kind_takes(kind, sized, plan->sockets)) ||
            !stays_near(plan, sized, kind, nodes) || !stays_allowed(plan, &worst, kind, nodes) ||
            (gl_passes_cap(job, sized, kind) && !gl_passes_cap(job, before, kind)))
            return false;
        fits = true;
    }
    return fits && !gl_verify_partitions(job, sized);
}

/* Which of the nodes that are out of service have only reserved cores is not known here. */
static uint64_t nodes_open_to(const struct gl_kind *kind, const struct gl_form *form,
                              uint64_t nodes)
{
    struct gl_nodes left = {kind->on.candidate, kind->on.shape->unreserved};

    return left.shape && gl_fits(form, &left, gl_part_even(form, nodes)) ? kind->count : kind->up;
}

/* Under enforce-binding, --gpus-per-socket needs GPUs that are beside only some cores. */
static bool refuses_binding(const struct gl_shape *shape, const struct gl_form *form)
{
    return form->request->enforce_binding && shape->sockets == 1 &&
           !shape->restricted_cores_per_gpu;
}

static enum gl_prospect prospect_on(const struct gl_job *job, const struct gl_policy *policy,
                                    const struct gl_form *form, uint64_t nodes)
{
    uint32_t sockets = form->typed[GL_PER_SOCKET] ? form->request->sockets_per_node : 0;
    uint64_t found = 0;
    uint64_t open = 0;

    for (const struct gl_kind *kind = policy->kinds; kind < policy->kinds + policy->kind_count;
         kind++) {
        struct gl_form worst = nodes > 1 ? gl_with_surplus_cpus(job, form, kind) : *form;

        if (gl_fits(form, &kind->on, gl_part_even(form, nodes)) &&
            gl_kind_allows(kind, &worst, nodes) &&
            (!sockets ||
             (gl_kind_takes(kind, form, sockets) && !refuses_binding(kind->on.shape, form)))) {
            found += kind->count;
            open += nodes_open_to(kind, form, nodes);
        }
    }
    if (open >= nodes)
        return GL_CAN_RUN;
    return found >= nodes ? GL_AWAITS_NODES : GL_NEVER_RUNS;
}

enum gl_prospect gl_verify_node_count(const struct gl_job *job, const struct gl_policy *policy,
                                      const struct gl_form *form)
{
    uint64_t most = gl_min(gl_nodes_most(form, policy->candidate), gl_policy_nodes(policy));
    enum gl_prospect best = GL_NEVER_RUNS;

    for (size_t i = 0; i < policy->kind_count && best != GL_CAN_RUN; i++) {
        uint64_t least = gl_nodes_needed(form, &policy->kinds[i].on);
        uint64_t last = gl_min(most, least + MOST_NODE_COUNTS);

        for (uint64_t nodes = least; least && nodes <= last && best != GL_CAN_RUN; nodes++)
            best = gl_max(best, prospect_on(job, policy, form, nodes));
    }
    return best;
}

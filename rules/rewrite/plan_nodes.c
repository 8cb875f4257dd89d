/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many nodes a job gets, and how its tasks lie on them. */
#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/caps.h"
#include "rules/rewrite/quirks.h"
#include "rules/rewrite/verify.h"
#include "rules/rewrite/worst.h"

/* plugstack.conf ranks below the rules, so its "none" does not undo them. */
static bool opted_out(const struct gl_job *job)
{
    return job->option.level == GL_LEVEL_NONE && job->chooser != GL_BY_PLUGSTACK;
}

/* The cause of a setting that has this value wherever the job could run; else it has no name. */
static struct gl_cause agreed(const struct gl_job *job, enum gl_setting setting, uint64_t value)
{
    struct gl_cause cause = {0};

    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        if (kind->policy->settings.value[setting] != value)
            return (struct gl_cause){0};
        cause = gl_setting_cause(&kind->policy->settings, setting);
    }
    return cause;
}

static struct gl_form on_nodes(struct gl_form form, uint64_t least, uint64_t most)
{
    form.min_nodes = (uint32_t)least;
    form.max_nodes = (uint32_t)most;
    (void)gl_form_derive(&form); /* no count grows past one that it had */
    return form;
}

static void adopt(struct gl_job *job, struct gl_plan *plan, const struct gl_form *form,
                  struct gl_cause cause)
{
    plan->target = *form;
    plan->nodes = cause;
    plan->additions |= GL_ADDED_NODES;
    for (struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));)
        kind->usable = form->min_nodes < form->max_nodes || gl_kind_takes(kind, form, 0);
}

bool gl_even_out(const struct gl_job *job, struct gl_form *form, uint64_t nodes)
{
    if (!form->gpus || form->mixes_gpu_types ||
        form->gpus % (nodes * gl_max(form->typed[GL_PER_TASK], 1)) ||
        (form->gpus_per_node && form->gpus != nodes * form->gpus_per_node))
        return false;
    *form = on_nodes(*form, nodes, nodes);
    form->gpus_per_node = (uint32_t)(form->gpus / nodes);
    return !gl_verify_placement(job, form, 0);
}

/* For CPUs by the GPU that do not fit beside them, Slurm may need more. Then it is 0. */
static uint64_t fewest_nodes_of(const struct gl_form *form, const struct gl_kind *kind)
{
    uint64_t nodes = gl_nodes_picked(form, &kind->on);
    bool is_far = nodes && gl_cpus_per_gpu(form, kind->on.candidate->partition) &&
                  !gl_fits_near(form, &kind->on, gl_part_even(form, nodes));

    return is_far ? 0 : nodes;
}

/* A total that fills several nodes evenly gets the fewest. With its own binding it may need more.
 */
static void keep_to_fewest_nodes(struct gl_job *job, struct gl_plan *plan)
{
    struct gl_form form = plan->target;
    uint64_t nodes = 0;

    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));)
        nodes = gl_stricter(nodes, fewest_nodes_of(&form, kind));
    if (nodes < 2 || !form.gpus || form.tasks % nodes || form.tasks_per_node ||
        job->request->enforce_binding || job->request->disable_binding ||
        !gl_even_out(job, &form, nodes))
        return;
    adopt(job, plan, &form, job->option_cause);
    plan->even = job->option_cause;
}

static void keep_to_one_node(struct gl_job *job, struct gl_plan *plan, struct gl_cause cause)
{
    struct gl_form form = on_nodes(plan->target, 1, 1);
    const struct gl_policy *lacking = gl_verify_placement(job, &form, 0);

    if (!lacking) {
        adopt(job, plan, &form, cause);
        return;
    }

    struct gl_message *message = gl_plan_tell_unmet(job, plan);
    gl_message_append(message, "the job does not fit on one node: ");
    gl_tell_what_is_short(&form, lacking, false, message);
    if (job->option.strict)
        return;
    if (!job->form.tasks && !job->form.tasks_per_node)
        gl_message_append(
            message,
            ". Slurm will make it several tasks, one on each node; for one task, ask for less");
    if (job->option.level >= GL_LEVEL_SOCKET)
        keep_to_fewest_nodes(job, plan);
}

/* With nodes of several sizes it sets a range, so that the small ones can still serve. */
static void pack(struct gl_job *job, struct gl_plan *plan, struct gl_cause cause)
{
    uint64_t least = 0;
    uint64_t most = 0;

    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        uint64_t nodes = fewest_nodes_of(&plan->target, kind);

        if (!nodes || nodes != gl_nodes_needed(&plan->target, &kind->on) ||
            !gl_kind_allows(kind, &plan->target, nodes))
            return;
        least = gl_stricter(least, nodes);
        most = gl_max(most, nodes);
    }
    /* Slurm takes --ntasks-per-gpu only on one count of nodes, which divides the GPUs. */
    if (most && !(job->request->tasks_per_gpu && (least < most || job->form.gpus % most))) {
        struct gl_form form = on_nodes(plan->target, least, most);

        for (size_t i = 0; i < job->policy_count; i++) {
            if (job->policies[i].candidate->set_count && gl_policy_nodes(&job->policies[i]) < least)
                return;
        }
        if (!gl_verify_partitions(job, &form))
            adopt(job, plan, &form, cause);
    }
}

/* No node that we know of can hold the job. Slurm has the last word, unless strict is asked. */
static void tell_no_nodes(const struct gl_job *job, struct gl_plan *plan)
{
    const struct gl_partition *partition = job->policies->candidate->partition;
    struct gl_message *message = gl_plan_tell_unmet(job, plan);

    if (!job->site->cluster) {
        gl_message_append(message, "the job cannot be placed, since the plugin has just started "
                                   "and does not know the nodes yet; try again in a few seconds");
    } else if (!partition->set_count) {
        gl_message_append(
            message,
            "the job is left as it is, since no node of partition %s is known; check the name",
            partition->name);
    } else {
        gl_message_append(message, "%s", job->option.strict ? "" : "the job fits on no node: ");
        gl_tell_what_is_short(&job->form, job->policies, false, message);
    }
}

void gl_plan_nodes(struct gl_job *job, struct gl_plan *plan)
{
    const struct gl_form *typed = &job->form;
    const struct gl_kind *first = gl_next_kind(job, NULL);
    bool asks_gpus = typed->wants_gpus || typed->wants_gpu_share;
    struct gl_cause one = {0};

    if (asks_gpus)
        one = job->option.level >= GL_LEVEL_NODE ? job->option_cause
                                                 : agreed(job, GL_SET_SINGLE_NODE, 1);
    if (one.name && !first)
        tell_no_nodes(job, plan);
    if (!first || opted_out(job) || typed->max_nodes || typed->min_nodes > 1 ||
        first->on.candidate->required > 1 || first->on.candidate->open_list)
        return;
    if (one.name && gl_plan_may_add(plan, GL_ADDED_NODES))
        keep_to_one_node(job, plan, one);

    struct gl_cause packing = agreed(job, GL_SET_TASKS_PER_NODE, GL_PACK);
    if (packing.name && !plan->nodes.name && job->request->tasks > 1 && !typed->tasks_per_node &&
        !job->request->overcommit && gl_plan_may_add(plan, GL_ADDED_NODES))
        pack(job, plan, packing);
}

/* A job that Slurm keeps to one node says so, before it gets a rule's CPUs. */
void gl_plan_implied_node(struct gl_job *job, struct gl_plan *plan)
{
    if (!plan->target.tasks_per_node || (plan->bars->additions & GL_ADDED_NODES) ||
        !gl_quirk_with(job, gl_traits_of_form(&plan->target), GL_SIZE_ON_ONE_NODE))
        return;

    struct gl_cause cause = gl_plan_cause_of_cpus(job, plan);
    struct gl_form form = on_nodes(plan->target, 1, 1);

    if (cause.name && !gl_verify_placement(job, &form, 0))
        adopt(job, plan, &form, cause);
}

/* Under a cap, a job names the limit of a node for each task, where Slurm may forget that. */
void gl_plan_node_limit(struct gl_job *job, struct gl_plan *plan)
{
    struct gl_cause cap = gl_cap_passed_on_extra_nodes(job, &plan->target);
    uint64_t least = 0;
    uint64_t most = 0;

    if (!cap.name || !gl_next_kind(job, NULL))
        return;
    for (size_t i = 0; i < job->policy_count; i++) {
        least = gl_max(least, gl_nodes_least(&plan->target, job->policies[i].candidate));
        most = gl_stricter(most, gl_nodes_most(&plan->target, job->policies[i].candidate));
    }
    most = plan->target.tasks_per_node ? least : most;

    struct gl_form form = on_nodes(plan->target, least, most);

    if (least < most ? !gl_verify_partitions(job, &form)
                     : least == most && !gl_verify_placement(job, &form, 0)) {
        adopt(job, plan, &form, cap);
        plan->traits = gl_traits_of(job, plan);
    }
}

/* Where a cap bars unequal parts, a job gets the fewest nodes that divide its GPUs. */
void gl_plan_even_gpus(struct gl_job *job, struct gl_plan *plan)
{
    struct gl_cause cap = plan->bars->even;
    const struct gl_kind *first = gl_next_kind(job, NULL);

    if (!cap.name || !first || (plan->bars->additions & GL_ADDED_NODES))
        return;

    uint64_t most =
        gl_min(gl_nodes_most(&plan->target, first->on.candidate), gl_policy_nodes(first->policy));

    for (uint64_t nodes = gl_nodes_least(&plan->target, first->on.candidate); nodes <= most;
         nodes++) {
        struct gl_form form = plan->target;

        if (!gl_even_out(job, &form, nodes))
            continue;
        form.typed[GL_PER_NODE] = form.gpus_per_node;
        adopt(job, plan, &form, plan->target.max_nodes ? plan->nodes : cap);
        plan->even = cap;
        return;
    }
}

/* Slurm starts a job of --gpus-per-socket on fewer sockets, but not beside --gpus-per-node. */
static bool can_get_all_gpus(const struct gl_job *job, const struct gl_form *form)
{
    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        uint32_t sockets = gl_sockets_with_own_gpus(form, kind->on.shape);

        if (!sockets || sockets >= job->request->sockets_per_node)
            return true;
    }
    return !gl_next_kind(job, NULL);
}

/* Under a cap, a job must get all the GPUs that it is counted with. */
void gl_plan_all_gpus(struct gl_job *job, struct gl_plan *plan)
{
    if (!plan->target.gpus_per_node || plan->target.mixes_gpu_types ||
        !gl_may_lose_gpus(job, &plan->target) || (plan->bars->additions & GL_ADDED_NODES))
        return;

    struct gl_cause cap = gl_cap_on_size(job);

    if (!cap.name || !can_get_all_gpus(job, &plan->target))
        return;
    plan->target.typed[GL_PER_NODE] = plan->target.gpus_per_node;
    (void)gl_form_derive(&plan->target); /* beside a total, that fixes the nodes */
    plan->even = cap;
    plan->additions |= GL_ADDED_NODES;
}

/* A total is even only if no node has more than its share to give. */
static bool has_even_gpus(const struct gl_job *job, const struct gl_form *form)
{
    if (form->gpus_per_node || form->typed[GL_PER_TASK])
        return true;
    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        if (gl_shape_gpus(kind->on.shape, form->gpu_type) * form->min_nodes > form->gpus)
            return false;
    }
    return true;
}

/* Beside a count of tasks for each node, MaxMemPerCPU raises -c, which then rounds them down. */
static bool cuts_cpus_by_gpu(const struct gl_form *before, const struct gl_form *form,
                             const struct gl_kind *kind)
{
    const struct gl_partition *partition = kind->on.candidate->partition;

    return gl_cpus_per_gpu(form, partition) &&
           gl_cpus_of_task(form, partition) > gl_cpus_of_task(before, partition);
}

void gl_plan_tasks(struct gl_job *job, struct gl_plan *plan)
{
    struct gl_form form = plan->target;
    struct gl_cause cause = agreed(job, GL_SET_TASKS_PER_NODE, GL_AUTO);
    uint32_t nodes = form.max_nodes;

    /* Equal GPUs want equal tasks, or Slurm may pick a node that takes too few of them. */
    if (!cause.name && !form.typed[GL_PER_TASK])
        cause = plan->additions & GL_ADDED_HOLD ? job->option_cause : plan->even;
    if (!cause.name || opted_out(job) || !form.wants_gpus || nodes < 2 || form.min_nodes != nodes ||
        form.tasks <= nodes || form.tasks % nodes || form.tasks_per_node ||
        job->request->tasks_per_gpu || job->request->overcommit || !has_even_gpus(job, &form) ||
        (plan->bars->additions & GL_ADDED_NODES))
        return;
    form.tasks_per_node = form.tasks / nodes;
    (void)gl_form_derive(&form);
    /* A hold has left only the nodes that take an even part. */
    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        if (!gl_kind_takes(kind, &form, 0) || cuts_cpus_by_gpu(&plan->target, &form, kind))
            return;
    }
    plan->target = form;
    plan->tasks = cause;
    plan->additions |= GL_ADDED_NODES;
}

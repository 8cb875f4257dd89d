/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/plan.h"

#include "rules/cluster/shape.h"
#include "rules/rewrite/quirks.h"

bool gl_plan_may_add(struct gl_plan *plan, enum gl_addition addition)
{
    plan->barred |= plan->bars->additions & addition;
    return !(plan->bars->additions & addition);
}

struct gl_message *gl_plan_tell_unmet(const struct gl_job *job, struct gl_plan *plan)
{
    if (!job->option.strict)
        return gl_decision_note(plan->decision);

    struct gl_message *refusal = gl_decision_refuse(plan->decision, job->option_cause);
    gl_message_set(refusal, "%s,strict cannot be met: ", gl_level_name(job->option.level));
    return refusal;
}

static const char *reason_for(const struct gl_plan *plan, unsigned additions)
{
    return plan->barred & additions ? plan->bars->reasons[__builtin_ctz(plan->barred & additions)]
                                    : NULL;
}

static void tell_barred(const struct gl_job *job, struct gl_plan *plan)
{
    const char *place = reason_for(plan, GL_ADDED_NODES | GL_ADDED_HOLD);
    const char *size = reason_for(plan, GL_ADDED_CPUS | GL_ADDED_MEMORY);
    const char *sizes = !(plan->barred & GL_ADDED_MEMORY) ? "CPUs"
                        : !(plan->barred & GL_ADDED_CPUS) ? "memory"
                                                          : "CPUs and memory";

    if (place) {
        struct gl_message *message = gl_plan_tell_unmet(job, plan);

        gl_message_append(message, "the job is not kept to %s",
                          !(plan->barred & GL_ADDED_NODES) ? "one socket"
                          : job->form.wants_gpus           ? "one node"
                                                           : "the fewest nodes");
        if (size == place)
            gl_message_append(message, ", and does not get the site's %s for each GPU", sizes);
        gl_message_append(message, ": %s", place);
    }
    if (size && size != place)
        gl_message_set(gl_decision_note(plan->decision),
                       "the job does not get the site's %s for each GPU: %s", sizes, size);
}

static bool has_only_slices(const struct gl_shape *shape)
{
    for (size_t i = 0; i < shape->gres_count; i++) {
        if (strcmp(shape->gres[i].name, "gpu") == 0 &&
            gl_gres_slices(&shape->gres[i]) == GL_MIG_SLICES)
            return false;
    }
    return shape->gpus > 0;
}

/* A job that names no type is planned for whole GPUs, where enough nodes have them. */
static void start_kinds(struct gl_job *job, const struct gl_policy *policy)
{
    struct gl_kind *end = policy->kinds + policy->kind_count;
    bool has_whole_gpus = false;

    for (struct gl_kind *kind = policy->kinds; kind < end; kind++) {
        kind->usable = !kind->excluded;
        kind->held = false;
    }
    if (policy->kind_count < 2 || !job->form.wants_gpus || job->form.gpu_type.length ||
        policy->candidate->uncertain)
        return;
    for (const struct gl_kind *kind = policy->kinds; kind < end && !has_whole_gpus; kind++) {
        uint64_t nodes = gl_nodes_needed(&job->form, &kind->on);

        has_whole_gpus =
            kind->usable && nodes && nodes <= kind->up && !has_only_slices(kind->on.shape);
    }
    for (struct gl_kind *kind = policy->kinds; has_whole_gpus && kind < end; kind++)
        kind->usable &= kind->required || !has_only_slices(kind->on.shape);
}

static void plan_once(struct gl_job *job, struct gl_plan *plan)
{
    static void (*const steps[])(struct gl_job *, struct gl_plan *) = {
        gl_plan_nodes, gl_plan_sockets, gl_plan_tasks, gl_plan_sizes};

    for (size_t i = 0; i < job->policy_count; i++)
        start_kinds(job, &job->policies[i]);
    for (size_t i = 0; i < sizeof steps / sizeof *steps && !plan->decision->refused; i++)
        steps[i](job, plan);
}

/* Each round bars one more addition, so there are few. CPUs go first: they may be all the cause. */
void gl_plan_job(struct gl_job *job, struct gl_bars *bars, struct gl_plan *plan,
                 struct gl_decision *decision)
{
    size_t note_count = decision->note_count;

    for (;;) {
        *plan = (struct gl_plan){.target = job->form, .bars = bars, .decision = decision};
        decision->note_count = note_count;
        plan_once(job, plan);
        if (decision->refused)
            return;
        plan->traits = plan->additions ? gl_traits_of(job, plan) : 0;

        const struct gl_quirk *quirk = gl_quirk_barring(job, plan->traits, plan->additions);
        if (!quirk)
            break;
        gl_bar(bars,
               quirk->additions & plan->additions & GL_ADDED_CPUS ? GL_ADDED_CPUS
                                                                  : quirk->additions,
               quirk->fault);
    }
    tell_barred(job, plan);
}

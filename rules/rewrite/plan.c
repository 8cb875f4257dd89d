/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/plan.h"

#include "rules/rewrite/quirks.h"
#include "rules/rewrite/verify.h"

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
                          !(plan->barred & GL_ADDED_NODES) || job->form.min_nodes > 1 ? "one socket"
                          : job->form.wants_gpus                                      ? "one node"
                                                 : "the fewest nodes");
        if (size == place)
            gl_message_append(message, ", and does not get the site's %s for each GPU", sizes);
        gl_message_append(message, ": %s", place);
    }
    if (size && size != place)
        gl_message_set(gl_decision_note(plan->decision),
                       "the job does not get the site's %s for each GPU: %s", sizes, size);
}

static void reset_kinds(const struct gl_job *job, const struct gl_policy *policy)
{
    bool is_tried = !gl_is_passed_over(job, policy);

    for (struct gl_kind *kind = policy->kinds; kind < policy->kinds + policy->kind_count; kind++) {
        kind->usable = is_tried && !kind->only_for_caps && !kind->excluded;
        kind->held = false;
    }
}

static void plan_once(struct gl_job *job, struct gl_plan *plan)
{
    static void (*const steps[])(struct gl_job *, struct gl_plan *) = {
        gl_plan_least_cpus, gl_plan_nodes,   gl_plan_implied_node,
        gl_plan_even_gpus,  gl_plan_sockets, gl_plan_all_gpus,
        gl_plan_tasks,      gl_plan_sizes,   gl_plan_settle_hold};

    for (size_t i = 0; i < job->policy_count; i++)
        reset_kinds(job, &job->policies[i]);
    for (size_t i = 0; i < sizeof steps / sizeof *steps && !plan->decision->refused; i++)
        steps[i](job, plan);
}

/* Slurm may run a job that fits only unevenly, and we cannot tell what would keep it from that. */
static bool fits_only_unevenly(const struct gl_job *job, const struct gl_plan *plan)
{
    for (size_t i = 0; i < job->policy_count; i++) {
        if (plan->target.max_nodes == 1 ||
            gl_verify_node_count(job, &job->policies[i], &plan->target))
            return false;
    }
    return true;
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
        if (decision->refused || !plan->additions)
            break;
        if (plan->void_hold) {
            gl_bar(bars, GL_ADDED_HOLD, plan->void_hold);
            continue;
        }
        if (fits_only_unevenly(job, plan)) {
            gl_bar(bars, GL_ALL_ADDITIONS,
                   "too few nodes can each take an equal part of it; ask for less on each node");
            continue;
        }
        plan->traits = gl_traits_of(job, plan);

        const struct gl_quirk *quirk = gl_quirk_with(job, plan->traits, plan->additions);
        if (!quirk)
            break;

        unsigned barred = quirk->remedies & GL_ALL_ADDITIONS;
        unsigned next = barred & plan->additions & GL_ADDED_CPUS ? GL_ADDED_CPUS : barred;

        /* Should a step ever ignore a bar, this still ends the loop. */
        gl_bar(bars, next & ~bars->additions ? next : GL_ALL_ADDITIONS, quirk->fault);
    }
    if (!decision->refused)
        tell_barred(job, plan);
    if (!decision->refused)
        gl_plan_node_limit(job, plan);
    if (decision->refused)
        gl_message_append(&decision->refusal,
                          ". Change the request, or give --gpu-locality=%s without strict",
                          gl_level_name(job->option.level));
}

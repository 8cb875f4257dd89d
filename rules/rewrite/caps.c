/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/caps.h"

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/allowance.h"
#include "rules/rewrite/breach.h"
#include "rules/rewrite/gpu_type.h"
#include "rules/rewrite/quirks.h"
#include "rules/rewrite/worst.h"

static bool exceeds(const struct gl_job *job, const struct gl_form *form, uint64_t nodes,
                    struct gl_breach *breach)
{
    const struct gl_nodes *on = &breach->kind.on;
    const struct gl_partition *partition = on->candidate->partition;
    /* No job can be given less than this on each node. One that has no GPU does not count. */
    uint64_t unit = partition->whole_sockets ? on->shape->socket_cpus[0] : on->shape->cpus_per_core;

    breach->inflation = NULL;
    breach->part = gl_part_whole(form, nodes);
    breach->whole_nodes = on->shape->cpus && breach->kind.policy->whole_nodes;
    if (breach->whole_nodes) {
        breach->part.gpus = gl_times(nodes, on->shape->gpus);
        breach->given = gl_estimate_whole_nodes(form, on, nodes);
    } else {
        gl_count_worst(job, form, breach);
    }
    breach->cap = GL_SET_MAX_CPUS_PER_GPU;
    breach->allowed = gl_allowance(form, on, breach->kind.caps, breach->cap, breach->part);
    if (breach->allowed &&
        breach->given.cpus >
            gl_max(breach->allowed, gl_times(gl_min(nodes, breach->part.gpus), unit)))
        return true;
    breach->cap = GL_SET_MAX_MEM_PER_GPU;
    breach->allowed = gl_allowance(form, on, breach->kind.caps, breach->cap, breach->part);
    return breach->allowed && (breach->given.memory > breach->allowed ||
                               (!on->shape->memory && breach->given.all_memory));
}

static uint64_t most_nodes(const struct gl_job *job, const struct gl_form *form,
                           const struct gl_kind *kind)
{
    const struct gl_partition *partition = kind->on.candidate->partition;
    bool outgrows = gl_form_may_outgrow_total(form) &&
                    gl_quirk_with(job, gl_only(GL_MAY_OUTGROW_TOTAL), GL_COUNT_NODE_FOR_EACH_TASK);
    uint64_t most = outgrows ? gl_stricter(form->tasks, partition->max_nodes)
                             : gl_nodes_most(form, kind->on.candidate);
    uint64_t nodes = 0;

    if (!outgrows && !form->request->enforce_binding)
        return gl_stricter(most, gl_policy_nodes(kind->policy));
    /* Slurm may then also use nodes on which the job seems not to fit. */
    for (size_t i = 0; i < partition->set_count; i++)
        nodes += partition->sets[i].shape->gpus ? partition->sets[i].nodes : 0;
    return gl_stricter(most, nodes);
}

/* Both ends count: with more nodes a job may get more GPUs, or more CPUs and memory. */
static bool find_own_breach(const struct gl_job *job, const struct gl_form *form,
                            const struct gl_kind *kind, struct gl_breach *breach)
{
    const struct gl_nodes *on = &kind->on;
    bool whole_gpus =
        kind->policy->whole_nodes && (on->shape->gpus || !on->candidate->partition->set_count);

    *breach = (struct gl_breach){.kind = *kind, .cap = GL_SET_REQUIRE_GPU};
    if (!form->wants_gpus && !form->wants_gpu_share && !whole_gpus)
        return kind->policy->settings.value[GL_SET_REQUIRE_GPU];
    if (!kind->caps->value[GL_SET_MAX_CPUS_PER_GPU] && !kind->caps->value[GL_SET_MAX_MEM_PER_GPU])
        return false;

    uint64_t fewest = gl_max(gl_nodes_picked(form, on), gl_nodes_least(form, on->candidate));
    uint64_t most = most_nodes(job, form, kind);

    if (exceeds(job, form, fewest, breach))
        return true;
    breach->when_spread = true;
    return most > breach->part.nodes && exceeds(job, form, most, breach);
}

/* A job that lies unevenly brings this kind's cap along to others, where its tasks take more. */
static bool find_breach(const struct gl_job *job, const struct gl_form *form,
                        const struct gl_kind *kind, struct gl_breach *breach)
{
    const struct gl_policy *policy = kind->policy;

    if (find_own_breach(job, form, kind, breach))
        return true;
    if (kind->caps == &policy->settings || policy->whole_nodes || gl_form_is_even(form) ||
        gl_nodes_most(form, kind->on.candidate) < 2)
        return false;
    for (size_t i = 0; i < policy->kind_count; i++) {
        struct gl_kind other = policy->kinds[i];

        if (other.excluded || other.on.shape->cpus_per_core <= kind->on.shape->cpus_per_core ||
            find_own_breach(job, form, &other, breach))
            continue;
        other.caps = kind->caps;
        if (find_own_breach(job, form, &other, breach)) {
            breach->kind = *kind;
            breach->inflation = " where only some of its nodes have SMT. Add --ntasks-per-node";
            return true;
        }
    }
    return false;
}

bool gl_passes_cap(const struct gl_job *job, const struct gl_form *form, const struct gl_kind *kind)
{
    struct gl_breach breach;

    return find_breach(job, form, kind, &breach);
}

/* The kinds of a policy in turn. One that has none counts as one kind of unknown nodes. */
static struct gl_kind kind_at(const struct gl_policy *policy, size_t index)
{
    if (index < policy->kind_count)
        return policy->kinds[index];
    return (struct gl_kind){.on = {policy->candidate, &gl_any_shape},
                            .policy = policy,
                            .caps = &policy->settings,
                            .usable = true};
}

static struct gl_cause find_cap(const struct gl_job *job, enum gl_setting cap, bool only_usable)
{
    for (const struct gl_policy *policy = job->policies; policy < job->policies + job->policy_count;
         policy++) {
        for (size_t i = 0; i < gl_max(policy->kind_count, 1); i++) {
            struct gl_kind kind = kind_at(policy, i);
            const struct gl_settings *caps =
                cap == GL_SET_REQUIRE_GPU ? &policy->settings : kind.caps;

            if (caps->value[cap] && (kind.usable || !only_usable))
                return gl_setting_cause(caps, cap);
        }
    }
    return (struct gl_cause){0};
}

static struct gl_cause find_size_cap(const struct gl_job *job, bool only_usable)
{
    struct gl_cause cause = find_cap(job, GL_SET_MAX_CPUS_PER_GPU, only_usable);

    return cause.name ? cause : find_cap(job, GL_SET_MAX_MEM_PER_GPU, only_usable);
}

struct gl_cause gl_cap_on_size(const struct gl_job *job)
{
    return find_size_cap(job, true);
}

uint32_t gl_capped_range(const struct gl_job *job)
{
    uint32_t given = job->request->max_nodes;
    /* Beside a count for each node, a record has the tasks of only its fewest nodes. */
    uint32_t counted =
        job->form.tasks_per_node ? job->form.max_nodes : gl_form_most_nodes(&job->form);
    bool is_longer = given ? given > counted : gl_form_has_open_totals(&job->form);

    return is_longer && job->form.wants_gpus && gl_cap_on_size(job).name ? counted : 0;
}

/* Of two breaches of one cap, the one whose advice suits both; or the first. */
static bool is_stricter(const struct gl_breach *breach, const struct gl_breach *than)
{
    return !than->kind.policy || (breach->cap == than->cap && breach->allowed < than->allowed);
}

/* A job whose parts may differ can put a small one on nodes that take no equal part. */
static bool may_land(const struct gl_form *form, const struct gl_kind *kind)
{
    if (kind->only_for_caps)
        return !kind->excluded && gl_form_may_take_less(form);
    return !kind->excluded &&
           (gl_nodes_needed(form, &kind->on) ||
            (!gl_form_is_even(form) && gl_nodes_most(form, kind->on.candidate) > 1));
}

/* Slurm may run what we think fits nowhere: on any node, if it is whole or lacks only sockets. */
static void examine_unfit(const struct gl_job *job, const struct gl_form *form, struct gl_kind kind,
                          struct gl_breach *worst)
{
    const struct gl_partition *partition = kind.on.candidate->partition;
    bool whole_nodes = kind.policy->whole_nodes;
    bool may_lack_sockets = gl_form_may_lose_sockets(form) || form->request->enforce_binding;
    size_t sets = whole_nodes || may_lack_sockets ? partition->set_count : 0;
    struct gl_breach breach;

    /* Whole nodes are counted as they are, which takes a shape. */
    if (!(sets && form->wants_gpus && whole_nodes) && find_breach(job, form, &kind, &breach))
        *worst = breach;
    for (size_t i = 0; form->wants_gpus && i < sets; i++) {
        kind.on.shape = partition->sets[i].shape;
        if (kind.on.shape->gpus && find_breach(job, form, &kind, &breach))
            *worst = breach;
    }
}

/*
 * Finds the strictest cap that the job passes in a candidate. Returns whether enough nodes are left
 * on which it passes none.
 */
static bool examine(const struct gl_job *job, const struct gl_form *form,
                    const struct gl_policy *policy, struct gl_breach *worst)
{
    struct gl_kind unknown = kind_at(policy, policy->kind_count);
    struct gl_breach breach;
    uint64_t left = 0;
    uint64_t needed = 0;
    bool fits = false;

    for (const struct gl_kind *kind = policy->kinds; kind < policy->kinds + policy->kind_count;
         kind++) {
        uint64_t nodes = kind->excluded ? 0 : gl_nodes_needed(form, &kind->on);

        fits |= nodes > 0;
        if (!nodes && !kind->excluded)
            unknown = *kind;
        if (!may_land(form, kind))
            continue;
        if (!find_breach(job, form, kind, &breach)) {
            left += nodes ? kind->count : 0;
            needed = gl_stricter(needed, nodes);
        } else if (is_stricter(&breach, worst)) {
            *worst = breach;
        }
    }
    if (!fits && (!policy->kind_count || gl_policy_nodes(policy)))
        examine_unfit(job, form, unknown, worst);
    return left && left >= needed && !policy->candidate->uncertain;
}

/* Returns whether any kind went, without which a new plan would be the same. */
static bool exclude(struct gl_job *job, const struct gl_form *form)
{
    bool any = false;

    for (struct gl_kind *kind = job->kinds; kind < job->kinds + job->kind_count; kind++) {
        struct gl_breach breach;

        if ((!may_land(form, kind) && !may_land(&job->form, kind)) ||
            !find_breach(job, form, kind, &breach))
            continue;
        any = true;
        kind->capped_by = gl_breach_cause(&breach);
        for (struct gl_kind *same = job->kinds; same < job->kinds + job->kind_count; same++)
            same->excluded |= same->on.shape->nodes == kind->on.shape->nodes;
    }
    return any;
}

/* Where Slurm may give the job nodes without GPUs, no count of ours is its worst. */
static const struct gl_quirk *find_uncountable(const struct gl_job *job, const struct gl_form *form,
                                               struct gl_cause *cap)
{
    const struct gl_kind first = job->kind_count ? *job->kinds : kind_at(job->policies, 0);
    const struct gl_quirk *quirk =
        form->wants_gpus && job->release
            ? gl_quirk_with(
                  job,
                  gl_traits_under_cap(form, &first, gl_stricter(form->max_nodes, GL_MAX_COUNT)),
                  GL_REFUSE_UNDER_CAP)
            : NULL;

    *cap = quirk ? find_size_cap(job, false) : (struct gl_cause){0};
    if (quirk && !cap->name)
        *cap = find_cap(job, GL_SET_REQUIRE_GPU, false);
    return cap->name ? quirk : NULL;
}

struct gl_cause gl_cap_passed_on_extra_nodes(const struct gl_job *job, const struct gl_form *form)
{
    struct gl_cause cap = {0};

    if (gl_form_has_open_totals(form))
        find_uncountable(job, form, &cap);
    return cap;
}

struct gl_risk gl_risk_of_caps(const struct gl_job *job, const struct gl_form *form)
{
    struct gl_risk risk = {0};

    if (find_uncountable(job, form, &risk.by_spread))
        return risk;
    for (const struct gl_kind *kind = job->kinds; kind < job->kinds + job->kind_count; kind++) {
        struct gl_breach breach;

        if (!may_land(&job->form, kind))
            continue;
        if (!find_breach(job, form, kind, &breach))
            risk.open_kinds++;
        /* With no count of tasks, each further node is a task that the job has asked for. */
        else if (breach.has_surplus || breach.inflation || (breach.when_spread && form->tasks))
            risk.by_spread = gl_breach_cause(&breach);
    }
    return risk;
}

/* A cap on a type that the job did not name only rules out nodes, even all of one partition's. */
static bool is_cap_of_nodes(const struct gl_job *job, const struct gl_breach *breach)
{
    const struct gl_kind *kind = &breach->kind;

    return !job->form.gpu_type.length && !kind->only_for_caps && !kind->on.candidate->uncertain &&
           may_land(&job->form, kind) && gl_job_cap_type(job, kind, breach->cap).length;
}

bool gl_enforce_caps(struct gl_job *job, const struct gl_form *form, bool may_exclude,
                     struct gl_decision *decision)
{
    struct gl_breach worst = {0};
    bool any_left = false;
    struct gl_cause cap;
    const struct gl_quirk *quirk = find_uncountable(job, form, &cap);

    gl_require_known_shares(job, decision);
    gl_require_type(job, decision);
    if (quirk)
        gl_message_set(gl_decision_refuse(decision, cap), "the job could pass the site's %s: %s",
                       cap.name, quirk->fault);
    if (decision->refused)
        return false;
    may_exclude &= !job->request->nodelist;
    for (size_t i = 0; i < job->policy_count; i++) {
        struct gl_breach breach = {0};
        bool others_suffice = examine(job, form, &job->policies[i], &breach);

        any_left |= others_suffice;
        if (!breach.kind.policy)
            continue;
        may_exclude &= others_suffice || is_cap_of_nodes(job, &breach);
        if (is_stricter(&breach, &worst))
            worst = breach;
    }
    if (!worst.kind.policy)
        return false;
    if (!may_exclude || !any_left || !exclude(job, form)) {
        gl_breach_refuse(job, form, &worst, decision);
        return false;
    }
    gl_message_set(&job->exclusion, "the job is kept off some nodes, since there ");
    gl_breach_describe_cap(job, &worst, &job->exclusion);
    return true;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sockets that a job is held to on each node. Slurm takes one count for all nodes, so it is the
 * fewest of any kind. The plugin's thread offers the job the other kinds when they have room.
 */
#include <inttypes.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/verify.h"

/* What the usable kinds have in common, for a node's part of the job. */
struct findings {
    uint32_t sockets; /* the fewest on a kind that has a choice of them; 0 if none has */
    uint64_t cores;   /* the fewest that the part gets */
    bool unlocated;   /* some kind has several sockets, and its GPUs on no known one */
    bool spare_gpus;  /* some kind has more sockets with GPUs than the part needs */
    bool near;        /* on every kind, its CPUs fit beside its GPUs */
    const struct gl_kind *best;
};

static struct findings examine(const struct gl_job *job, const struct gl_form *form)
{
    struct findings found = {.near = true};
    bool best_is_open = false;

    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        const struct gl_shape *shape = kind->on.shape;
        uint64_t nodes = gl_nodes_least(form, kind->on.candidate);
        struct gl_part part = gl_part_even(form, nodes);
        bool choice = gl_has_choice_of_socket(form, shape);

        if (!gl_fits(form, &kind->on, part))
            continue;
        found.cores = gl_stricter(found.cores, gl_divide_up(gl_estimate(form, &kind->on, part).cpus,
                                                            shape->cpus_per_core));
        found.unlocated |= !choice && shape->sockets > 1;
        if (!choice)
            continue;

        uint32_t sockets = gl_sockets_needed(form, &kind->free, part);
        bool is_open = job->option.strict || job->kind_count == 1 ||
                       (kind->up && gl_kind_allows(kind, form, nodes));

        /* Nodes that are down or past a limit count only if all are, or under strict. */
        if (!found.best || (is_open == best_is_open ? sockets < found.sockets : is_open)) {
            best_is_open = is_open;
            found.best = kind;
            found.sockets = sockets;
        }
        found.spare_gpus |= sockets < gl_shape_gpu_sockets(shape, form->gpu_type);
        found.near &= sockets == 1 || gl_fits_near(form, &kind->free, part);
    }
    return found;
}

/* Whether the constraint would keep the job from nodes that could run it. */
static bool rules_out_nodes(const struct gl_job *job, const struct gl_form *form, uint32_t sockets)
{
    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        /* Under enforce-binding, --gpus-per-socket needs GPUs that are beside only some cores. */
        if (gl_kind_takes(kind, form, 0) &&
            (!gl_kind_takes(kind, form, sockets) ||
             (job->request->enforce_binding && !gl_has_choice_of_socket(form, kind->on.shape))))
            return true;
    }
    return false;
}

static void hold(struct gl_job *job, struct gl_plan *plan, const struct gl_form *form,
                 uint32_t sockets)
{
    for (struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        kind->usable = gl_kind_takes(kind, form, job->option.strict ? sockets : 0);
        kind->held = kind->usable && gl_kind_takes(kind, form, sockets);
    }
    /* Slurm divides the tasks by the count of nodes as given, to find those of a socket. */
    if (form->max_nodes && !plan->target.max_nodes) {
        plan->nodes = job->option_cause;
        plan->additions |= GL_ADDED_NODES;
    }
    plan->target = *form;
    plan->sockets = sockets;
    plan->additions |= GL_ADDED_HOLD;
}

/* Tells why the job is not held to so many sockets, and returns false; or returns true. */
static bool can_hold(const struct gl_job *job, struct gl_plan *plan, const struct gl_form *form,
                     const struct findings *found)
{
    const struct gl_policy *lacking = gl_verify_placement(job, form, found->sockets);
    bool too_large = found->sockets > 1;

    if (job->request->enforce_binding && !gl_verify_enforced(job, form, found->sockets))
        lacking = found->best->policy;
    if (!lacking && !(too_large && job->option.strict)) {
        if (!rules_out_nodes(job, form, found->sockets) || job->option.strict)
            return true;
        /* Where it needs every socket that has GPUs, there is nothing to choose. */
        if (too_large && !found->spare_gpus)
            return false;
        /* The thread cannot move such a job, so a level that is not its own must not narrow it. */
        if (job->chooser == GL_BY_USER || gl_job_can_be_moved(job))
            return true;
        gl_message_set(gl_decision_note(plan->decision),
                       "the job is not kept to the fewest sockets: it could then not use nodes of "
                       "other kinds. Add --gpu-locality=socket if that suits you");
        return false;
    }
    /* A job that takes all of a node's GPUs knows that it gets all their sockets. */
    if (too_large && !job->option.strict &&
        form->gpus_per_node == gl_shape_gpus(found->best->on.shape, form->gpu_type))
        return false;

    struct gl_message *message = gl_plan_tell_unmet(job, plan);
    gl_message_append(message, "the job does not fit on one socket: ");
    gl_tell_what_is_short(form, too_large ? found->best->policy : lacking, true, message);
    if (too_large && !job->option.strict)
        gl_message_append(message,
                          ". It still runs, but some of its CPUs may be far from its GPUs");
    return false;
}

/* Its own --gpus-per-socket fixes the count. It then only lacks CPUs beside those GPUs. */
static void follow_own_sockets(struct gl_job *job, struct gl_plan *plan)
{
    uint32_t sockets = job->request->sockets_per_node;

    if (!gl_verify_placement(job, &plan->target, 0) &&
        !rules_out_nodes(job, &plan->target, sockets))
        hold(job, plan, &plan->target, sockets);
    else
        gl_message_append(gl_plan_tell_unmet(job, plan),
                          "the job's CPUs are not kept beside its GPUs: they do not fit its own "
                          "--sockets-per-node=%" PRIu32,
                          sockets);
}

static bool has_choice(const struct gl_job *job, struct gl_plan *plan, const struct findings *found)
{
    if (!found->sockets && found->unlocated)
        gl_message_set(gl_decision_note(plan->decision),
                       "%s acts as node: Slurm does not know on which sockets the GPUs of "
                       "partition %s are. An admin can tell it with Cores= in gres.conf",
                       gl_level_name(job->option.level),
                       gl_next_kind(job, NULL)->on.candidate->partition->name);
    return found->sockets;
}

void gl_plan_sockets(struct gl_job *job, struct gl_plan *plan)
{
    struct gl_form form = plan->target;
    bool unplaced = !form.max_nodes && form.min_nodes == 1 && !job->request->nodelist;

    /* A job that could not be given a count of nodes has been told so. */
    if (job->option.level < GL_LEVEL_SOCKET || job->whole_nodes || unplaced ||
        (!form.wants_gpus && !form.wants_gpu_share))
        return;
    if (!form.max_nodes && form.tasks && form.tasks_per_node)
        form.max_nodes = form.min_nodes;

    /* Only a count for each node can be held. */
    bool even = form.gpus_per_node ||
                (form.min_nodes == form.max_nodes && gl_even_out(job, &form, form.min_nodes));
    struct findings found = examine(job, &form);
    if (!has_choice(job, plan, &found) || !gl_plan_may_add(plan, GL_ADDED_HOLD) ||
        (form.max_nodes != plan->target.max_nodes && !gl_plan_may_add(plan, GL_ADDED_NODES)))
        return;
    /* Nodes of one socket may be the only ones that meet it. */
    if (even && job->option.strict && !gl_verify_placement(job, &form, 1))
        found.sockets = 1;
    if (!even) {
        gl_message_append(gl_plan_tell_unmet(job, plan),
                          "the job is not kept to one socket a node: that needs the same count of "
                          "GPUs on each, as with --gpus-per-node");
    } else if (form.typed[GL_PER_SOCKET]) {
        follow_own_sockets(job, plan);
    } else if (can_hold(job, plan, &form, &found)) {
        hold(job, plan, &form, found.sockets);
    } else if (found.near && form.gpus_per_node > 1 && !plan->decision->refused &&
               !gl_verify_placement(job, &form, 0)) {
        hold(job, plan, &form, 0);
    }
}

/* Only once the job is sized does it show whether it has a core for each of its sockets. */
void gl_plan_settle_hold(struct gl_job *job, struct gl_plan *plan)
{
    if (!(plan->additions & GL_ADDED_HOLD) || plan->sockets == 1)
        return;

    struct findings found = examine(job, &plan->target);
    bool has_cores = found.cores >= (plan->sockets ? plan->sockets : 2);

    if (plan->sockets && found.spare_gpus && !plan->target.typed[GL_PER_SOCKET])
        gl_message_set(gl_decision_note(plan->decision),
                       "the job does not fit on one socket. It %s %" PRIu32 " sockets%s",
                       has_cores ? "gets" : "is not kept to", plan->sockets,
                       has_cores ? ""
                                 : ", since it has fewer cores than that; ask for more with -c");
    /* Only the hold gave its nodes equal GPUs, and the rest of the plan counts on that. */
    if (!has_cores && plan->target.min_nodes > 1 && !job->form.gpus_per_node && !plan->even.name) {
        plan->void_hold = "it has fewer cores than its GPUs have sockets; ask for more with -c";
    } else if (!has_cores) {
        plan->additions &= ~(unsigned)GL_ADDED_HOLD;
        plan->sockets = 0;
    }
}

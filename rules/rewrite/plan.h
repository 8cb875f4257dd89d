/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The steps of a decision. Classify says which additions a request may get. Plan makes a target of
 * the rules and the level, and verifies each part of it. Emit turns the target into job fields.
 */
#ifndef GL_RULES_REWRITE_PLAN_H
#define GL_RULES_REWRITE_PLAN_H

#include "rules/rewrite/job.h"
#include "rules/rewrite/traits.h"

enum {
    GL_ADDITION_COUNT = 4,
    GL_ALL_ADDITIONS = GL_ADDED_HOLD | GL_ADDED_CPUS | GL_ADDED_MEMORY | GL_ADDED_NODES
};

/* The gl_additions that a job may not get, and for each the reason, as a user reads it. */
struct gl_bars {
    unsigned additions;
    const char *reasons[GL_ADDITION_COUNT];
    struct gl_cause even; /* a cap that bars unequal parts on its nodes; else it has no name */
};

/* A cause has no name where that part of the target is as typed. */
struct gl_plan {
    struct gl_form target;
    unsigned additions; /* gl_additions */
    struct gl_cause nodes;
    struct gl_cause tasks;
    struct gl_cause cpus;
    struct gl_cause memory;
    struct gl_cause
        even;         /* of the same count of GPUs on each node, where that is no part of a hold */
    uint32_t sockets; /* on each node; 0 if a hold only asks for CPUs beside the GPUs */
    struct gl_traits traits; /* of the finished target, if anything was added */

    const struct gl_bars *bars;
    unsigned barred;              /* what the job would have got, but for those */
    const char *void_hold;        /* why it must be made again without its hold; or NULL */
    struct gl_decision *decision; /* for notes, and for strict's refusal */
};

/* classify.c */
void gl_classify(const struct gl_job *job, struct gl_bars *bars);
void gl_bar(struct gl_bars *bars, unsigned additions, const char *reason);

/* plan.c: marks the kinds that stay usable. */
void gl_plan_job(struct gl_job *job, struct gl_bars *bars, struct gl_plan *plan,
                 struct gl_decision *decision);

/* Asks for an addition. False if it is barred, which the user is then told. */
bool gl_plan_may_add(struct gl_plan *plan, enum gl_addition addition);

/* The level cannot be had: the message to fill is a refusal under strict, and otherwise a note. */
struct gl_message *gl_plan_tell_unmet(const struct gl_job *job, struct gl_plan *plan);

/* plan_nodes.c: divides a total of GPUs equally among so many nodes. False if none could take it.
 */
bool gl_even_out(const struct gl_job *job, struct gl_form *form, uint64_t nodes);

/* plan_sizes.c: the rule that is to give the job its CPUs; else a cause with no name. */
struct gl_cause gl_plan_cause_of_cpus(const struct gl_job *job, const struct gl_plan *plan);

/* plan_nodes.c, plan_sockets.c and plan_sizes.c, in the order in which they run. */
void gl_plan_least_cpus(struct gl_job *job, struct gl_plan *plan);
void gl_plan_nodes(struct gl_job *job, struct gl_plan *plan);
void gl_plan_implied_node(struct gl_job *job, struct gl_plan *plan);
void gl_plan_even_gpus(struct gl_job *job, struct gl_plan *plan);
void gl_plan_sockets(struct gl_job *job, struct gl_plan *plan);
void gl_plan_all_gpus(struct gl_job *job, struct gl_plan *plan);
void gl_plan_tasks(struct gl_job *job, struct gl_plan *plan);
void gl_plan_sizes(struct gl_job *job, struct gl_plan *plan);
void gl_plan_settle_hold(struct gl_job *job, struct gl_plan *plan);

/* plan_nodes.c: comes last, and no bar holds for it, since it only repeats what the job implies. */
void gl_plan_node_limit(struct gl_job *job, struct gl_plan *plan);

/* emit.c: fills in the decision's request and changes. False if a list would grow too long. */
bool gl_emit(const struct gl_job *job, const struct gl_plan *plan, struct gl_decision *decision);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a target can still run: on the nodes, within Slurm's limits, and under the caps. */
#ifndef GL_RULES_REWRITE_VERIFY_H
#define GL_RULES_REWRITE_VERIFY_H

#include "rules/rewrite/plan.h"

/* Whether such a node takes its even part of the job, on so many sockets unless that is 0. */
bool gl_kind_takes(const struct gl_kind *kind, const struct gl_form *form, uint32_t sockets);

/* Whether the limits on the job, and its reservation, let it have so many of these nodes. */
bool gl_kind_allows(const struct gl_kind *kind, const struct gl_form *form, uint64_t nodes);

/*
 * Under EnforcePartLimits=ALL, Slurm refuses a job that is past the totals of any partition in its
 * list, even one in which it could not have run anyway. Returns one that this form passes, or NULL.
 */
const struct gl_policy *gl_verify_partitions(const struct gl_job *job, const struct gl_form *form);

/* Of several partitions, Slurm passes over one with too few nodes, GPUs or CPUs for the job. */
bool gl_is_passed_over(const struct gl_job *job, const struct gl_policy *policy);

/*
 * A candidate in which too few nodes take the job, or NULL. Slurm may refuse a job for any one of
 * them. strict makes do with those that suit.
 */
const struct gl_policy *gl_verify_placement(const struct gl_job *job, const struct gl_form *form,
                                            uint32_t sockets);

/*
 * Whether the job would still have enough nodes with enforce-binding beside --gpus-per-socket,
 * which rules out those whose GPUs are beside all their cores.
 */
bool gl_verify_enforced(const struct gl_job *job, const struct gl_form *form, uint32_t sockets);

/* Whether a sized target runs on every kind of node that the plan's does, as compactly. */
bool gl_verify_sizes(const struct gl_job *job, const struct gl_plan *plan,
                     const struct gl_form *sized);

/* Whether enough nodes take equal parts of the job, on some count that it allows. */
enum gl_prospect gl_verify_node_count(const struct gl_job *job, const struct gl_policy *policy,
                                      const struct gl_form *form);

/* reasons.c: appends what the job needs, and what the candidate's best node or socket has. */
void gl_tell_what_is_short(const struct gl_form *form, const struct gl_policy *policy,
                           bool on_socket, struct gl_message *message);

#endif

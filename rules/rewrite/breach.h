/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a job would pass a cap on one kind of node, and what its user is told. */
#ifndef GL_RULES_REWRITE_BREACH_H
#define GL_RULES_REWRITE_BREACH_H

#include "rules/rewrite/job.h"

struct gl_breach {
    struct gl_kind kind;
    enum gl_setting cap;
    uint64_t allowed;
    struct gl_part part;
    struct gl_estimate given;
    bool whole_nodes;
    const char *inflation; /* why Slurm may give more than is asked, and a way out; or NULL */
    bool when_spread;      /* not on its fewest nodes */
    bool has_surplus;      /* of CPUs, on a node that gives fewer GPUs than it has free */
};

struct gl_cause gl_breach_cause(const struct gl_breach *breach);

/* Appends, as "partition gpu allows at most 8 CPUs for each GPU of type v100". */
void gl_breach_describe_cap(const struct gl_job *job, const struct gl_breach *breach,
                            struct gl_message *message);

/* Refuses the job with the cap, what it would get, and what to ask for instead. */
void gl_breach_refuse(const struct gl_job *job, const struct gl_form *form,
                      const struct gl_breach *breach, struct gl_decision *decision);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPUs that Slurm may give a job, by a quirk, beyond those that it asks for. */
#ifndef GL_RULES_REWRITE_SURPLUS_H
#define GL_RULES_REWRITE_SURPLUS_H

#include "rules/rewrite/job.h"

/* The job with as many CPUs for each GPU as Slurm may give it on several nodes of this kind. */
struct gl_form gl_with_surplus_cpus(const struct gl_job *job, const struct gl_form *form,
                                    const struct gl_kind *kind);

/* The most that its enforce-binding may bring it on each of so many nodes; 0 without. */
uint64_t gl_cpus_under_enforce_binding(const struct gl_job *job, const struct gl_form *form,
                                       const struct gl_nodes *on, uint64_t nodes);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm may give a job by its quirks: more CPUs than it asks for, or fewer GPUs. */
#ifndef GL_RULES_REWRITE_WORST_H
#define GL_RULES_REWRITE_WORST_H

#include "rules/rewrite/breach.h"

/* The job with as many CPUs for each GPU as Slurm may give it on several nodes of this kind. */
struct gl_form gl_with_surplus_cpus(const struct gl_job *job, const struct gl_form *form,
                                    const struct gl_kind *kind);

/* Whether Slurm may start the job with only a part of its GPUs, for lack of a --gpus-per-node. */
bool gl_may_lose_gpus(const struct gl_job *job, const struct gl_form *form);

/* Fills in what the breach's part may get on its kind of node, and why. Not for whole nodes. */
void gl_count_worst(const struct gl_job *job, const struct gl_form *form, struct gl_breach *breach);

/* After a try under DefMemPerGPU, Slurm drops the default memory of the next partition too. */
bool gl_may_get_all_memory(const struct gl_job *job, const struct gl_form *form,
                           const struct gl_partition *partition);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which CPUs of a domain a task gets: whole cores, in as few caches and NUMA nodes as may be. */
#ifndef GL_BINDING_PICK_H
#define GL_BINDING_PICK_H

#include "binding/machine.h"

struct gl_pool {
    const struct gl_machine *machine;
    int threads;         /* the most CPUs of one core */
    struct gl_cpus all;  /* a core is whole if none of its CPUs in here is taken */
    struct gl_cpus free; /* not yet taken */
};

/*
 * The step's CPUs, all free. Where Slurm left threads of every core idle, as under
 * --threads-per-core, no more threads of a core are in the pool than it used of any.
 */
void gl_pool_fill(struct gl_pool *pool, const struct gl_machine *machine,
                  const struct gl_cpus *step_cpus, const struct gl_cpus *used);

/* Takes count of the free CPUs within the domain, which must have that many. */
void gl_pick(struct gl_pool *pool, const struct gl_cpus *domain, int count, struct gl_cpus *picked);

#endif

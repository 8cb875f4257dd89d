/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Inside the planner: plan.c finds where each task should be, place.c gives out the CPUs, and
 * pick.c chooses a task's: whole cores, in as few caches and NUMA nodes as may be.
 */
#ifndef GL_BINDING_PLACE_H
#define GL_BINDING_PLACE_H

#include "binding/machine.h"
#include "binding/plan.h"

struct gl_free_cpus {
    const struct gl_machine *machine;
    int threads;         /* the most CPUs of one core */
    struct gl_cpus all;  /* a core is whole if none of its CPUs in here is taken */
    struct gl_cpus left; /* not yet taken */
};

/*
 * The step's CPUs, all free. Where Slurm left threads of every core idle, as under
 * --threads-per-core, no more threads of a core are free than it used of any.
 */
void gl_free_cpus_of_step(struct gl_free_cpus *free_cpus, const struct gl_machine *machine,
                          const struct gl_cpus *step_cpus, const struct gl_cpus *used);

/* Takes count of the free CPUs within the domain, which must have that many. */
void gl_pick(struct gl_free_cpus *free_cpus, const struct gl_cpus *domain, int count,
             struct gl_cpus *picked);

/* Ever wider sets of CPUs around a GPU. Each holds those before it. */
enum gl_distance {
    GL_NEAREST,
    GL_SAME_NUMA,
    GL_SAME_SOCKET,
    GL_ANYWHERE,
};

/* For a task with several GPUs, the CPUs around any of them. For one with none, empty sets. */
struct gl_target {
    struct gl_cpus cpus[GL_ANYWHERE];
    bool pinned; /* it keeps its CPUs, whatever others want */
};

/* How far a task may be from its GPU, and count as local. */
enum gl_distance gl_local_distance(enum gl_level level);

/* Changes only the CPUs of the bindings, which start as Slurm's. Returns false without memory. */
bool gl_place_tasks(const struct gl_step *step, const struct gl_target *targets,
                    struct gl_free_cpus *free_cpus, struct gl_binding *bindings);

#endif

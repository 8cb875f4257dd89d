/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Inside the planner: plan.c finds where each task should be, and place.c gives out the CPUs. */
#ifndef GL_BINDING_PLACE_H
#define GL_BINDING_PLACE_H

#include "binding/pick.h"
#include "binding/plan.h"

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
                    struct gl_pool *pool, struct gl_binding *bindings);

#endif

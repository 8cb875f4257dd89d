/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tasks that start with CPUs in common: a step without -c, --overcommit, a coarse --cpu-bind. */
#ifndef GL_BINDING_SHARING_H
#define GL_BINDING_SHARING_H

#include "binding/domains.h"

/* Tasks whose CPUs overlap, directly or through others, form a chain. */
struct gl_chain {
    bool first; /* the task with the lowest number in it */
    int next;   /* in rising order; GL_NOWHERE after the last */
};

#define GL_EACH_IN_CHAIN(task, first, chains) \
    int task = (first);                       \
    (task) != GL_NOWHERE;                     \
    (task) = (chains)[task].next

/* Fills chains[task_count] from the bindings' CPUs. */
void gl_chains_find(const struct gl_binding *bindings, int task_count, struct gl_chain *chains);

/*
 * Where a chain's tasks all have the same mask, narrows each to its share of the part that is
 * local, and pins it. If that leaves one worse off than the pool could make it, and they want
 * different places, it instead divides the mask among them, so that each can move alone.
 */
void gl_chains_narrow(const struct gl_machine *machine, const struct gl_cpus *pool,
                      const struct gl_chain *chains, int task_count, struct gl_domains *domains,
                      struct gl_binding *bindings);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sets of CPUs that tasks want to be in, NUMA nodes and sockets, as a tree. */
#ifndef GL_BINDING_DOMAINS_H
#define GL_BINDING_DOMAINS_H

#include "binding/plan.h"

enum {
    GL_ANYWHERE = 0, /* the domain at the root */
};

struct gl_domain {
    struct gl_cpus cpus;
    int size;
    bool nested;           /* false if it cuts across another; it is then not in the tree */
    int parent;            /* GL_NOWHERE for the root */
    struct gl_cpus wanted; /* for the planner to gather the CPUs of the tasks that aim at it */
};

/* Where a task wants to be. A task whose GPU is nowhere has GL_ANYWHERE for both. */
struct gl_aim {
    int near; /* what the level asks */
    int socket;
    bool pinned;       /* it keeps its CPUs, whatever others want */
    bool has_all_gpus; /* several, and no other task has others */
};

struct gl_domains {
    int count;
    struct gl_domain *domain;
    struct gl_aim *aims; /* by task */
};

/*
 * Finds which GPUs each task uses, and so its aim. Starts each binding: with the task's present
 * CPUs, its GPU, and a cause if that GPU is nowhere. Returns false without memory.
 */
bool gl_domains_find(const struct gl_machine *machine, const struct gl_step *step,
                     struct gl_binding *bindings, struct gl_domains *domains);
void gl_domains_clear(struct gl_domains *domains);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sets of CPUs that tasks want to be in: NUMA nodes, sockets, and for a task with several GPUs
 * unions of those. Such unions may cut across each other; what two of them have in common, and
 * both together, are then domains too. So by Hall's theorem, tasks fit if no domain is overfull.
 */
#ifndef GL_BINDING_DOMAINS_H
#define GL_BINDING_DOMAINS_H

#include "binding/plan.h"

enum {
    GL_ANYWHERE = 0, /* the domain of all CPUs */
    GL_MAX_SEATS = 256,
};

struct gl_domain {
    struct gl_cpus cpus;
    int size;
    int outer_count;
    uint8_t outer[GL_MAX_SEATS]; /* the seats that hold it, itself too, but not GL_ANYWHERE */
    struct gl_cpus wanted; /* for the planner to gather the CPUs of the tasks that aim at it */
};

/* for (GL_EACH_OUTER(outer, &domain)), where *outer is an index. */
#define GL_EACH_OUTER(at, inner)                  \
    const uint8_t *at = (inner)->outer;           \
    (at) < (inner)->outer + (inner)->outer_count; \
    (at)++

/* Where a task wants to be. A task whose GPU is nowhere has GL_ANYWHERE for both. */
struct gl_aim {
    int near; /* what the level asks */
    int socket;
    bool pinned;       /* it keeps its CPUs, whatever others want */
    bool has_all_gpus; /* several, and no other task has others */
};

struct gl_domains {
    int count;
    int seat_count; /* tasks can be moved to the first so many; the rest only serve to judge */
    bool crossed;   /* some seats cut across each other */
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

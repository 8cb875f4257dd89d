/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps track of the processes below a task, and moves the workers among them beside their GPUs.
 * It sets an affinity only where it finds one that nobody chose: the task's own, Open MPI's
 * default, or one that it gave itself.
 */
#ifndef GL_WORKERS_WORKERS_H
#define GL_WORKERS_WORKERS_H

#include "binding/plan.h"
#include "workers/process.h"
#include "workers/rank.h"

struct gl_launch {
    const struct gl_machine *machine;
    enum gl_level level;
    enum gl_map map;
    struct gl_process process; /* the task, which is never moved */
    struct gl_task task;       /* its CPUs and GPUs */
    char *const *environment;  /* that it starts with */
};

enum gl_worker_state {
    GL_WORKER_PLACED,    /* it has the CPUs of its binding, local or not */
    GL_WORKER_KEPT,      /* the user or the program chose its CPUs */
    GL_WORKER_UNMATCHED, /* nothing says which GPU is its own */
};

struct gl_worker {
    enum gl_worker_state state;
    struct gl_rank rank;
    struct gl_binding binding; /* without a GPU, unless it was placed */
};

struct gl_workers;

/* tell() is called for each worker, and again if it changes its GPU. NULL without memory. */
struct gl_workers *gl_workers_create(const struct gl_launch *launch,
                                     void (*tell)(const struct gl_worker *worker, void *context),
                                     void *context);

/* A new process, which may be anyone's. */
void gl_workers_add(struct gl_workers *workers, pid_t pid);

/* Looks at the processes that are due. Returns the uptime at which the next is. */
int64_t gl_workers_look(struct gl_workers *workers);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A worker's place among those that its launcher started on this node, and so its GPU. */
#ifndef GL_WORKERS_RANK_H
#define GL_WORKERS_RANK_H

#include <sys/types.h>

#include "binding/visible.h"

enum gl_launcher {
    GL_LAUNCHER_TORCHRUN, /* and accelerate, which runs it */
    GL_LAUNCHER_DEEPSPEED,
    GL_LAUNCHER_OPEN_MPI,
    GL_LAUNCHER_MPICH,
    GL_LAUNCHER_COUNT,
};

struct gl_rank {
    enum gl_launcher launcher;
    int number;
    int count; /* at least 2: a lone worker is as good as its launcher */
};

/*
 * False if the environment is no worker's. A rank that is also in inherited, which may be NULL, was
 * handed down from elsewhere and does not count.
 */
bool gl_rank_of(char *const *environment, char *const *inherited, struct gl_rank *rank);

/* The nearest process above a worker that does not have its rank. */
pid_t gl_launcher_of(pid_t worker, const struct gl_rank *rank);

/* The GPUs that a process with this environment has, if it may open the devices that we may. */
void gl_visible_in(const struct gl_machine *machine, char *const *environment,
                   struct gl_visible *visible);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds a user's new processes without reading all of /proc. The kernel hands out ids in a circle
 * and tells the last one, so only those since the previous call can be new.
 */
#ifndef GL_WORKERS_NEW_PROCESSES_H
#define GL_WORKERS_NEW_PROCESSES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct gl_new_processes {
    int loadavg; /* open */
    pid_t last;
    pid_t highest;
    /* An id is taken a moment before its process exists, so an unused one is tried twice. */
    int missing_count;
    pid_t missing[64];
};

/* Those after this id are new. */
bool gl_new_processes_open(struct gl_new_processes *processes, pid_t after);

/* Calls each() for those that the caller may signal, in the order of their start. */
void gl_new_processes_list(struct gl_new_processes *processes,
                           void (*each)(pid_t pid, void *context), void *context);

#endif

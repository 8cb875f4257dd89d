/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Other processes of the same user, as /proc shows them. Each may end at any moment. */
#ifndef GL_WORKERS_PROCESS_H
#define GL_WORKERS_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "binding/cpus.h"

struct gl_process {
    pid_t pid;
    pid_t parent;
    int64_t start;    /* milliseconds since the boot */
    int64_t cpu_time; /* in clock ticks, outside the kernel */
    uintptr_t arguments_start, arguments_end;
};

/* Now, on the clock of gl_process.start. */
int64_t gl_uptime(void);

/* False once it has ended, even if nobody has waited for it yet. */
bool gl_process_read(pid_t pid, struct gl_process *process);

/*
 * Its "environ" or "cmdline" as of its last exec: a list that ends with NULL, and is one block for
 * free(). NULL if it cannot be read.
 */
char **gl_process_strings(pid_t pid, const char *file);

/* The affinity of one thread; a process's id stands for its first. */
bool gl_thread_cpus(pid_t thread, struct gl_cpus *cpus);

/* Moves the threads that have exactly the CPUs from. Returns false unless the first has. */
bool gl_process_move(pid_t pid, const struct gl_cpus *from, const struct gl_cpus *to);

/*
 * new_processes.c finds new ones without reading all of /proc. The kernel hands out ids in a circle
 * and tells the last one, so only those since the previous call can be new.
 */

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

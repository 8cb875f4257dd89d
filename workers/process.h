/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Another process of the same user, as /proc shows it. It may end at any moment. */
#ifndef GL_WORKERS_PROCESS_H
#define GL_WORKERS_PROCESS_H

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

/* A variable's value in such a list, or NULL. */
const char *gl_variable_in(char *const *environment, const char *name);

/* The affinity of one thread; a process's id stands for its first. */
bool gl_thread_cpus(pid_t thread, struct gl_cpus *cpus);

/* Moves the threads that have exactly the CPUs from. Returns false unless the first has. */
bool gl_process_move(pid_t pid, const struct gl_cpus *from, const struct gl_cpus *to);

#endif

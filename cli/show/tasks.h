/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A running job's tasks on this node, as the kernel has them. */
#ifndef GL_CLI_SHOW_TASKS_H
#define GL_CLI_SHOW_TASKS_H

#include <sys/types.h>

#include "binding/plan.h"

enum {
    GL_NO_STEP = -1, /* a batch script, or a shell in the job */
};

/* A plain value. */
struct gl_running_task {
    int step;
    int local_id;
    int local_count; /* the step's tasks on this node */
    int rank;
    int uses; /* which of its visible GPUs the plugin bound it to, or GL_ALL_VISIBLE */
    struct gl_task task;
};

struct gl_running_tasks {
    int count;
    struct gl_running_task *list; /* by step and local_id; the caller frees it */
};

/* Does nothing if that task is there already. */
void gl_running_tasks_add(struct gl_running_tasks *running, const struct gl_running_task *entry);

/* The job that this process runs in on a node, or 0. salloc's shell on a login node has none. */
uint32_t gl_own_job(void);

/* Of the process with this environment, which may be NULL. 0 and GL_NO_STEP if it has none. */
uint32_t gl_job_of(char *const *environment);
int gl_step_of(char *const *environment);

/* Whether that process may open the same GPUs as this one. */
bool gl_has_own_devices(char *const *environment);

/* The CPUs of all its threads. */
struct gl_cpus gl_process_cpus(pid_t pid);

void gl_read_own_task(const struct gl_machine *machine, struct gl_running_task *entry);

/* Adds the tasks of the job's steps, as far as /proc lets this user see them. */
void gl_read_job_tasks(const struct gl_machine *machine, uint32_t job,
                       struct gl_running_tasks *running);

#endif

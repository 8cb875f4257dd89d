/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A running job's tasks and workers on this node, as the kernel has them. */
#ifndef GL_CLI_SHOW_SHOW_H
#define GL_CLI_SHOW_SHOW_H

#include <json.h>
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

/*
 * gather.c. Under srun every task runs the command. Only a task can tell which GPUs it may open,
 * so they gather, and one of them draws the node.
 */

/*
 * Returns false if another task has taken this one's entry, and will draw it. Otherwise adds
 * the entries of the tasks that came, and gives up on the rest after some seconds.
 */
bool gl_gather_tasks(uint32_t job, const struct gl_running_task *self,
                     struct gl_running_tasks *running);

/* workers.c */

struct gl_running_worker {
    pid_t launcher;
    pid_t pid;
    int64_t cpu_time;
    int step;
    int rank;
    struct gl_task task; /* with only its own GPU, if that is known */
};

struct gl_running_workers {
    int count;
    struct gl_running_worker *list; /* by launcher and rank; the caller frees it */
};

void gl_read_job_workers(const struct gl_machine *machine, uint32_t job, enum gl_map map,
                         struct gl_running_workers *workers);

/* Prints a table for each launcher; or, given json, adds "workers" there. */
void gl_show_workers(const struct gl_machine *machine, enum gl_level level, uint32_t job,
                     const struct gl_running_workers *workers, struct json_object *json);

#endif

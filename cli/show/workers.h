/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A running job's workers on this node, as the kernel has them. */
#ifndef GL_CLI_SHOW_WORKERS_H
#define GL_CLI_SHOW_WORKERS_H

#include <json.h>

#include "cli/show/tasks.h"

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

void gl_read_job_workers(const struct gl_machine *machine, uint32_t job,
                         struct gl_running_workers *workers);

/* Prints a table for each launcher; or, given json, adds "workers" there. */
void gl_show_workers(const struct gl_machine *machine, enum gl_level level, uint32_t job,
                     const struct gl_running_workers *workers, struct json_object *json);

#endif

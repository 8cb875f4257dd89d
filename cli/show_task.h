/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A running job's tasks on this node, as the kernel has them. */
#ifndef GL_CLI_SHOW_TASK_H
#define GL_CLI_SHOW_TASK_H

#include "binding/plan.h"

enum {
    GL_NO_STEP = -1, /* a batch script, or a shell in the job */
};

/* A plain value. */
struct gl_sighting {
    int step;
    int local_id;
    int local_count; /* the step's tasks on this node */
    int rank;
    struct gl_task task;
};

struct gl_sightings {
    int count;
    struct gl_sighting *list; /* by step and local_id; the caller frees it */
};

/* Does nothing if that task is there already. */
void gl_sightings_add(struct gl_sightings *sightings, const struct gl_sighting *sighting);

/* The job that this process runs in on a node, or 0. salloc's shell on a login node has none. */
uint32_t gl_own_job(void);

void gl_sight_self(const struct gl_machine *machine, struct gl_sighting *sighting);

/* Adds the tasks of the job's steps, as far as /proc lets this user see them. */
void gl_sight_job(const struct gl_machine *machine, uint32_t job, struct gl_sightings *sightings);

#endif

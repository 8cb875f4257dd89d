/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a step's tasks on one node wait for each other between fork and exec. Only a task can see
 * which GPUs are its own, so each writes down what it has, task 0 plans for all, and each reads its
 * part. Nobody waits for longer than a limit, and all come to the same outcome.
 */
#ifndef GL_SPANK_BARRIER_H
#define GL_SPANK_BARRIER_H

#include "binding/plan.h"

enum {
    GL_BARRIER_SECONDS = 20
};

enum gl_outcome {
    GL_OUTCOME_OPEN,
    GL_OUTCOME_PLANNED,   /* the bindings are there */
    GL_OUTCOME_UNPLANNED, /* each task runs as Slurm bound it */
    GL_OUTCOME_FAILED,    /* no task is to run */
};

struct gl_barrier;

/* Before the fork. It lasts as long as the process. Returns NULL, with errno, without memory. */
struct gl_barrier *gl_barrier_create(int task_count);

struct gl_task *gl_barrier_tasks(struct gl_barrier *barrier);
struct gl_binding *gl_barrier_bindings(struct gl_barrier *barrier);

/* Task 0: waits until all others have arrived. Returns false at the time limit. */
bool gl_barrier_gather(struct gl_barrier *barrier);

/* Any other, its entry written: waits for the outcome. GL_OUTCOME_OPEN at the time limit. */
enum gl_outcome gl_barrier_wait(struct gl_barrier *barrier);

/*
 * The first to settle the barrier decides it, gets true, and must then call gl_barrier_release.
 * For anyone later, *outcome becomes what was decided.
 */
bool gl_barrier_settle(struct gl_barrier *barrier, enum gl_outcome *outcome);
void gl_barrier_release(struct gl_barrier *barrier);

#endif

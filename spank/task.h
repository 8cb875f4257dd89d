/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In a task, as its user, between fork and exec. */
#ifndef GL_SPANK_TASK_H
#define GL_SPANK_TASK_H

#include <slurm/spank.h>

#include "binding/plan.h"
#include "spank/choice.h"

/*
 * barrier.c. Only a task can see which GPUs are its own, so each writes down what it has, task 0
 * plans for all, and each reads its part. Nobody waits past a limit, and all get the same outcome.
 */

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

/* task.c: what a task has, and its part of the plan. */

void gl_task_observe(spank_t spank, const struct gl_machine *machine, struct gl_task *task);

/* Its CPUs, its memory and its variables. Returns false, with the cause, if the kernel refuses. */
bool gl_task_apply(spank_t spank, const struct gl_choice *choice, const struct gl_machine *machine,
                   const struct gl_task *task, const struct gl_binding *binding,
                   struct gl_message *error);

/* In a batch script: sets SLURM_TASKS_PER_NODE, by which a bare mpirun counts its ranks. */
void gl_task_count_one_per_node(spank_t spank);

/* follower.c: last of all, the follower for workers that the task may start. */

/* Does nothing unless the task has several GPUs, and its CPUs are the plugin's to bind. */
void gl_task_follow_workers(spank_t spank, const struct gl_choice *choice,
                            const struct gl_machine *machine, const struct gl_task *task,
                            const struct gl_binding *binding);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The step that `plan` supposes: its tasks as Slurm would start them, before any is moved. */
#ifndef GL_CLI_PLAN_STEP_H
#define GL_CLI_PLAN_STEP_H

#include "binding/plan.h"

/* 0 and the empty set stand for what was not given. */
struct gl_supposed {
    int tasks;
    int cpus_per_task;
    int gpu_count;
    int gpus_per_task;
    int threads_per_core;
    bool exclusive;
    struct gl_cpus cpus;
    struct gl_cpus gpus;
};

/*
 * Fills the CPUs and tasks of *step, and returns the tasks for the caller to free. Returns NULL,
 * with the cause, if the machine cannot hold the step. Where nothing says which CPUs the step has,
 * and even shares of the node do not fit on the nearest CPUs of its GPUs, it sets cpus_per_task.
 */
struct gl_task *gl_suppose_step(const struct gl_machine *machine, struct gl_supposed *supposed,
                                struct gl_step *step, struct gl_message *error);

#endif

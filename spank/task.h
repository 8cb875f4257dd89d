/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In a task, as its user, just before exec: what it has, and carrying out its part of a plan. */
#ifndef GL_SPANK_TASK_H
#define GL_SPANK_TASK_H

#include <slurm/spank.h>

#include "binding/plan.h"
#include "spank/choice.h"

void gl_task_observe(spank_t spank, const struct gl_machine *machine, struct gl_task *task);

/* Its CPUs, its memory and its variables. Returns false, with the cause, if the kernel refuses. */
bool gl_task_apply(spank_t spank, const struct gl_choice *choice, const struct gl_machine *machine,
                   const struct gl_task *task, const struct gl_binding *binding,
                   struct gl_message *error);

/* In a batch script: sets SLURM_TASKS_PER_NODE, by which a bare mpirun counts its ranks. */
void gl_task_count_one_per_node(spank_t spank);

#endif

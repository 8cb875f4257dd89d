/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In a task, as its user, last before exec: the follower for workers that the task may start. */
#ifndef GL_SPANK_FOLLOWER_H
#define GL_SPANK_FOLLOWER_H

#include <slurm/spank.h>

#include "binding/plan.h"
#include "spank/choice.h"

/* Does nothing unless the task has several GPUs, and its CPUs are the plugin's to bind. */
void gl_task_follow_workers(spank_t spank, const struct gl_choice *choice,
                            const struct gl_machine *machine, const struct gl_task *task,
                            const struct gl_binding *binding);

#endif

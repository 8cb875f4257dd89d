/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Under srun every task runs the command. Only a task can tell which GPUs it may open, so they
 * gather, and one of them draws the node.
 */
#ifndef GL_CLI_SHOW_GATHER_H
#define GL_CLI_SHOW_GATHER_H

#include "cli/show/tasks.h"

/*
 * Returns false if another task has taken this one's entry, and will draw it. Otherwise adds
 * the entries of the tasks that came, and gives up on the rest after some seconds.
 */
bool gl_gather_tasks(uint32_t job, const struct gl_running_task *self,
                     struct gl_running_tasks *running);

#endif

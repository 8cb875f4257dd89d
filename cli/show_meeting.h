/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Under srun every task runs the command. Only a task can tell which GPUs it may open, so they
 * meet, and one of them draws the node.
 */
#ifndef GL_CLI_SHOW_MEETING_H
#define GL_CLI_SHOW_MEETING_H

#include "cli/show_task.h"

/*
 * Returns false if another task has taken this one's sighting, and will draw it. Otherwise adds
 * the sightings of the tasks that came, and gives up on the rest after some seconds.
 */
bool gl_meet_tasks(uint32_t job, const struct gl_sighting *self, struct gl_sightings *sightings);

#endif

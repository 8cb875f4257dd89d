/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In slurmstepd: a step's way from the choice to bound tasks, in the order of these calls. */
#ifndef GL_SPANK_STEP_H
#define GL_SPANK_STEP_H

#include <slurm/spank.h>

#include "common/arguments.h"

/* As root. It reads a few variables; if they ask for nothing, the other two return at once. */
void gl_step_choose(spank_t spank, const struct gl_arguments *arguments);

/* With the user's rights, before the fork: reads the hardware, once for all tasks. */
void gl_step_prepare(spank_t spank);

/* As the user, in each task. Where strict ends the step, it does not return. */
void gl_step_bind_task(spank_t spank);

#endif

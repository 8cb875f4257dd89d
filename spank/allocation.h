/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job and a step own on this node, which can be more than their tasks were given. */
#ifndef GL_SPANK_ALLOCATION_H
#define GL_SPANK_ALLOCATION_H

#include <slurm/spank.h>

#include "binding/plan.h"

/* Call it in a task. Sets step->cpus from step->tasks and Slurm's list of the step's cores. */
void gl_allocation_find(spank_t spank, const struct gl_machine *machine, struct gl_step *step);

/* Whether the job has all of the node's cores, or all of its GPUs. */
bool gl_allocation_is_whole(spank_t spank, const struct gl_machine *machine);

/* A quick test before that one, which needs no topology: false if the job is surely not such. */
bool gl_allocation_may_be_whole(spank_t spank);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the entry points call. */
#ifndef GL_SPANK_PLUGIN_H
#define GL_SPANK_PLUGIN_H

#include <slurm/spank.h>
#include <stdbool.h>

#include "common/arguments.h"
#include "common/tag.h"

/* client.c, in srun, sbatch and salloc: takes the user's choice to the controller and nodes. */

/* Before the options are read: drops what a parent job or step left in the environment. */
void gl_client_start(void);

/* --gpu-locality. A wrong value is told to the user. */
bool gl_client_take_option(const char *value);

/* After the options of each part of a job are read. Fails on a wrong SLURM_GPU_LOCALITY. */
bool gl_client_submit(spank_t spank, const struct gl_arguments *arguments);

/* In srun, once it has a job: gives a step with GPUs its job's tag. */
void gl_client_launch(spank_t spank);

/* sizes.c: keeps variables such as SLURM_CPUS_PER_TASK true to the sizes that a rule gave. */

/* In a client that makes a new job: that job is not to inherit its parent's. */
void gl_sizes_forget(void);

/*
 * In srun: sets what salloc or srun would have set, had the tag's sizes been typed. Before srun
 * reads its options, its step then has them too.
 */
void gl_sizes_export(const struct gl_tag *tag);

/* In a batch script's task: drops or corrects those of a size that was since taken back. */
void gl_sizes_correct(spank_t spank);

/* step.c, in slurmstepd: a step's way from the choice to bound tasks. */

/*
 * As root. It reads a few variables; if they ask for nothing, the other two return at once.
 * It may ask the controller, which user_init must not: from 23.02, an RPC there kills slurmstepd.
 */
void gl_step_choose(spank_t spank, const struct gl_arguments *arguments);

/* With the user's rights, before the fork: reads the hardware, once for all tasks. */
void gl_step_prepare(spank_t spank);

/* As the user, in each task. Where strict ends the step, it does not return. */
void gl_step_bind_task(spank_t spank);

#endif

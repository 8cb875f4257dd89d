/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In srun, sbatch and salloc: takes the user's choice to the controller and to the nodes. */
#ifndef GL_SPANK_CLIENT_H
#define GL_SPANK_CLIENT_H

#include <slurm/spank.h>
#include <stdbool.h>

#include "common/arguments.h"

/* Before the options are read: drops what a parent job or step left in the environment. */
void gl_client_start(void);

/* --gpu-locality. A wrong value is told to the user. */
bool gl_client_take_option(const char *value);

/* After the options of each part of a job are read. Fails on a wrong SLURM_GPU_LOCALITY. */
bool gl_client_submit(spank_t spank, const struct gl_arguments *arguments);

/* In srun, once it has a job: gives a step with GPUs its job's tag. */
void gl_client_launch(spank_t spank);

#endif

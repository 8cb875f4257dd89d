/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps Slurm's variables, such as SLURM_CPUS_PER_TASK, true to the sizes that a rule filled in. */
#ifndef GL_SPANK_SIZES_H
#define GL_SPANK_SIZES_H

#include <slurm/spank.h>

#include "common/tag.h"

/* In a client that makes a new job: that job is not to inherit its parent's. */
void gl_sizes_forget(void);

/*
 * In srun: sets what salloc or srun would have set, had the tag's sizes been typed. Before srun
 * reads its options, its step then has them too.
 */
void gl_sizes_export(const struct gl_tag *tag);

/* In a batch script's task: drops or corrects those of a size that was since taken back. */
void gl_sizes_correct(spank_t spank);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spells the GPU options as the TRES strings that a release of sbatch sends. */
#ifndef GL_CLI_SBATCH_TRES_H
#define GL_CLI_SBATCH_TRES_H

#include "cli/sbatch_job.h"

/* Sets cpus_per_task too, where --tres-per-task gives it. */
bool gl_sbatch_spell_tres(uint32_t release, const struct gl_sbatch_options *options,
                          struct gl_sbatch_job *job, struct gl_message *error);

#endif

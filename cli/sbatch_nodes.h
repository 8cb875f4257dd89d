/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counts of nodes and tasks that sbatch derives from each other, and from a node list. */
#ifndef GL_CLI_SBATCH_NODES_H
#define GL_CLI_SBATCH_NODES_H

#include "cli/sbatch_job.h"

/* Sets the node lists of the job too, which may name files. */
bool gl_sbatch_derive_nodes(const struct gl_sbatch *sbatch, const struct gl_sbatch_options *options,
                            struct gl_sbatch_job *job, struct gl_message *error);

#endif

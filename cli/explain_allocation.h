/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the GPUs that Slurm gave a running job lie on the sockets of its nodes. */
#ifndef GL_CLI_EXPLAIN_ALLOCATION_H
#define GL_CLI_EXPLAIN_ALLOCATION_H

#include <slurm/slurm.h>

#include "rules/cluster/cluster.h"

/*
 * The most sockets on any of its nodes, or 0 if that is not known. The job must have been loaded
 * with SHOW_DETAIL. cluster may be NULL.
 */
unsigned gl_gpu_sockets_of(const slurm_job_info_t *job, const struct gl_cluster *cluster);

#endif

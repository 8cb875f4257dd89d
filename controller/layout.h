/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the Layout= of a node: its GPUs as in Gres=, but with an entry for each socket. */
#ifndef GL_CONTROLLER_LAYOUT_H
#define GL_CONTROLLER_LAYOUT_H

#include "common/pool.h"
#include "rules/cluster/cluster.h"
#include "rules/cluster/tres.h"

/* The count after the last socket's is of GPUs that Slurm ties to no socket. */
struct gl_socket_counts {
    uint64_t gpus[GL_MAX_SOCKETS + 1];
};

/* Counts the GPUs of one entry of Gres=, starting from zero. Returns false if it cannot. */
typedef bool gl_count_gpus_fn(const struct gl_tres *gpus, void *context,
                              struct gl_socket_counts *counts);

/* In the pool. NULL if there is no GPU, a count failed or the pool is exhausted. */
const char *gl_layout_of(const char *gres, gl_count_gpus_fn *count, void *context,
                         struct gl_pool *pool);

#endif

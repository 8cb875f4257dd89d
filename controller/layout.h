/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the Layout= of a node: its GPUs as in Gres=, but socket by socket, in their order. */
#ifndef GL_CONTROLLER_LAYOUT_H
#define GL_CONTROLLER_LAYOUT_H

#include "common/pool.h"
#include "rules/cluster/cluster.h"
#include "rules/cluster/tres.h"

struct gl_layout;

/* Appends the next GPUs. GL_MAX_SOCKETS stands for those that Slurm ties to no socket. */
void gl_layout_add(struct gl_layout *layout, uint64_t socket, uint64_t gpus);

/* Adds the GPUs of one entry of Gres=. Returns false if it cannot. */
typedef bool gl_count_gpus_fn(const struct gl_tres *gpus, void *context, struct gl_layout *layout);

/* In the pool. NULL if there is no GPU, a count failed or the pool is exhausted. */
const char *gl_layout_of(const char *gres, gl_count_gpus_fn *count, void *context,
                         struct gl_pool *pool);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One kind of node: built from what Slurm says of it, and asked what it has. */
#ifndef GL_RULES_CLUSTER_SHAPE_H
#define GL_RULES_CLUSTER_SHAPE_H

#include "rules/cluster/cluster.h"
#include "rules/cluster/shapes_file.h"
#include "rules/conf/rules.h"

/* A whole GPU has this many compute slices under MIG. */
enum {
    GL_MIG_SLICES = 7
};

/*
 * Slurm's Gres names the sockets that have GPUs, but not how many each has. Without a layout they
 * are taken to be even. The correction, which may be NULL, wins if it fits the node. The shape
 * points into the pool and at the facts' strings. It fails with a cause, or with the pool
 * exhausted.
 */
bool gl_shape_build(const struct gl_node_facts *facts, const struct gl_correction *correction,
                    struct gl_pool *pool, struct gl_shape *shape, struct gl_message *error);

/*
 * Cuts a copy of a shape down to a list of cores such as "0-3,16". With some_gres, the sockets of
 * its GRES become unknown. Returns false if memory runs out.
 */
bool gl_shape_keep_cores(struct gl_shape *shape, const char *cores, bool some_gres,
                         struct gl_pool *pool);

bool gl_shape_equal(const struct gl_shape *a, const struct gl_shape *b);

/* Whether a request for name:type can get this GRES. An empty type takes any. */
bool gl_gres_matches(const struct gl_gres *gres, struct gl_span name, struct gl_span type);

uint64_t gl_shape_count(const struct gl_shape *shape, struct gl_span name, struct gl_span type);
uint64_t gl_shape_gpus(const struct gl_shape *shape, struct gl_span type);

/* On a node of one socket all of it lies there, whether or not gres.conf says so. */
uint64_t gl_shape_on_socket(const struct gl_shape *shape, struct gl_span name, struct gl_span type,
                            uint32_t socket);
uint64_t gl_shape_gpus_on(const struct gl_shape *shape, struct gl_span type, uint32_t socket);

/*
 * The CPUs that a job with so many GPUs can have, on the node and on one socket. Under
 * RestrictedCoresPerGPU, each GPU that it does not take keeps some cores from it.
 */
uint64_t gl_shape_cpus_for(const struct gl_shape *shape, uint64_t gpus);
uint64_t gl_shape_socket_cpus_for(const struct gl_shape *shape, uint32_t socket, uint64_t gpus);

/* The sockets that have a CPU left for jobs. */
uint32_t gl_shape_cpu_sockets(const struct gl_shape *shape);

/* How many sockets have at least so many GPUs of this type, and how many have any. */
uint32_t gl_shape_sockets_with(const struct gl_shape *shape, struct gl_span type, uint64_t gpus);
uint32_t gl_shape_gpu_sockets(const struct gl_shape *shape, struct gl_span type);

/* A MIG slice's part of a GPU, in slices, from a type such as "a100_3g.20gb". */
uint32_t gl_gres_slices(const struct gl_gres *gres);

/* Cards, however MIG has cut them. */
uint64_t gl_shape_cards(const struct gl_shape *shape);

/* Stands in where no node is known, so that the caps hold even then. */
extern const struct gl_shape gl_any_shape;

#endif

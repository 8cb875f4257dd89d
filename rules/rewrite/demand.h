/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The normal form of a request: what it needs, however that was spelled. */
#ifndef GL_RULES_REWRITE_DEMAND_H
#define GL_RULES_REWRITE_DEMAND_H

#include "common/message.h"
#include "common/span.h"
#include "rules/cluster/request.h"

/* Past these, a request is left alone. They keep every product of two counts within 64 bits. */
enum {
    GL_MAX_OTHER_GRES = 8,
    GL_MAX_COUNT = 1 << 24
};
#define GL_MAX_MEMORY (UINT64_C(1) << 32) /* MiB */

enum gl_scope {
    GL_PER_JOB,
    GL_PER_NODE,
    GL_PER_SOCKET,
    GL_PER_TASK,
    GL_SCOPE_COUNT,
};

/* A GRES that is not a GPU. */
struct gl_other_gres {
    struct gl_span name;
    struct gl_span type;
    uint64_t per_job;
    uint64_t per_node;
    uint64_t per_task;
};

/* A count is 0 where the request leaves it to the scheduler. */
struct gl_demand {
    bool wants_gpus;
    bool wants_gpu_share;           /* shards or MPS */
    struct gl_span gpu_type;        /* empty if untyped */
    bool mixes_gpu_types;           /* then the counts are sums, and gpu_type is empty */
    uint64_t asked[GL_SCOPE_COUNT]; /* the GPUs as they were spelled */
    uint32_t gpus;                  /* in the whole job */
    uint32_t gpus_per_node;
    uint32_t gpus_per_task;
    uint32_t min_nodes; /* at least 1 */
    uint32_t max_nodes;
    uint32_t tasks;
    uint32_t cpus_per_gpu;
    uint64_t mem_per_gpu; /* MiB */
    size_t other_count;
    struct gl_other_gres other[GL_MAX_OTHER_GRES];
};

/* Returns false, with the cause, for a request that we do not understand. */
bool gl_demand_of(const struct gl_request *request, struct gl_demand *demand,
                  struct gl_message *error);

/*
 * The last part of that: the counts that follow from the others, as the controller derives them.
 * It reads none of the request's texts. Returns false if a count is far too large.
 */
bool gl_demand_derive(const struct gl_request *request, struct gl_demand *demand);

/*
 * Slurm also has a total of CPUs. Where no other count explains it, as from slurmrestd or after
 * "scontrol update", it becomes a least count for each node.
 */
void gl_demand_add_total_cpus(struct gl_request *request, uint32_t total);

#endif

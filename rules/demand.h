/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The normal form of a request: what it needs, however that was spelled. */
#ifndef GL_RULES_DEMAND_H
#define GL_RULES_DEMAND_H

#include "rules/message.h"
#include "rules/request.h"
#include "rules/span.h"

/* A count is 0 where the request leaves it to the scheduler. */
struct gl_demand {
    bool wants_gpus;
    bool wants_gpu_share;    /* shards or MPS */
    struct gl_span gpu_type; /* empty if untyped */
    uint32_t gpus;           /* in the whole job */
    uint32_t gpus_per_node;
    uint32_t gpus_per_task;
    uint32_t min_nodes; /* at least 1 */
    uint32_t max_nodes;
    uint32_t tasks;
    uint32_t cpus_per_gpu;
    uint64_t mem_per_gpu; /* MiB */
};

/* Returns false, with the cause, for a request that we do not understand. */
bool gl_demand_of(const struct gl_request *request, struct gl_demand *demand,
                  struct gl_message *error);

#endif

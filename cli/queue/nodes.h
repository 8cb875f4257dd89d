/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cluster's nodes, and what is free on each of them now. */
#ifndef GL_CLI_QUEUE_NODES_H
#define GL_CLI_QUEUE_NODES_H

#include <slurm/slurm.h>

#include "rules/cluster/cluster.h"

struct gl_free {
    uint32_t cpus;
    uint32_t gpus;
    uint64_t memory;       /* MiB; all of it where Slurm does not count memory */
    const char *gres_used; /* may be NULL */
    bool in_service;
};

struct gl_node_state {
    struct gl_cluster *cluster; /* NULL if the nodes are not to be had, as under PrivateData */
    struct gl_free *free;       /* for each of the cluster's nodes */
    node_info_msg_t *answer;
    bool assumes_even; /* where gres.conf does not say: as many GPUs on each socket, in order */
};

/* Call gl_connect first. Returns false with the cause; the state is then empty, and still of use.
 */
bool gl_node_state_load(struct gl_node_state *state, const slurm_conf_t *conf,
                        struct gl_message *error);
void gl_node_state_clear(struct gl_node_state *state);

static inline const struct gl_free *gl_free_on(const struct gl_node_state *state,
                                               const struct gl_node *node)
{
    return &state->free[node - state->cluster->nodes];
}

static inline uint32_t gl_stranded_gpus(const struct gl_free *free)
{
    return free->cpus && free->memory ? 0 : free->gpus;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes that have a GPU free at one moment, and what is in use on each. */
#ifndef GL_RULES_CLUSTER_ROOM_H
#define GL_RULES_CLUSTER_ROOM_H

#include "rules/cluster/cluster.h"

struct gl_free_node {
    const char *name;
    const char *gres_used;        /* as Slurm writes it: "gpu:a100:2(IDX:0,3),nic:0" */
    const struct gl_group *group; /* NULL if the cluster lacks the node */
    uint64_t used_memory;         /* these three include what is claimed */
    uint32_t used_cpus;
    uint32_t used_gpus;
    uint32_t claimed_gpus;
    bool required; /* marks for one job's --nodelist and --exclude */
    bool excluded;
};

/* All zero is an empty one. */
struct gl_room {
    struct gl_free_node *nodes;
    size_t count;
    struct gl_pool pool;
};

/* What a job takes on each of its nodes. */
struct gl_node_share {
    uint64_t memory;
    uint32_t cpus;
    uint32_t gpus;
};

/* The GPUs of a type, or of any if that is empty, in a node's Gres or GresUsed. */
uint32_t gl_node_gres_gpus(const char *list, struct gl_span type);

/* Before any other use, and again once the cluster has been replaced. */
void gl_room_attach(struct gl_room *room, const struct gl_cluster *cluster);

struct gl_free_node *gl_room_find(const struct gl_room *room, const char *name);

bool gl_free_node_takes(const struct gl_free_node *node, struct gl_span gpu_type,
                        const struct gl_node_share *share);

/* Whether the node's reservations leave a job outside them that many CPUs. */
bool gl_free_node_is_open(const struct gl_free_node *node, uint64_t cpus);

void gl_free_node_claim(struct gl_free_node *node, const struct gl_node_share *share);

#endif

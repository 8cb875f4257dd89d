/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a job could run, whatever its size: partitions, nodes, and the limits that hold there. */
#ifndef GL_RULES_CLUSTER_CANDIDATES_H
#define GL_RULES_CLUSTER_CANDIDATES_H

#include "rules/cluster/cluster.h"
#include "rules/cluster/request.h"

/*
 * One way in which Slurm may run the job: a partition, a reservation, a QOS, and --constraint or
 * --prefer. A magnetic reservation is none: it adds no node that the partition lacks.
 */
struct gl_candidate {
    const struct gl_partition *partition; /* only a name, if the cluster does not know it */
    const char *qos;                      /* one name, or NULL */
    struct gl_node_set *sets;             /* the caller may change them */
    size_t set_count;
    bool preferred;    /* its nodes are those of --prefer */
    uint32_t required; /* how many nodes --nodelist requires */
    bool open_list;    /* that list may bring nodes that it does not name */
    bool uncertain;    /* Slurm may keep the job from some of the sets, and we cannot tell which */
    const struct gl_reservation *reservation; /* NULL unless it keeps the job to its nodes */
    const char *reservation_name;             /* also of one that does not; or NULL */
    struct gl_candidate_limits *limits;       /* NULL where accounting can stop no job */
};

/* A job with the same part on each of its nodes. */
struct gl_usage {
    uint64_t nodes;
    uint64_t cpus;   /* on each node, as Slurm charges them */
    uint64_t memory; /* on each node, MiB */
    uint64_t gpus;   /* on each node */
};

/*
 * Finds every candidate, in memory from the pool, and returns their count: at least 1, or 0 if
 * memory runs out or there are over 16,384. They borrow the request's strings. cluster may be NULL.
 * most_nodes is the most that the job can get, or 0 if that is open; it tells whether --nodelist
 * leaves room for other nodes.
 */
size_t gl_candidates_find(const struct gl_cluster *cluster, gl_hostlist_fn *hostlist,
                          const struct gl_request *request, uint32_t most_nodes,
                          struct gl_pool *pool, struct gl_candidate **candidates);

/* Whether the limits of the QOS, the association and the reservation ever let such a job start. */
bool gl_candidate_allows(const struct gl_candidate *candidate, const struct gl_usage *usage);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Node shapes, partitions and reservations, as Slurm's scheduler sees them. */
#ifndef GL_RULES_CLUSTER_CLUSTER_H
#define GL_RULES_CLUSTER_CLUSTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/message.h"
#include "common/pool.h"
#include "common/span.h"
#include "rules/cluster/limits.h"

enum {
    GL_MAX_SOCKETS = 32
};

/*
 * Calls each() for every name of a Slurm host list such as "gpu[01-04],fat1", until it returns
 * false. Returns false then, or if the list is malformed. The adapters supply it, from libslurm.
 */
typedef bool gl_hostlist_fn(const char *list, bool (*each)(const char *name, void *context),
                            void *context);

/* One entry of a node's Gres=. */
struct gl_gres {
    const char *name; /* "gpu", "shard", "nic" */
    const char *type; /* "" if it has none */
    uint64_t count;
    bool located; /* whether Slurm knows its sockets */
    bool exact;   /* whether on_socket was told, rather than taken to be even */
    uint16_t on_socket[GL_MAX_SOCKETS];
};

/*
 * A kind of hardware. CPUs and memory are less what is reserved for the system. In a reservation of
 * cores, a node has a shape with those cores alone. A socket is what Slurm calls one: under
 * l3cache_as_socket a GPU may be beside several, and lies on the first, as Slurm counts it.
 */
struct gl_shape {
    size_t index; /* in the cluster's shapes */
    uint32_t sockets;
    uint32_t cores_per_socket;
    uint32_t cpus_per_core;
    uint32_t cpus;
    uint32_t socket_cpus[GL_MAX_SOCKETS];
    uint64_t memory; /* MiB */
    uint32_t gpus;
    size_t gres_count;
    const struct gl_gres *gres;
    const char *gres_text; /* as Slurm wrote it */
    const char *layout;    /* the GPUs of gres_text, socket by socket in their order; or NULL */
    const char *nodes;     /* a host list of all the nodes of this shape */
    uint32_t restricted_cores_per_gpu; /* cores that only a job with that GPU may use */
    struct gl_shape *unreserved; /* the least that a reservation of cores leaves of one; or NULL */
};

enum gl_reserved {
    GL_NOT_RESERVED,
    GL_RESERVED_CORES,
    GL_RESERVED_WHOLE
};

/* Nodes that are alike in shape, features, partitions and health. */
struct gl_group {
    const struct gl_shape *shape;
    const char *features;      /* comma list */
    const char *partitions;    /* comma list */
    bool down;                 /* or drained: it takes no job until an admin acts */
    enum gl_reserved reserved; /* for other jobs, now; a node set counts any such as down */
    uint32_t nodes;
};

/* What its reservations leave of such a node to other jobs, or NULL. */
static inline const struct gl_shape *gl_group_open_shape(const struct gl_group *group)
{
    if (group->reserved == GL_RESERVED_CORES)
        return group->shape->unreserved;
    return group->reserved ? NULL : group->shape;
}

/* So many nodes of one shape. */
struct gl_node_set {
    const struct gl_shape *shape;
    uint32_t nodes;
    uint32_t down;     /* of those nodes */
    uint32_t required; /* of those nodes, how many a job's --nodelist names */
};

/* Limits and defaults are 0 where there is none; slurm.conf's own are folded in. */
struct gl_partition {
    const char *name;
    bool is_default;
    bool whole_nodes;      /* OverSubscribe=EXCLUSIVE, or select/linear */
    bool whole_cores;      /* CR_Core or CR_Socket: a job's CPUs are rounded up to cores */
    bool whole_sockets;    /* CR_Socket */
    bool task_per_core;    /* CR_ONE_TASK_PER_CORE */
    bool least_loaded;     /* CR_LLN, or LLN=YES */
    bool on_switches;      /* topology/tree */
    bool checks_new_jobs;  /* EnforcePartLimits, of either kind */
    bool counts_memory;    /* CR_*_Memory */
    bool no_tres;          /* not select/cons_tres: Slurm refuses all but --gres */
    bool closed;           /* DRAIN or INACTIVE: it takes no new job */
    const char *alternate; /* these three may be NULL */
    const char *qos;
    const char *billing_weights;
    struct gl_access access;
    uint32_t default_time; /* minutes */
    uint32_t max_time;
    uint32_t min_nodes;
    uint32_t max_nodes;
    uint32_t max_cpus_per_node;
    uint32_t max_cpus_per_socket;
    uint32_t def_cpus_per_gpu;
    uint64_t def_mem_per_gpu;
    uint64_t def_mem_per_cpu;
    uint64_t def_mem_per_node;
    uint64_t max_mem_per_cpu;
    uint64_t max_mem_per_node;
    size_t set_count;
    const struct gl_node_set *sets;
};

struct gl_node {
    const char *name;
    const struct gl_group *group;
};

struct gl_node_table {
    size_t group_count;
    const struct gl_group *groups;
    size_t node_count;
    const struct gl_node *nodes; /* sorted by name */
};

struct gl_reservation {
    const char *name;
    const char *partition; /* or NULL */
    bool any_nodes;        /* FLEX or ANY_NODES: its jobs may also run outside it */
    bool replaces_nodes;   /* REPLACE: Slurm swaps its nodes for others as they are used */
    bool cores_unknown; /* it has only some cores of its nodes, and Slurm does not yet tell which */
    uint64_t cpus;
    struct gl_node_table table;
};

struct gl_cluster {
    uint32_t slurm_release; /* 2205, 2411: what the scheduler accepts depends on it */
    bool allows_core_spec;  /* AllowSpecResourcesUsage; without it Slurm ignores --core-spec */
    bool enforces_all_partitions; /* EnforcePartLimits=ALL */
    bool enforces_limits;         /* AccountingStorageEnforce */
    bool has_def_mem_per_gpu;     /* in some partition */
    bool has_max_mem_per_cpu;     /* the same */
    enum gl_billing billing;
    gl_limits_fn *limits; /* the adapter sets it; without it no limit is known */
    size_t reservation_count;
    const struct gl_reservation *reservations;
    size_t partition_count;
    const struct gl_partition *partitions;
    size_t shape_count;
    struct gl_shape **shapes;
    size_t group_count;
    const struct gl_group *groups;
    size_t node_count;
    const struct gl_node *nodes; /* sorted by name */
    struct gl_pool pool;         /* owns all of it */
};

struct gl_rules;

/*
 * Parses the text that gl_controller_shapes writes, which is also the snapshot on disk.
 * rules, which may be NULL, gives NodeName= corrections; the cluster keeps no pointer into it or
 * into the text. On failure returns NULL, with the line and the cause in *error.
 */
struct gl_cluster *gl_cluster_parse(struct gl_span text, const struct gl_rules *rules,
                                    gl_hostlist_fn *hostlist, struct gl_message *error);
void gl_cluster_destroy(struct gl_cluster *cluster);

/* An empty name finds the default partition. They return NULL if there is none. */
const struct gl_partition *gl_cluster_partition(const struct gl_cluster *cluster,
                                                struct gl_span name);
/* The next in a list that it knows. The cluster may be NULL. */
const struct gl_partition *gl_next_partition(const struct gl_cluster *cluster,
                                             struct gl_span *names);
const struct gl_node *gl_cluster_node(const struct gl_cluster *cluster, const char *name);
const struct gl_reservation *gl_cluster_reservation(const struct gl_cluster *cluster,
                                                    struct gl_span name);

/* The most CPUs that a job could have of the whole partition. */
uint64_t gl_partition_cpus(const struct gl_partition *partition);

struct gl_node_table gl_cluster_table(const struct gl_cluster *cluster);
const struct gl_node *gl_node_table_find(const struct gl_node_table *table, const char *name);

/* For qsort and bsearch, on any struct that begins with a name. */
int gl_compare_names(const void *a, const void *b);

/* For the parser: the cluster's own copy. NULL with the cause, or with its pool exhausted. */
const struct gl_shape *gl_cluster_add_shape(struct gl_cluster *cluster,
                                            const struct gl_shape *shape, struct gl_message *error);

/* The parser's last step. The lines of one reservation stand together, in the cluster's pool. */
struct gl_reservation_facts;
bool gl_cluster_add_reservations(struct gl_cluster *cluster,
                                 const struct gl_reservation_facts *lines, size_t line_count,
                                 gl_hostlist_fn *hostlist, struct gl_message *error);

/* Counts nodes of a group into an array that has a place for each of the cluster's shapes. */
void gl_node_set_add(struct gl_node_set *by_shape, const struct gl_group *group, uint32_t nodes);

/* Drops the entries that have no nodes, and returns how many are left. */
size_t gl_node_set_compact(struct gl_node_set *sets, size_t count);

#endif

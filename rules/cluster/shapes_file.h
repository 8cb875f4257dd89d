/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines of a shapes file. It is written as slurm.conf is, and is a stored format:
 *
 *     ShapesFormat=2 Slurm=2411
 *     PartitionName=gpu Default=1 WholeCores=1 CountsMemory=1 DefMemPerCpu=2048
 *     NodeName=g[1-2] Sockets=2 CoresPerSocket=8 Cpus=32 Memory=64000 Gres=gpu:a100:4(S:0-1) \
 *         Layout=gpu:a100:3(S:0),gpu:a100:1(S:1) Features=ib Partitions=gpu
 *     ReservationName=course Partition=gpu Nodes=g2 Cores=0-3
 *     End=1
 *
 * A key that is left out is 0 or empty. The last line shows that nothing was cut off.
 * Format 2 only adds keys to format 1.
 */
#ifndef GL_RULES_CLUSTER_SHAPES_FILE_H
#define GL_RULES_CLUSTER_SHAPES_FILE_H

#include <stdio.h>

#include "common/pool.h"
#include "rules/cluster/cluster.h"
#include "rules/conf/scanner.h"

enum {
    GL_SHAPES_FORMAT = 2,
    GL_SHAPES_MAX_BYTES = 64 << 20
};

/* Nodes as Slurm describes them. */
struct gl_node_facts {
    const char *names; /* a host list */
    uint32_t sockets;
    uint32_t cores_per_socket;
    uint32_t cpus;
    uint32_t reserved_cores;   /* CoreSpecCount */
    const char *reserved_cpus; /* CpuSpecList */
    uint64_t memory;           /* less MemSpecLimit */
    const char *gres;          /* several entries may share a type */
    const char *layout;        /* the GPUs again, an entry for each socket; or NULL */
    uint32_t restricted_cores_per_gpu;
    const char *features;
    const char *partitions;
    bool down;
};

/* A reservation has a line for each set of nodes on which it has the same cores. */
struct gl_reservation_facts {
    const char *name;
    const char *partition;
    const char *nodes; /* a host list */
    const char *cores; /* NULL for whole nodes, and until Slurm has saved a new reservation */
    uint32_t cpus;     /* of the whole reservation */
    bool active;       /* it has begun, and not ended */
    bool some_gres;    /* it has only some of their GRES, and Slurm does not tell which */
    bool any_nodes;
    bool replaces_nodes;
};

/* Only one of the five kinds of line is filled in. */
struct gl_shapes_line {
    uint32_t format;
    uint32_t slurm_release;
    bool allows_core_spec;
    bool enforces_all_partitions;
    bool enforces_limits;
    bool bills_max_tres;
    bool bills_max_tres_gres;
    struct gl_partition partition;
    struct gl_node_facts nodes;
    struct gl_reservation_facts reservation;
    bool end;
};

/* Writes the pairs that are set, and ends the line. */
void gl_shapes_line_write(const struct gl_shapes_line *line, FILE *out);

/* Reads the scanner's present line. Its strings go into the pool, which may get exhausted. */
bool gl_shapes_line_read(struct gl_scanner *scanner, struct gl_pool *pool,
                         struct gl_shapes_line *line, struct gl_message *error);

#endif

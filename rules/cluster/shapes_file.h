/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines of a shapes file. It is written as slurm.conf is, and is a stored format:
 *
 *     ShapesFormat=1 Slurm=2411
 *     PartitionName=gpu Default=1 WholeCores=1 CountsMemory=1 DefMemPerCpu=2048
 *     NodeName=g1,g2 Sockets=2 CoresPerSocket=8 Cpus=32 Memory=64000 Gres=gpu:a100:4(S:0-1) \
 *         Features=ib Partitions=gpu
 *     End=1
 *
 * A key that is left out is 0 or empty. The last line shows that nothing was cut off.
 */
#ifndef GL_RULES_CLUSTER_SHAPES_FILE_H
#define GL_RULES_CLUSTER_SHAPES_FILE_H

#include <stdio.h>

#include "common/pool.h"
#include "rules/cluster/cluster.h"
#include "rules/conf/scanner.h"

enum {
    GL_SHAPES_FORMAT = 1,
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
    const char *features;
    const char *partitions;
    bool down;
};

/* Only one of the four kinds of line is filled in. */
struct gl_shapes_line {
    uint32_t format;
    uint32_t slurm_release;
    bool allows_core_spec;
    struct gl_partition partition;
    struct gl_node_facts nodes;
    bool end;
};

/* Writes the pairs that are set, and ends the line. */
void gl_shapes_line_write(const struct gl_shapes_line *line, FILE *out);

/* Reads the scanner's present line. Its strings go into the pool. */
bool gl_shapes_line_read(struct gl_scanner *scanner, struct gl_pool *pool,
                         struct gl_shapes_line *line, struct gl_message *error);

#endif

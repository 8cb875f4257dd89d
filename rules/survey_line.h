/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines of a survey. It is written as slurm.conf is, and is a stored format:
 *
 *     ShapesFormat=1 Slurm=2411
 *     PartitionName=gpu Default=1 WholeCores=1 CountsMemory=1 DefMemPerCpu=2048
 *     NodeName=g1,g2 Sockets=2 CoresPerSocket=8 Cpus=32 Memory=64000 Gres=gpu:a100:4(S:0-1) \
 *         Features=ib Partitions=gpu
 *     End=1
 *
 * A key that is left out is 0 or empty. The last line shows that nothing was cut off.
 */
#ifndef GL_RULES_SURVEY_LINE_H
#define GL_RULES_SURVEY_LINE_H

#include <stdio.h>

#include "rules/cluster.h"
#include "rules/pool.h"
#include "rules/scanner.h"

enum {
    GL_SURVEY_FORMAT = 1,
    GL_SURVEY_MAX_BYTES = 64 << 20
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
struct gl_survey_line {
    uint32_t format;
    uint32_t slurm_release;
    struct gl_partition partition;
    struct gl_node_facts nodes;
    bool end;
};

/* Writes the pairs that are set, and ends the line. */
void gl_survey_line_write(const struct gl_survey_line *line, FILE *out);

/* Reads the scanner's present line. Its strings go into the pool. */
bool gl_survey_line_read(struct gl_scanner *scanner, struct gl_pool *pool,
                         struct gl_survey_line *line, struct gl_message *error);

#endif

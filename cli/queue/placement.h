/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where Slurm put a job's GPUs and CPUs, and whether they could have been nearer to each other. */
#ifndef GL_CLI_QUEUE_PLACEMENT_H
#define GL_CLI_QUEUE_PLACEMENT_H

#include "cli/queue/nodes.h"

/* From the best to the worst: a job is as bad as its worst node. */
enum gl_placement_kind {
    GL_LOCAL,
    GL_UNKNOWN,
    GL_FAR,   /* CPUs away from its GPUs' sockets, though they would fit there */
    GL_SPLIT, /* GPUs on more sockets or nodes than the request needed */
    GL_PLACEMENT_KINDS,
};

/* What a job has on one node. */
struct gl_share {
    const struct gl_node *node;
    uint64_t gpus;
    uint64_t cpus;
    uint64_t memory; /* MiB */
    bool located;    /* whether gpus_on is known */
    uint16_t gpus_on[GL_MAX_SOCKETS];
    uint16_t cpus_on[GL_MAX_SOCKETS];
};

struct gl_placement {
    enum gl_placement_kind kind;
    const char *cause;  /* NULL for a local job */
    bool lacks_layout;  /* it is unknown only until GPUs are assumed to be divided evenly */
    uint64_t gpus;      /* in the whole job */
    size_t share_count; /* 0 if its nodes or cores are not known */
    struct gl_share *shares;
};

/* Of a running or suspended job that was loaded with SHOW_DETAIL. All else is in the pool. */
struct gl_placement gl_placement_of(const slurm_job_info_t *job, const struct gl_node_state *state,
                                    struct gl_pool *pool);

/* "local", "split" */
const char *gl_placement_name(enum gl_placement_kind kind);

/* How many sockets have its GPUs; 0 if that is not known. */
unsigned gl_share_gpu_sockets(const struct gl_share *share);

/* Prints a line for each of its first few nodes, indented by so many columns. */
void gl_placement_draw(const struct gl_placement *placement, int indent);

#endif

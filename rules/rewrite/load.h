/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm would allocate to a job on a node, and on how many nodes the job fits. */
#ifndef GL_RULES_REWRITE_LOAD_H
#define GL_RULES_REWRITE_LOAD_H

#include "rules/rewrite/draft.h"

/* A part of a job. */
struct gl_part {
    uint64_t gpus;
    uint64_t tasks;
    uint64_t nodes;
};

struct gl_load {
    uint64_t usable_cpus; /* those that the job asks for */
    uint64_t cpus;        /* those that it is charged: with idle threads, and rounded up */
    uint64_t memory;      /* MiB */
    bool all_memory;      /* it names none, or --mem=0 */
};

/* The fullest node's part, when the job is spread evenly over so many. */
struct gl_part gl_part_even(const struct gl_draft *draft, uint64_t nodes);

/* The whole job, on so many nodes. */
struct gl_part gl_part_whole(const struct gl_draft *draft, uint64_t nodes);

/* The least that Slurm could put on one of the job's nodes. */
struct gl_part gl_part_least(const struct gl_draft *draft, const struct gl_venue *venue);

struct gl_load gl_load_of(const struct gl_draft *draft, const struct gl_partition *partition,
                          const struct gl_shape *shape, struct gl_part part);

/* The same for a job that gets so many whole nodes. */
struct gl_load gl_load_of_nodes(const struct gl_draft *draft, const struct gl_partition *partition,
                                const struct gl_shape *shape, uint64_t nodes);

/* How many of a core's CPUs the job will use. */
uint64_t gl_load_threads(const struct gl_draft *draft, const struct gl_shape *shape);

uint64_t gl_load_other(const struct gl_other_gres *gres, struct gl_part part, uint64_t job_nodes);

bool gl_load_fits(const struct gl_draft *draft, const struct gl_partition *partition,
                  const struct gl_shape *shape, struct gl_part part);

/* Whether the CPUs fit on the sockets that have the GPUs. Slurm takes more nodes to make them. */
bool gl_load_fits_near(const struct gl_draft *draft, const struct gl_partition *partition,
                       const struct gl_shape *shape, struct gl_part part);

/* The job's --cpus-per-gpu, or the default that it gets; else 0. */
uint64_t gl_load_cpus_per_gpu(const struct gl_draft *draft, const struct gl_partition *partition);

/* The node counts that the request and the venue allow. */
uint64_t gl_nodes_least(const struct gl_draft *draft, const struct gl_venue *venue);
uint64_t gl_nodes_most(const struct gl_draft *draft, const struct gl_venue *venue);

/* The fewest nodes of this shape that hold the job, however few the venue has; 0 if none do. */
uint64_t gl_nodes_on(const struct gl_draft *draft, const struct gl_venue *venue,
                     const struct gl_shape *shape);

/* The fewest on any shape; where none holds the job, the least that is allowed. */
uint64_t gl_nodes_fewest(const struct gl_draft *draft, const struct gl_venue *venue);

/* Beside another GRES, a job with counts of both nodes and tasks gets one CPU for each task. */
bool gl_load_would_lose_cpus(const struct gl_draft *draft);
#define GL_LOSES_CPUS "Slurm would drop or refuse its --cpus-per-gpu beside another GRES; use -c"

/* Whether a node would have more of its tasks than its --cpus-per-gpu gives CPUs. */
bool gl_load_has_spare_tasks(const struct gl_draft *draft);

/* Slurm miscounts the --cpus-per-gpu of a job that asks to leave threads idle. */
bool gl_load_idles_threads(const struct gl_draft *draft);

/* Before 24.11, such a job never starts once it has a fixed count of tasks for a node. */
bool gl_load_would_lose_cores(const struct gl_draft *draft);
#define GL_LOSES_CORES "this Slurm would never start CPUs by the GPU with idle threads; use -c"

#endif

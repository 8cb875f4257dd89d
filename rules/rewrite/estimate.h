/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm would allocate to a job on a kind of node, and on how many nodes and sockets. */
#ifndef GL_RULES_REWRITE_ESTIMATE_H
#define GL_RULES_REWRITE_ESTIMATE_H

#include "rules/cluster/candidates.h"
#include "rules/rewrite/form.h"

/* Nodes of one shape, in one of a job's candidates. */
struct gl_nodes {
    const struct gl_candidate *candidate;
    const struct gl_shape *shape;
};

/* A part of a job. */
struct gl_part {
    uint64_t gpus;
    uint64_t tasks;
    uint64_t nodes;
    uint64_t least_cpus;   /* on each node, by a quirk */
    bool has_cpus_by_task; /* in spite of --overcommit */
};

struct gl_estimate {
    uint64_t usable_cpus;   /* those that the job asks for */
    uint64_t cpus;          /* those that it is charged: with idle threads, and in whole cores */
    uint64_t memory;        /* MiB */
    uint64_t tested_memory; /* what Slurm wants a node to have for it, which may be more */
    bool all_memory;        /* it names none, or --mem=0 */
};

/* The fullest node's part, when the job is spread evenly over so many. */
struct gl_part gl_part_even(const struct gl_form *form, uint64_t nodes);

/* The whole job, on so many nodes. */
struct gl_part gl_part_whole(const struct gl_form *form, uint64_t nodes);

/* The least that Slurm could put on one of the job's nodes. */
struct gl_part gl_part_least(const struct gl_form *form, const struct gl_candidate *candidate);

struct gl_estimate gl_estimate(const struct gl_form *form, const struct gl_nodes *on,
                               struct gl_part part);

/* The same for a job that gets so many whole nodes. */
struct gl_estimate gl_estimate_whole_nodes(const struct gl_form *form, const struct gl_nodes *on,
                                           uint64_t nodes);

/* How many of a core's CPUs the job will use. */
uint64_t gl_threads_used(const struct gl_form *form, const struct gl_shape *shape);

/* How many it will use of so many CPUs in whole cores. */
uint64_t gl_cpus_used(const struct gl_form *form, const struct gl_shape *shape, uint64_t cpus);

/* The job's --cpus-per-gpu, or the default that it gets; else 0. */
uint64_t gl_cpus_per_gpu(const struct gl_form *form, const struct gl_partition *partition);

/* Above MaxMemPerCPU, Slurm multiplies -c by this and divides --mem-per-cpu by it; else it is 1. */
uint64_t gl_cpus_for_memory(const struct gl_form *form, const struct gl_partition *partition);

/* The job's --mem-per-cpu, once Slurm has divided it so. */
uint64_t gl_memory_of_cpu(const struct gl_form *form, const struct gl_partition *partition);

/* The CPUs that MaxMemPerCPU wants on each node for the job's --mem, or its default; else 0. */
uint64_t gl_cpus_for_node_memory(const struct gl_form *form, const struct gl_partition *partition);

/* The job's -c, once Slurm has raised it for the memory. At least 1. */
uint64_t gl_cpus_of_task(const struct gl_form *form, const struct gl_partition *partition);

bool gl_fits(const struct gl_form *form, const struct gl_nodes *on, struct gl_part part);

/* Whether the CPUs fit on the sockets that the GPUs need, or no GPU's socket is known. */
bool gl_fits_near(const struct gl_form *form, const struct gl_nodes *on, struct gl_part part);

/* Whether its GPUs divide by so many sockets, and keep each task's together. */
bool gl_divides_by_sockets(const struct gl_form *form, struct gl_part part, uint32_t sockets);

/* Whether so many sockets can each take an equal share of the GPUs, and of the CPUs. */
bool gl_fits_sockets(const struct gl_form *form, const struct gl_nodes *on, struct gl_part part,
                     uint32_t sockets);

/* The fewest sockets that hold the part, however unevenly. */
uint32_t gl_sockets_needed(const struct gl_form *form, const struct gl_nodes *on,
                           struct gl_part part);

/* Whether it has several sockets, and Slurm knows on which the job's GPUs are. */
bool gl_has_choice_of_socket(const struct gl_form *form, const struct gl_shape *shape);

/* The sockets that have the job's own --gpus-per-socket. Slurm runs it with fewer than it names. */
uint32_t gl_sockets_with_own_gpus(const struct gl_form *form, const struct gl_shape *shape);

/* The node counts that the request and the candidate allow. */
uint64_t gl_nodes_least(const struct gl_form *form, const struct gl_candidate *candidate);
uint64_t gl_nodes_most(const struct gl_form *form, const struct gl_candidate *candidate);

/* The fewest nodes of this shape that hold the job, however few there are; 0 if none do. */
uint64_t gl_nodes_needed(const struct gl_form *form, const struct gl_nodes *on);

/* The fewest that Slurm may pick: it adds no node for MaxMemPerNode, nor always for
 * enforce-binding. */
uint64_t gl_nodes_picked(const struct gl_form *form, const struct gl_nodes *on);

#endif

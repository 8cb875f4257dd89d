/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What jobs and nodes have in use. Slurm's public calls for it differ by release, or are gone. */
#ifndef GL_CLI_QUEUE_COMPAT_H
#define GL_CLI_QUEUE_COMPAT_H

#include "controller/compat.h"

/* How Slurm's struct job_resources begins, in every release from 22.05 to 26.05. */
struct gl_job_resources {
    bitstr_t *core_bitmap; /* all the cores of its first node, then of the next */
    bitstr_t *core_bitmap_used;
    uint32_t cpu_array_cnt;
    uint16_t *cpu_array_value;
    uint32_t *cpu_array_reps;
    uint16_t *cpus;
    uint16_t *cpus_used;
    uint16_t *cores_per_socket;
    uint16_t cr_type;
    uint64_t *memory_allocated; /* on each node; may be NULL */
};

/* libslurm exports these, and no installed header has them. */
int slurm_bit_test(bitstr_t *bits, int64_t bit);
int64_t slurm_bit_size(bitstr_t *bits);

static inline void gl_node_allocated(const node_info_t *node, uint16_t *cpus, uint64_t *memory)
{
#if GL_SLURM_RELEASE >= 2505
    *cpus = node->alloc_cpus;
    *memory = node->alloc_memory;
#else
    slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED,
                              cpus);
    slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC,
                              NODE_STATE_ALLOCATED, memory);
#endif
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counts in Slurm's description of a job. */
#ifndef GL_CONTROLLER_COUNTS_H
#define GL_CONTROLLER_COUNTS_H

#include <slurm/slurm.h>

#include "common/arithmetic.h"
#include "common/span.h"

static inline uint64_t gl_below(uint64_t count, uint64_t unset)
{
    return count < unset ? count : 0;
}

/* A field's count, or 0 for NO_VAL and INFINITE: both mean that none was given. */
#define GL_GIVEN(field) \
    gl_below(field, _Generic(field, uint16_t : NO_VAL16, uint32_t : NO_VAL, uint64_t : NO_VAL64))
#define GL_AT_LEAST_ONE(field) gl_max(GL_GIVEN(field), 1)

/* The count that a list of TRES, which may be NULL, gives GPUs. */
uint64_t gl_gpus_in(const char *list);

/* Whether any of its lists has GPUs. */
bool gl_names_gpus(const job_desc_msg_t *job);

/* The same, for shards or MPS. */
bool gl_names_gpu_share(const job_desc_msg_t *job);

/* The first type that its lists give a GPU, or no text. */
struct gl_span gl_gpu_type_of(const job_desc_msg_t *job);

/* Whether after still names each type of GPU that the job does. */
bool gl_keeps_gpu_types(const job_desc_msg_t *job, const job_desc_msg_t *after);

/* Those of a whole queued job, on its fewest nodes. */
uint64_t gl_gpus_of(const job_desc_msg_t *job);
uint64_t gl_tasks_of(const job_desc_msg_t *job);

/* The CPUs that its tasks need, or its nodes at so many on each. */
uint32_t gl_least_cpus(const job_desc_msg_t *job, uint16_t on_node);

#endif

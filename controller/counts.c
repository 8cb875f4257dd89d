/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/counts.h"

#include "rules/cluster/tres.h"

enum {
    LISTS = 4
};

#define LISTS_OF(job)                                                                              \
    ((const char *const[LISTS]){(job)->tres_per_job, (job)->tres_per_node, (job)->tres_per_socket, \
                                (job)->tres_per_task})

uint64_t gl_gpus_in(const char *list)
{
    struct gl_span rest = gl_span_of(list);
    struct gl_tres entry;
    uint64_t count = 0;

    while (gl_tres_next(&rest, &entry) == GL_TRES_ENTRY)
        count += gl_span_is(entry.name, "gpu") ? entry.count : 0;
    return count;
}

bool gl_names_gpus(const job_desc_msg_t *job)
{
    return gl_gpus_in(job->tres_per_job) || gl_gpus_in(job->tres_per_node) ||
           gl_gpus_in(job->tres_per_socket) || gl_gpus_in(job->tres_per_task);
}

struct gl_span gl_gpu_type_of(const job_desc_msg_t *job)
{
    return gl_tres_gpu_type(LISTS_OF(job), LISTS);
}

static bool names_gpu_type(const job_desc_msg_t *job, struct gl_span type)
{
    struct gl_tres entry;

    for (size_t i = 0; i < LISTS; i++) {
        for (struct gl_span rest = gl_span_of(LISTS_OF(job)[i]);
             gl_tres_next(&rest, &entry) == GL_TRES_ENTRY;) {
            if (gl_span_is(entry.name, "gpu") && entry.count && gl_span_equal(entry.type, type))
                return true;
        }
    }
    return false;
}

bool gl_keeps_gpu_types(const job_desc_msg_t *job, const job_desc_msg_t *after)
{
    struct gl_tres entry;

    for (size_t i = 0; i < LISTS; i++) {
        for (struct gl_span rest = gl_span_of(LISTS_OF(job)[i]);
             gl_tres_next(&rest, &entry) == GL_TRES_ENTRY;) {
            if (gl_span_is(entry.name, "gpu") && entry.count && entry.type.length &&
                !names_gpu_type(after, entry.type))
                return false;
        }
    }
    return true;
}

uint64_t gl_gpus_of(const job_desc_msg_t *job)
{
    uint64_t total = gl_max(gl_gpus_in(job->tres_per_job),
                            gl_times(gl_gpus_in(job->tres_per_task), job->num_tasks));

    return total ? total : gl_times(gl_gpus_in(job->tres_per_node), job->min_nodes);
}

uint64_t gl_tasks_of(const job_desc_msg_t *job)
{
    return gl_max(GL_GIVEN(job->num_tasks),
                  GL_AT_LEAST_ONE(job->min_nodes) * GL_AT_LEAST_ONE(job->ntasks_per_node));
}

uint32_t gl_least_cpus(const job_desc_msg_t *job, uint16_t on_node)
{
    return (uint32_t)gl_min(gl_max(gl_tasks_of(job) * GL_AT_LEAST_ONE(job->cpus_per_task),
                                   GL_AT_LEAST_ONE(job->min_nodes) * GL_AT_LEAST_ONE(on_node)),
                            INT32_MAX);
}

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

/* A walk over the entries of all four lists, less those of no count. */
struct entries {
    const job_desc_msg_t *job;
    size_t next_list;
    struct gl_span rest;
    struct gl_tres entry;
};

static bool next_entry(struct entries *walk)
{
    for (;;) {
        while (gl_tres_next(&walk->rest, &walk->entry) == GL_TRES_ENTRY) {
            if (walk->entry.count)
                return true;
        }
        if (walk->next_list == LISTS)
            return false;
        walk->rest = gl_span_of(LISTS_OF(walk->job)[walk->next_list++]);
    }
}

bool gl_names_gpu_share(const job_desc_msg_t *job)
{
    for (struct entries walk = {.job = job}; next_entry(&walk);) {
        if (gl_tres_is_gpu_share(walk.entry.name))
            return true;
    }
    return false;
}

static bool names_gpu_type(const job_desc_msg_t *job, struct gl_span type)
{
    for (struct entries walk = {.job = job}; next_entry(&walk);) {
        if (gl_span_is(walk.entry.name, "gpu") && gl_span_equal(walk.entry.type, type))
            return true;
    }
    return false;
}

bool gl_keeps_gpu_types(const job_desc_msg_t *job, const job_desc_msg_t *after)
{
    for (struct entries walk = {.job = job}; next_entry(&walk);) {
        if (gl_span_is(walk.entry.name, "gpu") && walk.entry.type.length &&
            !names_gpu_type(after, walk.entry.type))
            return false;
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

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The normal form of a request: its nodes, tasks, CPUs, GPUs and memory, however they were spelled.
 */
#ifndef GL_RULES_REWRITE_FORM_H
#define GL_RULES_REWRITE_FORM_H

#include "common/message.h"
#include "common/span.h"
#include "rules/cluster/request.h"

/* Past these, a request is left alone. They keep every product of two counts within 64 bits. */
enum {
    GL_MAX_OTHER_GRES = 8,
    GL_MAX_COUNT = 1 << 24
};
#define GL_MAX_MEMORY (UINT64_C(1) << 32) /* MiB */

enum gl_scope {
    GL_PER_JOB,
    GL_PER_NODE,
    GL_PER_SOCKET,
    GL_PER_TASK,
    GL_SCOPE_COUNT,
};

/* A GRES that is not a GPU. */
struct gl_other_gres {
    struct gl_span name;
    struct gl_span type;
    uint64_t per_job;
    uint64_t per_node;
    uint64_t per_task;
};

/* A count is 0 where the request leaves it to the scheduler. */
struct gl_form {
    const struct gl_request *request; /* for the options that no rule writes */
    bool wants_gpus;
    bool wants_gpu_share;           /* shards or MPS */
    struct gl_span gpu_type;        /* empty if untyped */
    bool mixes_gpu_types;           /* then the counts are sums, and gpu_type is empty */
    uint64_t typed[GL_SCOPE_COUNT]; /* the GPUs as its options spell them, or will */

    uint32_t min_nodes; /* at least 1 */
    uint32_t max_nodes;
    uint32_t gpus; /* in the whole job */
    uint32_t gpus_per_node;
    uint32_t tasks;
    uint32_t tasks_per_node;
    uint32_t cpus_per_task;
    uint32_t cpus_per_gpu;
    uint64_t mem_per_node; /* MiB, or GL_ALL_MEMORY */
    uint64_t mem_per_gpu;
    bool task_per_core;     /* by CR_ONE_TASK_PER_CORE, which is not quite --ntasks-per-core=1 */
    bool memory_is_mincpus; /* above MaxMemPerCPU, its --mem raises that and not -c */
    bool default_cpus_rise; /* DefCpuPerGPU, from where Slurm may first try it to where it runs */

    bool has_size_by_other_gres; /* CPUs or memory, also by another type; no option does that */
    bool has_more_gres;          /* than the list holds, so it may fit fewer nodes than it seems */
    size_t other_count;
    struct gl_other_gres other[GL_MAX_OTHER_GRES];
};

/* Returns false, with the cause, for a request that we cannot read. The form points to it. */
bool gl_form_of(const struct gl_request *request, struct gl_form *form, struct gl_message *error);

/*
 * Fills in the counts that follow from the others, as the controller does. Call it after a change.
 * Returns false if a count is far too large.
 */
bool gl_form_derive(struct gl_form *form);

/* Whether no two of its tasks may share a core. */
static inline bool gl_form_has_own_cores(const struct gl_form *form)
{
    return form->task_per_core || form->request->tasks_per_core == 1;
}

/* Whether DefCpuPerGPU holds for it. */
static inline bool gl_form_takes_default_cpus(const struct gl_form *form)
{
    return !form->cpus_per_gpu &&
           (!form->cpus_per_task || form->request->history.keeps_default_cpus);
}

/* Its --ntasks-per-core, unless that only repeats the site's. */
static inline uint32_t gl_form_tasks_per_core(const struct gl_form *form)
{
    return form->task_per_core ? 0 : form->request->tasks_per_core;
}

/* With no count for each node, Slurm gives --gpus-per-socket on any count of sockets. */
static inline bool gl_form_may_lose_sockets(const struct gl_form *form)
{
    return form->typed[GL_PER_SOCKET] && !form->typed[GL_PER_NODE];
}

/* With no count of nodes, Slurm may spread its tasks over more of them than it has GPUs. */
static inline bool gl_form_may_outgrow_total(const struct gl_form *form)
{
    return !form->max_nodes && form->typed[GL_PER_JOB] && form->tasks > form->gpus;
}

/* With no count of nodes, Slurm may spread its GPUs over more of them than it has tasks. */
static inline bool gl_form_has_open_totals(const struct gl_form *form)
{
    return !form->max_nodes && form->tasks && form->typed[GL_PER_JOB] > form->tasks &&
           !form->typed[GL_PER_TASK];
}

/*
 * Slurm may put it on nodes that seem too small: with fewer GPUs, tasks or cores than its least, or
 * with the CPUs and memory for the GPUs of only one of its types.
 */
static inline bool gl_form_may_take_less(const struct gl_form *form)
{
    return gl_form_may_lose_sockets(form) || gl_form_may_outgrow_total(form) ||
           form->mixes_gpu_types || (form->request->enforce_binding && gl_form_has_own_cores(form));
}

/* That it could get, whatever the partition. */
uint32_t gl_form_most_nodes(const struct gl_form *form);

/* Whether each node of the job gets the same count of GPUs, and the same count of tasks. */
bool gl_form_is_even(const struct gl_form *form);

/*
 * Slurm also has a total of CPUs. Where no other count explains it, as from slurmrestd or after
 * "scontrol update", it becomes a least count for each node.
 */
void gl_request_add_total_cpus(struct gl_request *request, uint32_t total);

#endif

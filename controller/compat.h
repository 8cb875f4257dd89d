/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between Slurm's releases in its answers about nodes and partitions. */
#ifndef GL_CONTROLLER_COMPAT_H
#define GL_CONTROLLER_COMPAT_H

#include <slurm/slurm.h>
#include <slurm/slurm_version.h>

/* As 2411, for the preprocessor too. */
#define GL_SLURM_RELEASE \
    (SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER) * 100 + SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER))

#if GL_SLURM_RELEASE >= 2511
#define CR_SOCKET SELECT_SOCKET
#define CR_CORE SELECT_CORE
#define CR_LLN SELECT_LLN
#define CR_MEMORY SELECT_MEMORY
#define CR_ONE_TASK_PER_CORE SELECT_ONE_TASK_PER_CORE
#endif

#ifndef CONF_FLAG_ASRU
#define CONF_FLAG_ASRU CTL_CONF_ASRU
#endif

#if GL_SLURM_RELEASE >= 2605
#define slurm_free_ctl_conf slurm_free_conf
#endif

#if GL_SLURM_RELEASE >= 2302
#define GL_MAX_CPUS_PER_SOCKET(partition) ((partition)->max_cpus_per_socket)
#else
#define GL_MAX_CPUS_PER_SOCKET(partition) 0
#endif

#if GL_SLURM_RELEASE >= 2511
#define GL_JOB_ID(description) ((description)->step_id.job_id)
#else
#define GL_JOB_ID(description) ((description)->job_id)
#endif

#if GL_SLURM_RELEASE >= 2405
#define GL_RESTRICTED_CORES_PER_GPU(node) ((node)->res_cores_per_gpu)
#else
#define GL_RESTRICTED_CORES_PER_GPU(node) 0
#endif

#ifndef PRIORITY_FLAGS_MAX_TRES_GRES
#define PRIORITY_FLAGS_MAX_TRES_GRES 0
#endif

/*
 * Without slurmdbd, the main scheduler of 23.11 and 24.05 passes every job over as having an
 * invalid account. Backfill still starts it.
 */
static inline void gl_correct_reason(slurm_job_info_t *job)
{
    if (GL_SLURM_RELEASE >= 2311 && GL_SLURM_RELEASE < 2411 && job->state_reason == FAIL_ACCOUNT &&
        !job->assoc_id)
        job->state_reason = WAIT_NO_REASON;
}

/* libslurm exports these, and no installed header has them. slurm_xfree clears the pointer. */
void slurm_xfree(void **pointer);
void *slurm_xrecalloc(void **pointer, size_t count, size_t size, bool clear, bool may_fail,
                      const char *file, int line, const char *function);
char *slurm_xstrdup(const char *text);
void slurm_xstrfmtcat(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void slurm_free_will_run_response_msg(void *response);
void slurm_free_node_info_members(node_info_t *node);

/* The strings of a node and of a partition that libslurm's functions to free them leave behind. */
#if GL_SLURM_RELEASE < 2302
#define GL_LEAKED_NODE_FIELDS(X) X(bcast_address) X(comment) X(extra)
#elif GL_SLURM_RELEASE < 2311
#define GL_LEAKED_NODE_FIELDS(X) X(bcast_address) X(extra)
#elif GL_SLURM_RELEASE < 2405
#define GL_LEAKED_NODE_FIELDS(X) X(bcast_address) X(extra) X(instance_type)
#elif GL_SLURM_RELEASE < 2411
#define GL_LEAKED_NODE_FIELDS(X) X(bcast_address) X(extra) X(gpu_spec) X(instance_type)
#elif GL_SLURM_RELEASE < 2511
#define GL_LEAKED_NODE_FIELDS(X)
#else
#define GL_LEAKED_NODE_FIELDS(X) X(parameters)
#endif
#if GL_SLURM_RELEASE < 2302
#define GL_LEAKED_PARTITION_FIELDS(X) X(nodesets)
#else
#define GL_LEAKED_PARTITION_FIELDS(X)
#endif

#endif

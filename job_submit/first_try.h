/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When Slurm first tries a job on the nodes, it works out the CPUs that go by its GPUs, and it
 * never does so again. After an update, a job whose tasks for each node are open still gets those,
 * or never starts. No record shows them.
 */
#ifndef GL_JOB_SUBMIT_FIRST_TRY_H
#define GL_JOB_SUBMIT_FIRST_TRY_H

#include "job_submit/slurmctld.h"
#include "rules/rewrite/decision.h"

/* For job_submit: saves them with the job. by_default is the DefCpuPerGPU that it may get. */
void gl_first_try_remember(job_desc_msg_t *job, uint64_t by_default);

/* The most that Slurm may have worked out: for the job as it was submitted, or as it is. */
struct gl_cpus_by_gpu gl_first_try_cpus(const struct gl_cluster *cluster,
                                        const job_desc_msg_t *job);

/* The DefCpuPerGPU that it may get as it is after, if it may have been tried under less; else 0. */
uint64_t gl_first_try_higher_default(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                                     const job_desc_msg_t *after);

/* Whether, as it is after, it has no count of tasks and would get more than it then asks for. */
bool gl_first_try_had_more_cpus(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                                const job_desc_msg_t *after);

/* Whether the job could still get CPUs that nothing would tell of any longer, as it is after. */
bool gl_first_try_is_lost(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                          const job_desc_msg_t *after);

#endif

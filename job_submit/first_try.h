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

/* Whether it may have been tried under a lower DefCpuPerGPU than it may get, as it is after. */
bool gl_first_try_had_lower_default(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                                    const job_desc_msg_t *after);

/*
 * Where the update lowers them, it names the one task on each node that the job has anyway. Where
 * it moves --gpus-per-task to a higher default, it names the CPUs that each task then gets.
 */
void gl_first_try_complete(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                           job_desc_msg_t *update);

/* Whether the job could still get CPUs that nothing would tell of any longer, as it is after. */
bool gl_first_try_is_lost(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                          const job_desc_msg_t *after);

#endif

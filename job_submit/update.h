/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job as "scontrol update" would leave it, also where the update fails halfway. */
#ifndef GL_JOB_SUBMIT_UPDATE_H
#define GL_JOB_SUBMIT_UPDATE_H

#include "common/tag.h"
#include "controller/counts.h"
#include "job_submit/slurmctld.h"
#include "rules/cluster/request.h"

/* Slurm applies an update's fields in this order, and keeps those before one that fails. */
enum gl_update_stage {
    GL_STAGE_EXCLUDED_NODES,
    GL_STAGE_REQUIRED_NODES,
    GL_STAGE_PARTITION,
    GL_STAGE_TOTAL_CPUS,
    GL_STAGE_CPUS,
    GL_STAGE_NODES,
    GL_STAGE_TASKS,
    GL_STAGE_MEMORY,
    GL_STAGE_SHARING,
    GL_STAGE_FEATURES,
    GL_STAGE_PREFER,
    GL_STAGE_GRES,
    GL_STAGE_LAST,
};

/* The job that it names; of an array's task or a heterogeneous part, the first id. */
uint32_t gl_update_job_id(const job_desc_msg_t *update);

/* Unsets the values that Slurm passes over, so that they do not count as changes. */
void gl_update_drop_ignored(job_desc_msg_t *update);

/* A bit for each stage at which it changes what a job gets, or where it lands. */
unsigned gl_update_stages(const job_desc_msg_t *update);

/* In all the fields of those stages. Strings are the same only at the same address. */
bool gl_update_is_same(const job_desc_msg_t *one, const job_desc_msg_t *other);

/* Of those stages, the ones after which Slurm may stop: the last, and any before a field that can
 * fail. */
unsigned gl_update_stops(const job_desc_msg_t *job, const job_desc_msg_t *update);

/* Whether Slurm can refuse it after it has changed the partition, and before the last stage. */
bool gl_update_can_fail_halfway(const job_desc_msg_t *job, const job_desc_msg_t *update);

/* Whether our thread sent it, in the owner's name. A user who feigns that gains nothing. */
bool gl_update_is_ours(const job_desc_msg_t *update);

/* Slurm's error for counts that it would refuse only after raising the job's CPUs for them. */
int gl_update_error_in_counts(const job_desc_msg_t *job, const job_desc_msg_t *update);

/* By its CpusPerTres, or else by that default. */
struct gl_cpus_by_gpu gl_update_cpus_by_gpu(const job_desc_msg_t *job, uint64_t by_default);

/* From 26.05, whether Slurm gave the job its most nodes, and keeps those at its count of tasks. */
bool gl_update_has_implied_range(const job_desc_msg_t *job, const job_desc_msg_t *update);

/* The job after that stage. The result borrows the strings of both. */
job_desc_msg_t gl_update_merge(const job_desc_msg_t *job, const job_desc_msg_t *update,
                               enum gl_update_stage stage);

/*
 * Whether DefCpuPerGPU may hold beside the merged job's -c. Slurm raises the -c of a record for
 * memory, and for that default, but goes by whether one was given.
 */
bool gl_update_keeps_default_cpus(const job_desc_msg_t *job, const job_desc_msg_t *merged);

struct gl_job_copy {
    job_desc_msg_t *job;     /* as it is, less the defaults for each GPU that it was tried with */
    bool had_default_memory; /* among those */
};

/* It reads the job's script and environment from disk. */
struct gl_job_copy gl_update_copy_job(struct job_record *record);

/* For job_submit: saves with the job what that copy would lack. */
void gl_update_remember(job_desc_msg_t *job);

#endif

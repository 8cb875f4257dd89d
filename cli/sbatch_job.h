/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What sbatch makes of its options before it sends a job: it settles conflicts between them, and
 * derives counts that nobody typed. The controller cannot tell those from the user's own.
 */
#ifndef GL_CLI_SBATCH_JOB_H
#define GL_CLI_SBATCH_JOB_H

#include "cli/sbatch_options.h"

struct gl_sbatch_job {
    struct gl_request request;

    /* The strings that had to be built; the request borrows them. */
    char *nodelist;
    char *exclude;
    char *per_job;
    char *per_node;
    char *per_socket;
    char *per_task;
    char *cpus_per;
    char *mem_per;
};

/*
 * Options that lose a conflict are taken out of *options. Call gl_sbatch_job_clear afterwards,
 * also after a failure.
 */
bool gl_sbatch_job_derive(const struct gl_sbatch *sbatch, struct gl_sbatch_options *options,
                          struct gl_sbatch_job *job, struct gl_message *error);
void gl_sbatch_job_clear(struct gl_sbatch_job *job);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What sbatch makes of its options before it sends a job: it settles conflicts between them, and
 * derives counts that nobody typed. The controller cannot tell those from the user's own.
 */
#ifndef GL_CLI_SBATCH_JOB_H
#define GL_CLI_SBATCH_JOB_H

#include "cli/sbatch/options.h"
#include "common/message.h"
#include "rules/cluster/request.h"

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

/*
 * nodes.c: the counts of nodes and tasks that sbatch derives from each other, and from a node
 * list.
 */

/* Sets the node lists of the job too, which may name files. */
bool gl_sbatch_derive_nodes(const struct gl_sbatch *sbatch, const struct gl_sbatch_options *options,
                            struct gl_sbatch_job *job, struct gl_message *error);

/* tres.c: spells the GPU options as the TRES strings that a release of sbatch sends. */

/* Sets cpus_per_task too, where --tres-per-task gives it. */
bool gl_sbatch_spell_tres(uint32_t release, const struct gl_sbatch_options *options,
                          struct gl_sbatch_job *job, struct gl_message *error);

/*
 * gres.c: the counts that sbatch derives when it checks a job's GRES, which it does before
 * sending it.
 */

/* Here min_nodes may be set without max_nodes. Returns false with what does not add up. */
bool gl_sbatch_derive_from_gres(uint32_t release, struct gl_request *request,
                                struct gl_message *error);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records that a job id on the command line stands for. */
#ifndef GL_CLI_QUEUE_NAMED_JOB_H
#define GL_CLI_QUEUE_NAMED_JOB_H

#include <slurm/slurm.h>

#include "cli/command.h"
#include "common/message.h"

typedef void gl_job_fn(const slurm_job_info_t *job, void *context);

/*
 * id is "12", which covers a whole array or heterogeneous job, "12_3" or "12+1". Calls each() for
 * its records, or tells the user what went wrong. Where absent is not NULL, a job that the
 * controller does not have only sets that.
 */
enum gl_exit gl_named_job_visit(const char *id, gl_job_fn *each, void *context, bool *absent);

/* As squeue prints it. */
struct gl_message gl_job_name(const slurm_job_info_t *job);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job in the queue asked for, as far as the controller still tells. */
#ifndef GL_CLI_QUEUE_REQUEST_H
#define GL_CLI_QUEUE_REQUEST_H

#include <slurm/slurm.h>

#include "rules/cluster/request.h"

/* job is from gl_job_describe. The request borrows its strings. */
struct gl_request gl_queued_request(const job_desc_msg_t *job);

/* The same for a job that has started, whose counts Slurm has replaced with those that it got. */
struct gl_request gl_started_request(const slurm_job_info_t *job);

#endif

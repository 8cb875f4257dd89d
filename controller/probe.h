/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Learns how a node's GPUs lie by asking the scheduler, where gres.conf does not tell. */
#ifndef GL_CONTROLLER_PROBE_H
#define GL_CONTROLLER_PROBE_H

#include <slurm/slurm.h>

#include "controller/compat.h"
#include "rules/cluster/shapes_file.h"

/* The hook leaves SlurmUser's requests of this name alone. */
#define GL_PROBE_JOB_NAME "gpu-locality-probe"

/* Whether its Gres has GPUs of one type on several sockets. */
bool gl_probe_is_needed(const struct gl_node_facts *node);

/*
 * Of one node, as SlurmUser. It sends a few RPCs, each of which uses up a job id. Returns NULL if
 * the controller will not say.
 */
const char *gl_probe_layout(const struct gl_node_facts *node, struct gl_pool *pool);

/* Whether the scheduler finds no nodes for a pending job, even once all others have ended. */
bool gl_probe_never_starts(uint32_t job_id);

/* Whether it would find some for a new job that asks what this queued one does. It uses up an id.
 */
bool gl_probe_would_start(job_desc_msg_t job);

#endif

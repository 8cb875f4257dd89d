/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counts that sbatch derives when it checks a job's GRES, which it does before sending it. */
#ifndef GL_CLI_SBATCH_GRES_H
#define GL_CLI_SBATCH_GRES_H

#include "common/message.h"
#include "rules/cluster/request.h"

/* Here min_nodes may be set without max_nodes. Returns false with what does not add up. */
bool gl_sbatch_derive_from_gres(uint32_t release, struct gl_request *request,
                                struct gl_message *error);

#endif

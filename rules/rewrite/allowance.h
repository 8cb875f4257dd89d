/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What MaxCpusPerGpu and MaxMemPerGpu come to on a kind of node, where they may be "auto". */
#ifndef GL_RULES_REWRITE_ALLOWANCE_H
#define GL_RULES_REWRITE_ALLOWANCE_H

#include "rules/rewrite/job.h"

/* The CPUs or MiB that the cap allows a part with so many GPUs and nodes; 0 without a cap. */
uint64_t gl_allowance(const struct gl_form *form, const struct gl_nodes *on,
                      const struct gl_settings *caps, enum gl_setting cap, struct gl_part part);

static inline uint64_t gl_allowance_per_gpu(const struct gl_form *form, const struct gl_nodes *on,
                                            const struct gl_settings *caps, enum gl_setting cap)
{
    return gl_allowance(form, on, caps, cap, (struct gl_part){.gpus = 1, .nodes = 1});
}

/* Refuses a GPU job under an "auto" cap while there is no node to take a share of. */
void gl_require_known_shares(const struct gl_job *job, struct gl_decision *decision);

#endif

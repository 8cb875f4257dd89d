/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GRES in use on a node, as Slurm lists it for a job and for the node itself. */
#ifndef GL_CLI_QUEUE_GRES_USE_H
#define GL_CLI_QUEUE_GRES_USE_H

#include "common/span.h"

struct gl_gres_use {
    struct gl_span name;
    struct gl_span type; /* empty if it has none */
    uint64_t count;
    struct gl_span numbers; /* of the devices, as "0,3"; empty if Slurm does not tell */
};

/* Takes the next entry off a list such as "gpu:a100:2(IDX:0,3),nic(CNT:1)". */
bool gl_gres_use_next(struct gl_span *rest, struct gl_gres_use *entry);

/* The sum in a list, which may be NULL. An empty type takes any. */
uint64_t gl_gres_use_count(const char *list, const char *name, const char *type);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's GRES and TRES strings, in the spelling of any release. */
#ifndef GL_RULES_CLUSTER_TRES_H
#define GL_RULES_CLUSTER_TRES_H

#include "common/span.h"

struct gl_tres {
    bool is_gres;           /* false for "cpu=4" and "license/x:1" */
    struct gl_span name;    /* "gpu" */
    struct gl_span type;    /* empty if it has none */
    uint64_t count;         /* 1 if it has none */
    struct gl_span sockets; /* the "0-1" of a node's "(S:0-1)", or empty */
};

enum gl_tres_result {
    GL_TRES_END,
    GL_TRES_ENTRY,
    GL_TRES_MALFORMED,
};

/* Takes the next entry off a list such as "gres:gpu:a100:2,gres/nic=1" or "gpu:4(S:0,2)". */
enum gl_tres_result gl_tres_next(struct gl_span *rest, struct gl_tres *entry);

/* The first type that these lists, which may be NULL, give a GPU; or no text. */
struct gl_span gl_tres_gpu_type(const char *const *lists, size_t count);

static inline bool gl_tres_is_gpu_share(struct gl_span name)
{
    return gl_span_is(name, "shard") || gl_span_is(name, "mps");
}

/* What a job's GRES begin with in this release, such as 2205. */
const char *gl_tres_prefix(uint32_t slurm_release);

/* Whether a job's list is spelled as that release's clients do, so that Slurm reads it as we do. */
bool gl_tres_is_plain(const char *list, uint32_t slurm_release);

#endif

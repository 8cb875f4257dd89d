/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The limits of a QOS and an association on the size of one job, were it alone on the cluster. */
#ifndef GL_RULES_CLUSTER_LIMITS_H
#define GL_RULES_CLUSTER_LIMITS_H

#include "common/span.h"

#define GL_NO_LIMIT UINT64_MAX

/* The TRES that a rewrite can change, on a node or in all. */
enum gl_limited {
    GL_LIMITED_CPUS,
    GL_LIMITED_MEMORY,
    GL_LIMITED_NODES,
    GL_LIMITED_GPUS,
    GL_LIMITED_TYPED_GPUS, /* Slurm counts a type only against a job that names it */
    GL_LIMITED_BILLING,
    GL_LIMITED_COUNT
};

/* The strictest of all that hold, for each TRES. */
struct gl_limits {
    uint64_t most[GL_LIMITED_COUNT];
    uint64_t most_per_node[GL_LIMITED_COUNT];
    uint64_t most_minutes[GL_LIMITED_COUNT];
    uint64_t least[GL_LIMITED_COUNT];
    uint64_t max_wall;   /* minutes */
    double usage_factor; /* on the time limit */
    bool denied;         /* the partition takes no job of this QOS or account */
};

/* A partition's comma lists. Each may be NULL. */
struct gl_access {
    const char *allow_qos;
    const char *deny_qos;
    const char *allow_accounts;
    const char *deny_accounts;
};

/* Whose limits. The strings but partition may be NULL: then Slurm's default holds, or none. */
struct gl_limits_query {
    uint32_t uid;
    const char *account;
    const char *qos;
    const char *partition;
    const char *partition_qos;
    struct gl_access access;
    struct gl_span gpu_type;
};

/* Lowers *limits, which starts as gl_no_limits(). The adapters supply it. */
typedef void gl_limits_fn(const struct gl_limits_query *query, struct gl_limits *limits);

/* PriorityFlags: how the weighted TRES of a node make up its billing. */
enum gl_billing {
    GL_BILLING_SUM,
    GL_BILLING_MAX_TRES,
    GL_BILLING_MAX_TRES_GRES,
};

/* A job as accounting counts it. */
struct gl_charge {
    uint64_t tres[GL_LIMITED_COUNT]; /* over all its nodes */
    uint64_t minutes;                /* its time limit, or GL_NO_LIMIT */
    bool open_ended; /* it has none of its own, so minutes is the partition's most */
};

struct gl_limits gl_no_limits(void);

/* Which TRES a name such as "gres/gpu:a100" is, or GL_LIMITED_COUNT. */
enum gl_limited gl_limited_by_name(struct gl_span name, struct gl_span gpu_type);

/* The billing of these TRES under TRESBillingWeights, which may be NULL. */
uint64_t gl_billing_of(const uint64_t tres[GL_LIMITED_COUNT], struct gl_span gpu_type,
                       const char *weights, enum gl_billing billing);

bool gl_limits_allow(const struct gl_limits *limits, const struct gl_charge *charge);

#endif

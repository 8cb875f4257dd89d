/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is to be done with a request: plain data, which the adapters carry out or print. */
#ifndef GL_RULES_REWRITE_DECISION_H
#define GL_RULES_REWRITE_DECISION_H

#include "common/message.h"
#include "common/tag.h"
#include "rules/cluster/cluster.h"
#include "rules/cluster/request.h"
#include "rules/conf/rules.h"

struct gl_site {
    struct gl_rules *rules;           /* NULL: no rules */
    const struct gl_cluster *cluster; /* NULL: not known yet */
    gl_hostlist_fn *hostlist;
};

/* What lies behind a change or a refusal. */
struct gl_cause {
    const char *name;               /* "CpusPerGpu", "--gpu-locality", "plugstack.conf default" */
    const struct gl_origin *origin; /* NULL unless it is a rule */
};

enum {
    GL_MAX_CHANGES = 16,
    GL_MAX_NOTES = 4,
    GL_TRES_TEXT_MAX = 256,
    GL_EXCLUDE_TEXT_MAX = 8192,
    GL_CHANGE_TEXT_MAX = 96
};

struct gl_change {
    char option[GL_CHANGE_TEXT_MAX]; /* as it could have been typed: "--cpus-per-gpu=4" */
    struct gl_cause cause;
};

/* It points into itself, the request and the rules: do not copy it or let it outlive them. */
struct gl_decision {
    bool refused;
    struct gl_message refusal;
    struct gl_cause refusal_cause;
    const char *help; /* the site's words after a refusal, or NULL */

    /* The rewritten request. A string that was not changed is the same pointer as before. */
    struct gl_request after;
    uint32_t min_cpus;             /* the whole job's CPUs, where Slurm must be told; else 0 */
    uint64_t default_cpus_per_gpu; /* the most of any partition in which Slurm may try it */
    uint32_t max_nodes;            /* to which an update must cut the job's range of nodes; or 0 */
    size_t change_count;
    struct gl_change changes[GL_MAX_CHANGES];

    size_t note_count;
    struct gl_message notes[GL_MAX_NOTES]; /* for the user: what could not be had, and why */
    struct gl_message log;                 /* for the admin, or empty */
    struct gl_message audit;               /* what Mode=audit held back, or empty */
    struct gl_message audit_notes;         /* and what the user would then have been told */

    bool tagged; /* whether the job is to carry the tag */
    struct gl_tag tag;

    struct {
        struct gl_message changes;
        struct gl_message typeable; /* the same, less what sbatch would not take */
        char per_node[GL_TRES_TEXT_MAX];
        char per_socket[GL_TRES_TEXT_MAX];
        char cpus_per[GL_TRES_TEXT_MAX];
        char mem_per[GL_TRES_TEXT_MAX];
        char typed[GL_SCOPE_COUNT][GL_TRES_TEXT_MAX];
        char exclude[GL_EXCLUDE_TEXT_MAX];
    } storage;
};

/* For a user whose job waits by the site's choice, before the notes; else NULL. */
static inline const char *gl_wait_notice(const struct gl_decision *decision)
{
    if (decision->refused || decision->tag.socket != GL_SOCKET_HELD ||
        decision->tag.chooser == GL_BY_USER)
        return NULL;
    return "the job may wait for GPUs and CPUs that are close together (on the fewest sockets), "
           "which is faster; add --gpu-locality=node to take any that are free";
}

/* No I/O. Messages do not have the "gpu-locality: " in front. */
void gl_decide(const struct gl_site *site, const struct gl_request *request,
               struct gl_decision *decision);

/* The same, as if Mode=audit were Mode=enforce. */
void gl_decide_as_enforced(const struct gl_site *site, const struct gl_request *request,
                           struct gl_decision *decision);

/* Only the caps, for a job as "scontrol update" would leave it. */
void gl_decide_update(const struct gl_site *site, const struct gl_request *request,
                      struct gl_decision *decision);

/* Whether Mode=enforce holds for it in any of its partitions. */
bool gl_is_enforced(const struct gl_site *site, const struct gl_request *request);

/* Whether a job fits enough nodes within Slurm's limits. A later one is better. */
enum gl_prospect {
    GL_NEVER_RUNS,
    GL_AWAITS_NODES, /* that are down, drained or reserved for others */
    GL_CAN_RUN,
};

/* Of a queued job. One that would pass a cap never runs. */
enum gl_prospect gl_prospect_of(const struct gl_site *site, const struct gl_request *request);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A request, with the nodes that it could get and the rules that hold on them. */
#ifndef GL_RULES_REWRITE_JOB_H
#define GL_RULES_REWRITE_JOB_H

#include "rules/rewrite/decision.h"
#include "rules/rewrite/estimate.h"

/* The settings for one of the job's candidates. */
struct gl_policy {
    const struct gl_candidate *candidate;
    struct gl_settings settings;
    struct gl_kind *kinds;
    size_t kind_count;
    bool whole_nodes;
    bool prefers_gpus; /* its --prefer nodes have the job's GPUs, whether or not it fits there */
};

/* The nodes of one shape in one candidate. Each can hold at least a part of the job. */
struct gl_kind {
    struct gl_nodes on;
    struct gl_nodes free; /* the same, less reserved cores where the job needs a node with some */
    const struct gl_policy *policy;
    const struct gl_settings *caps; /* the policy's, or those for these nodes' type of GPU */
    uint32_t count;
    uint32_t up;               /* of those, how many are not down or drained */
    uint32_t system_cpus;      /* of each, where Slurm counts them towards MaxCPUsPerNode */
    uint32_t required;         /* by --nodelist */
    bool only_for_caps;        /* only a quirk lets the job land there, so they count as no nodes */
    bool excluded;             /* the job would pass a cap here */
    struct gl_cause capped_by; /* that cap, on the first kind of each such shape */
    bool usable;               /* under the plan so far */
    bool held;                 /* and with its socket constraint */
};

struct gl_job {
    const struct gl_site *site;
    const struct gl_request *request;
    struct gl_form form;
    uint32_t release; /* Slurm's; 0 while no node is known */

    struct gl_policy *policies;
    size_t policy_count;
    struct gl_kind *kinds; /* of all the policies */
    size_t kind_count;
    bool whole_nodes;            /* in some candidate */
    uint64_t default_cpus;       /* the highest DefCpuPerGPU of any */
    bool has_default_memory;     /* some has a DefMemPerGPU */
    struct gl_message exclusion; /* why some kinds are excluded, or empty */

    struct gl_cause type_cause; /* has a name if the request's type of GPU is the default one */
    enum gl_mode mode;
    struct gl_option option;
    enum gl_chooser chooser;
    struct gl_cause option_cause;
};

/*
 * Fills in a job that has its site, request and form, in memory from the pool. The Lua function may
 * refuse it. With audit_as_enforce, Mode=audit counts as Mode=enforce.
 */
void gl_job_look_up(struct gl_job *job, bool audit_as_enforce, struct gl_pool *pool,
                    struct gl_decision *decision);

/* The type of GPU that made a cap hold on these nodes; empty if it holds for any. */
struct gl_span gl_job_cap_type(const struct gl_job *job, const struct gl_kind *kind,
                               enum gl_setting cap);

/* How many nodes the job could get in that candidate. */
uint64_t gl_policy_nodes(const struct gl_policy *policy);

/* Whether Mode=enforce holds in any of its candidates, and so their caps. */
bool gl_job_is_enforced(const struct gl_job *job);

/* Whether it asks for GPUs or shares of them, or gets whole nodes that have some. */
bool gl_job_uses_gpus(const struct gl_job *job);

/* Whether the plugin's thread will get to offer it nodes that its hold rules out. */
static inline bool gl_job_can_be_moved(const struct gl_job *job)
{
    return !job->request->immediate && job->request->client != GL_CLIENT_CRON &&
           !job->form.typed[GL_PER_SOCKET];
}

/* The usable kinds in turn, starting from NULL. */
static inline struct gl_kind *gl_next_kind(const struct gl_job *job, const struct gl_kind *kind)
{
    for (size_t i = kind ? (size_t)(kind - job->kinds) + 1 : 0; i < job->kind_count; i++) {
        if (job->kinds[i].usable)
            return &job->kinds[i];
    }
    return NULL;
}

static inline struct gl_cause gl_setting_cause(const struct gl_settings *settings,
                                               enum gl_setting setting)
{
    return (struct gl_cause){gl_setting_name(setting), settings->origin[setting]};
}

static inline const char *gl_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* The site's words for a job that is refused for this cause, or NULL. */
const char *gl_job_help(const struct gl_job *job, struct gl_cause cause);

/* totals.c */
struct gl_totals gl_job_totals(const struct gl_job *job, const struct gl_policy *policy);

/* level.c: who chooses the level, once the policies are known. */
void gl_job_choose_level(struct gl_job *job, struct gl_decision *decision);

/* rewrite.c */
void gl_rewrite(struct gl_job *job, struct gl_decision *decision);

/* decision.c: takes back its changes. */
void gl_decision_undo(const struct gl_request *request, struct gl_decision *decision);

/* decision.c: each returns an empty message to fill. */
struct gl_message *gl_decision_note(struct gl_decision *decision);
struct gl_message *gl_decision_refuse(struct gl_decision *decision, struct gl_cause cause);

/* Of a refusal that no single line of the rules is behind. */
#define GL_ANY_CAP ((struct gl_cause){"caps", NULL})

#endif

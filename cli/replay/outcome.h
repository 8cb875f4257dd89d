/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the rules would do to a job from accounting. Most requests come again and again, so a table
 * of fixed size keeps the latest outcomes.
 */
#ifndef GL_CLI_REPLAY_OUTCOME_H
#define GL_CLI_REPLAY_OUTCOME_H

#include "cli/replay/past_job.h"
#include "cli/site/policy.h"
#include "rules/rewrite/decision.h"

enum gl_effect {
    GL_EFFECT_REFUSE,
    GL_EFFECT_RESIZE,
    GL_EFFECT_HOLD,
    GL_EFFECT_PLACE, /* nodes, tasks on each, or the type of GPU */
    GL_EFFECT_COUNT
};

enum {
    GL_MAX_RULE_EFFECTS = 8
};

struct gl_rule_effect {
    enum gl_effect effect;
    struct gl_cause cause;
};

struct gl_outcome {
    bool is_malformed;
    bool lost_partition; /* it is no longer there, so the job is not judged */
    bool unchecked;      /* the Lua function failed, or the request was not understood */
    unsigned doubts;
    uint64_t gpus;
    size_t action_count; /* a refusal is the only one */
    struct gl_rule_effect actions[GL_MAX_RULE_EFFECTS];
    char *text; /* the refusal, or what is malformed; else NULL */
};

struct gl_outcomes;

struct gl_outcomes *gl_outcomes_create(const struct gl_policy *site);
void gl_outcomes_destroy(struct gl_outcomes *outcomes);

/* Whether the rules can look at what is in this optional column. */
bool gl_outcomes_need(const struct gl_outcomes *outcomes, enum gl_column column);

/* It lasts until the next call. */
const struct gl_outcome *gl_outcome_of(struct gl_outcomes *outcomes, const struct gl_row *row);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts jobs and GPU hours by effect, by rule and by refused user, and prints them. */
#ifndef GL_CLI_REPLAY_SUMS_H
#define GL_CLI_REPLAY_SUMS_H

#include "cli/replay/outcome.h"

struct gl_count {
    uint64_t jobs;
    uint64_t gpu_seconds;
};

struct gl_rule_count {
    struct gl_rule_effect action;
    struct gl_count count;
};

struct gl_user_count {
    const char *name;
    const char *example; /* the first refusal */
    struct gl_count count;
};

/* All zero is an empty one. It grows with the rules and the users, but not with the jobs. */
struct gl_sums {
    struct gl_count all;
    struct gl_count unchanged;
    struct gl_count effects[GL_EFFECT_COUNT];
    uint64_t doubts[GL_DOUBT_COUNT];
    uint64_t lost_partition;
    uint64_t unchecked;
    uint64_t malformed;
    bool leaves_out_limits;
    size_t rule_count;
    struct gl_rule_count *rules;
    size_t user_count;
    struct gl_user_count **users;
    void *users_by_name;
    struct gl_pool pool;
};

void gl_sums_add(struct gl_sums *sums, const struct gl_row *row, const struct gl_outcome *outcome);

/* Rules by their lines, and users by their refusals. */
void gl_sums_sort(struct gl_sums *sums);
void gl_sums_clear(struct gl_sums *sums);

/* sums_print.c */
void gl_sums_print(const struct gl_sums *sums);
void gl_sums_print_json(const struct gl_sums *sums);
void gl_refusal_print(const struct gl_row *row, const struct gl_outcome *outcome, bool json);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/replay/sums.h"

#include <search.h>
#include <stdlib.h>

#include "cli/output.h"

static void count(struct gl_count *count, uint64_t gpu_seconds)
{
    count->jobs++;
    count->gpu_seconds += gpu_seconds;
}

static struct gl_count *count_of_rule(struct gl_sums *sums, const struct gl_rule_effect *action)
{
    for (struct gl_rule_count *rule = sums->rules; rule && rule < sums->rules + sums->rule_count;
         rule++) {
        if (rule->action.cause.origin == action->cause.origin &&
            rule->action.effect == action->effect &&
            strcmp(rule->action.cause.name, action->cause.name) == 0)
            return &rule->count;
    }
    sums->rules =
        gl_need(gl_pool_grow(&sums->pool, sums->rules, sums->rule_count, sizeof *sums->rules));
    sums->rules[sums->rule_count] = (struct gl_rule_count){.action = *action};
    return &sums->rules[sums->rule_count++].count;
}

static struct gl_count *count_of_user(struct gl_sums *sums, struct gl_span name,
                                      const char *refusal)
{
    struct gl_pool *pool = &sums->pool;
    struct gl_user_count **found =
        tfind(&(struct gl_user_count){.name = name.start}, &sums->users_by_name, gl_compare_names);

    if (found)
        return &(*found)->count;

    struct gl_user_count *user = gl_need(gl_pool_alloc(pool, 1, sizeof *user));

    user->name = gl_need(gl_pool_string(pool, name));
    user->example = gl_need(gl_pool_string(pool, gl_span_of(refusal)));
    gl_need(tsearch(user, &sums->users_by_name, gl_compare_names));
    sums->users =
        gl_need(gl_pool_grow(pool, sums->users, sums->user_count, sizeof(struct gl_user_count *)));
    sums->users[sums->user_count++] = user;
    return &user->count;
}

void gl_sums_add(struct gl_sums *sums, const struct gl_row *row, const struct gl_outcome *outcome)
{
    uint64_t seconds = outcome->gpus * row->elapsed;
    unsigned effects = 0;

    count(&sums->all, seconds);
    sums->lost_partition += outcome->lost_partition;
    sums->unchecked += outcome->unchecked;
    for (enum gl_doubt doubt = 0; doubt < GL_DOUBT_COUNT; doubt++)
        sums->doubts[doubt] += outcome->doubts >> doubt & 1;
    for (size_t i = 0; i < outcome->action_count; i++) {
        effects |= 1U << outcome->actions[i].effect;
        count(count_of_rule(sums, &outcome->actions[i]), seconds);
    }
    for (enum gl_effect effect = 0; effect < GL_EFFECT_COUNT; effect++) {
        if (effects >> effect & 1)
            count(&sums->effects[effect], seconds);
    }
    if (!effects && !outcome->lost_partition)
        count(&sums->unchanged, seconds);
    if (effects >> GL_EFFECT_REFUSE & 1)
        count(count_of_user(sums, row->field[GL_COLUMN_USER], outcome->text), seconds);
}

static int compare_rules(const void *a, const void *b)
{
    static const struct gl_origin none = {"", 0};
    const struct gl_rule_effect *one = a;
    const struct gl_rule_effect *other = b;
    const struct gl_origin *here = one->cause.origin ? one->cause.origin : &none;
    const struct gl_origin *there = other->cause.origin ? other->cause.origin : &none;
    int order = strcmp(here->file, there->file);

    order = order ? order : (int)here->line - (int)there->line;
    order = order ? order : (int)one->effect - (int)other->effect;
    return order ? order : strcmp(one->cause.name, other->cause.name);
}

static int compare_users(const void *a, const void *b)
{
    const struct gl_user_count *one = *(struct gl_user_count *const *)a;
    const struct gl_user_count *other = *(struct gl_user_count *const *)b;

    if (one->count.jobs != other->count.jobs)
        return one->count.jobs < other->count.jobs ? 1 : -1;
    return strcmp(one->name, other->name);
}

void gl_sums_sort(struct gl_sums *sums)
{
    if (sums->rules)
        qsort(sums->rules, sums->rule_count, sizeof *sums->rules, compare_rules);
    if (sums->users)
        qsort(sums->users, sums->user_count, sizeof(struct gl_user_count *), compare_users);
}

void gl_sums_clear(struct gl_sums *sums)
{
    for (size_t i = 0; i < sums->user_count; i++)
        tdelete(sums->users[i], &sums->users_by_name, gl_compare_names);
    gl_pool_free(&sums->pool);
}

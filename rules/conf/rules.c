/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/conf/rules.h"

#include <stdlib.h>
#include <string.h>

#include "rules/conf/reader.h"

void gl_rules_destroy(struct gl_rules *rules)
{
    if (!rules)
        return;
    gl_site_function_destroy(rules->function);
    gl_pool_free(&rules->pool);
    free(rules);
}

static struct gl_rules *create(void)
{
    struct gl_rules *rules = calloc(1, sizeof *rules);

    if (rules)
        rules->sources.pool = &rules->pool;
    return rules;
}

struct reporter {
    gl_report_fn *report;
    void *context;
};

static void report_as_text(struct gl_origin origin, const char *cause, void *context)
{
    const struct reporter *reporter = context;
    struct gl_message error;

    gl_origin_format(&origin, &error);
    gl_message_append(&error, ": %s", cause);
    reporter->report(error.text, reporter->context);
}

/* Past the most, it goes on counting names as unknown, but does not ask for them. */
static void look_up_users(struct gl_rules *rules, const struct gl_rule *rule, size_t most_unknown)
{
    const struct gl_selection *users = &rule->selections[GL_SELECT_USER];
    const struct gl_selection *groups = &rule->selections[GL_SELECT_GROUP];

    for (size_t i = 0; i < users->count; i++)
        rules->unknown_users +=
            rules->unknown_users >= most_unknown || !gl_item_look_up_user(&users->items[i]);
    for (size_t i = 0; i < groups->count; i++)
        rules->unknown_users +=
            !gl_item_look_up_group(&groups->items[i], &rules->pool, &rules->members_digest);
}

static struct gl_rules *read_rules(struct gl_rules *rules, const char *path, size_t most_unknown,
                                   gl_fault_fn *fault, void *context)
{
    if (rules && gl_rules_read(rules, path, fault, context))
        rules->packed = gl_sources_pack(&rules->sources);
    if (!rules || rules->pool.exhausted)
        fault((struct gl_origin){path, 0}, "out of memory", context);
    if (!rules || !rules->packed.start) {
        gl_rules_destroy(rules);
        return NULL;
    }
    for (size_t i = 0; i < rules->line_count; i++) {
        const struct gl_rule *rule = rules->lines[i];

        look_up_users(rules, rule, most_unknown);
        rules->need_account |= rule->calls_lua || rule->selections[GL_SELECT_ACCOUNT].count ||
                               rule->selections[GL_SELECT_QOS].count;
        rules->may_cap_memory |= rule->calls_lua || rule->settings.value[GL_SET_MAX_MEM_PER_GPU];
        rules->may_refuse |= rules->may_cap_memory || rule->settings.value[GL_SET_REQUIRE_GPU] ||
                             rule->settings.value[GL_SET_REQUIRE_GPU_TYPE] ||
                             rule->settings.value[GL_SET_MAX_CPUS_PER_GPU];
    }
    return rules;
}

struct gl_rules *gl_rules_examine(const char *path, gl_fault_fn *fault, void *context)
{
    return read_rules(create(), path, GL_RULES_MAX_UNKNOWN_USERS, fault, context);
}

struct gl_rules *gl_rules_load_noting(const char *path, gl_opening_fn *opening,
                                      gl_report_fn *report, void *context)
{
    struct gl_rules *rules = create();

    if (rules) {
        rules->sources.opening = opening;
        rules->sources.context = context;
    }
    return read_rules(rules, path, SIZE_MAX, report_as_text, &(struct reporter){report, context});
}

struct gl_rules *gl_rules_load(const char *path, gl_report_fn *report, void *context)
{
    return gl_rules_load_noting(path, NULL, report, context);
}

struct gl_rules *gl_rules_unpack(struct gl_span packed, gl_report_fn *report, void *context)
{
    struct reporter reporter = {report, context};
    struct gl_rules *rules = create();
    struct gl_message cause = {"out of memory"};

    if (rules && gl_sources_unpack(&rules->sources, packed, &cause))
        return read_rules(rules, rules->sources.files[0].path, SIZE_MAX, report_as_text, &reporter);
    report_as_text((struct gl_origin){"the saved rules", 0}, cause.text, &reporter);
    gl_rules_destroy(rules);
    return NULL;
}

struct gl_span gl_rules_pack(const struct gl_rules *rules)
{
    return rules->packed;
}

size_t gl_rules_unknown_users(const struct gl_rules *rules)
{
    return rules->unknown_users;
}

uint64_t gl_rules_members_digest(const struct gl_rules *rules)
{
    return rules->members_digest;
}

bool gl_rules_have_function(const struct gl_rules *rules)
{
    return rules->function != NULL;
}

const char *gl_rules_file(const struct gl_rules *rules, size_t index)
{
    return index < rules->sources.count ? rules->sources.files[index].path : NULL;
}

const struct gl_correction *gl_rules_correction(const struct gl_rules *rules, size_t index)
{
    return index < rules->correction_count ? &rules->corrections[index] : NULL;
}

const struct gl_rule *gl_rules_line(const struct gl_rules *rules, size_t index)
{
    return index < rules->line_count ? rules->lines[index] : NULL;
}

bool gl_rules_empty(const struct gl_rules *rules)
{
    return rules->line_count == 0;
}

bool gl_rules_may_refuse(const struct gl_rules *rules)
{
    return rules->may_refuse;
}

bool gl_rules_may_cap_memory(const struct gl_rules *rules)
{
    return rules->may_cap_memory;
}

bool gl_rules_need_account(const struct gl_rules *rules)
{
    return rules->need_account;
}

enum gl_rules_outcome gl_rules_apply(struct gl_rules *rules, const struct gl_subject *subject,
                                     struct gl_settings *settings, struct gl_message *message)
{
    bool calls_lua = false;

    *settings = (struct gl_settings){0};
    for (size_t i = 0; i < rules->line_count; i++) {
        const struct gl_rule *rule = rules->lines[i];

        if (!gl_rule_selects(rule, subject))
            continue;
        calls_lua |= rule->calls_lua;
        gl_settings_overlay(settings, &rule->settings);
    }
    if (!calls_lua)
        return GL_RULES_SET;
    return gl_site_function_call(rules->function, subject, settings, message);
}

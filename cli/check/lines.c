/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Warnings that need only the rules: lines that do nothing, and lines that fight each other. */
#include "cli/check/check.h"

#include <inttypes.h>

enum {
    /* Every line is compared with every other, so the work is the square of this. */
    MAX_COMPARED = 20000
};

static bool covers_item(const struct gl_selection *wide, enum gl_selector selector,
                        const struct gl_item *item)
{
    if (selector != GL_SELECT_GPUS && (selector != GL_SELECT_USER || item->least > item->most))
        return gl_selection_has_name(wide, selector, item->name);
    for (size_t i = 0; i < wide->count; i++) {
        if (wide->items[i].least <= item->least && item->most <= wide->items[i].most)
            return true;
    }
    return false;
}

/* Whether wide selects every job that narrow does. */
static bool covers(const struct gl_rule *wide, const struct gl_rule *narrow)
{
    for (enum gl_selector selector = 0; selector < GL_SELECTOR_COUNT; selector++) {
        const struct gl_selection *outer = &wide->selections[selector];
        const struct gl_selection *inner = &narrow->selections[selector];

        if (outer->count && !inner->count)
            return false;
        for (size_t i = 0; outer->count && i < inner->count; i++) {
            if (!covers_item(outer, selector, &inner->items[i]))
                return false;
        }
    }
    return true;
}

static void check_against_cap(struct gl_check *check, const struct gl_rule *rule,
                              const struct gl_settings *settings, enum gl_setting share,
                              enum gl_setting cap)
{
    const char *unit = share == GL_SET_MEM_PER_GPU ? "M" : "";
    bool sets_share = settings->origin[share] == &rule->origin;
    struct gl_message other;

    if (!settings->value[cap] || settings->value[share] == GL_AUTO ||
        settings->value[share] <= settings->value[cap] ||
        (!sets_share && settings->origin[cap] != &rule->origin))
        return;
    gl_check_warn(check, &rule->origin,
                  "%s=%" PRIu64 "%s is above %s=%" PRIu64 "%s for the same jobs; see %s",
                  gl_setting_name(share), settings->value[share], unit, gl_setting_name(cap),
                  settings->value[cap], unit,
                  gl_origin_format(settings->origin[sets_share ? cap : share], &other));
}

static void compare_with_others(struct gl_check *check, const struct gl_rule *rule)
{
    struct gl_settings settings = {0};
    const struct gl_rule *other = NULL;
    struct gl_message place;

    for (size_t i = 0; (other = gl_rules_line(check->rules, i)); i++) {
        if (other == rule || covers(other, rule))
            gl_settings_overlay(&settings, &other->settings);
    }
    for (enum gl_setting setting = 0; setting < GL_SETTING_COUNT; setting++) {
        if (rule->settings.origin[setting] && settings.origin[setting] != &rule->origin)
            gl_check_warn(check, &rule->origin,
                          "%s has no effect: %s sets it again for all the same jobs, and the later "
                          "line wins",
                          gl_setting_name(setting),
                          gl_origin_format(settings.origin[setting], &place));
    }
    check_against_cap(check, rule, &settings, GL_SET_CPUS_PER_GPU, GL_SET_MAX_CPUS_PER_GPU);
    check_against_cap(check, rule, &settings, GL_SET_MEM_PER_GPU, GL_SET_MAX_MEM_PER_GPU);
}

static void check_alone(struct gl_check *check, const struct gl_rule *rule, size_t *unknown_users)
{
    const struct gl_selection *users = &rule->selections[GL_SELECT_USER];
    const struct gl_selection *groups = &rule->selections[GL_SELECT_GROUP];
    bool does_something = rule->calls_lua || rule->settings.help;

    for (enum gl_setting setting = 0; setting < GL_SETTING_COUNT; setting++)
        does_something |= rule->settings.origin[setting] != NULL;
    if (!does_something)
        gl_check_warn(check, &rule->origin,
                      "the line sets nothing; to go on in the next line, end it with \\");
    for (size_t i = 0; i < groups->count; i++) {
        if (groups->items[i].least > groups->items[i].most)
            gl_check_warn(check, &rule->origin, "this host knows no group \"%s\"",
                          groups->items[i].name.start);
    }
    for (size_t i = 0; i < users->count; i++) {
        if (users->items[i].least <= users->items[i].most)
            continue;
        if (++*unknown_users <= GL_RULES_MAX_UNKNOWN_USERS)
            gl_check_warn(check, &rule->origin, "this host knows no user \"%s\"",
                          users->items[i].name.start);
        else if (*unknown_users == GL_RULES_MAX_UNKNOWN_USERS + 1)
            gl_check_warn(check, &rule->origin,
                          "after %d unknown users, those from here on were not looked up",
                          GL_RULES_MAX_UNKNOWN_USERS);
    }
}

void gl_check_lines(struct gl_check *check)
{
    const struct gl_rule *rule = NULL;
    size_t size = 0;
    size_t unknown_users = 0;

    for (size_t i = 0; (rule = gl_rules_line(check->rules, i)); i++) {
        size++;
        for (enum gl_selector selector = 0; selector < GL_SELECTOR_COUNT; selector++)
            size += rule->selections[selector].count;
    }
    if (size > MAX_COMPARED)
        gl_check_warn(check, &(struct gl_origin){gl_rules_file(check->rules, 0), 0},
                      "the lines were not compared with each other: check does that for up to %d "
                      "lines and names together",
                      MAX_COMPARED);
    for (size_t i = 0; (rule = gl_rules_line(check->rules, i)); i++) {
        check_alone(check, rule, &unknown_users);
        if (size <= MAX_COMPARED)
            compare_with_others(check, rule);
    }
}

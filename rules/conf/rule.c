/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/conf/rule.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_GPUS = UINT16_MAX,
    QUOTED_MAX = 60
};

/* Slurm keeps accounts and QOS in lower case, and sites write a GPU model both ways. */
static const struct {
    const char *name;
    bool any_case;
} selectors[GL_SELECTOR_COUNT] = {
    [GL_SELECT_PARTITION] = {"PartitionName", false},
    [GL_SELECT_GPU_TYPE] = {"GpuType", true},
    [GL_SELECT_FEATURE] = {"Feature", false},
    [GL_SELECT_GPUS] = {"Gpus", false},
    [GL_SELECT_USER] = {"User", false},
    [GL_SELECT_ACCOUNT] = {"Account", true},
    [GL_SELECT_QOS] = {"QOS", true},
    [GL_SELECT_GROUP] = {"Group", false},
    [GL_SELECT_RESERVATION] = {"Reservation", false},
};

const char *gl_selector_name(enum gl_selector selector)
{
    return selectors[selector].name;
}

static bool parse_counts(struct gl_item *item)
{
    struct gl_span last = item->name;
    struct gl_span first = gl_span_cut(&last, '-');
    uint64_t least = 0;
    uint64_t most = 0;

    if (!gl_span_number(first, MAX_GPUS, &least) ||
        !gl_span_number(last.start ? last : first, MAX_GPUS, &most))
        return false;
    item->least = (uint32_t)least;
    item->most = (uint32_t)most;
    return least <= most;
}

/* A name with one of these would silently match nothing. */
static bool is_plain_name(const char *name)
{
    for (const char *c = name; *c; c++) {
        if (*c == ' ' || iscntrl((unsigned char)*c) || strchr("=\"';*&|[]()", *c))
            return false;
    }
    return true;
}

/* Returns NULL, or what is wrong with the item's name. */
static const char *complete(struct gl_item *item, enum gl_selector selector)
{
    if (!item->name.length)
        return "is empty; is there a comma too many?";
    if (selector == GL_SELECT_GPUS)
        return parse_counts(item) ? NULL : "is not a count or a range such as 1-4, up to 65535";
    if (!is_plain_name(item->name.start))
        return "is not one name; list whole names, with commas between them";
    if (selector == GL_SELECT_USER || selector == GL_SELECT_GROUP)
        item->least = item->most + 1;
    return NULL;
}

bool gl_selection_parse(struct gl_selection *selection, enum gl_selector selector, const char *list,
                        struct gl_pool *pool, struct gl_message *error)
{
    size_t count = 1;
    bool selects_all = false;

    for (const char *c = list; *c; c++)
        count += *c == ',';
    struct gl_item *items = gl_pool_alloc(pool, count, sizeof *items);
    char *names = gl_pool_string(pool, gl_span_of(list));
    if (!items || !names)
        return gl_message_set(error, "out of memory");

    struct gl_span rest = gl_span_of(names);
    for (struct gl_item *item = items; item < items + count; item++) {
        item->name = gl_span_trim(gl_span_cut(&rest, ','));
        names[item->name.start - names + (ptrdiff_t)item->name.length] = '\0';

        const char *fault = complete(item, selector);
        if (fault)
            return gl_message_set(error, "%s: \"%.*s\" %s", selectors[selector].name, QUOTED_MAX,
                                  item->name.start, fault);
        selects_all |= selector == GL_SELECT_PARTITION && gl_span_is_nocase(item->name, "DEFAULT");
    }
    *selection = (struct gl_selection){selects_all ? 0 : count, items};
    return true;
}

bool gl_selection_has_name(const struct gl_selection *selection, enum gl_selector selector,
                           struct gl_span name)
{
    for (size_t i = 0; i < selection->count; i++) {
        struct gl_span item = selection->items[i].name;

        if (item.length == name.length &&
            (selectors[selector].any_case ? strncasecmp(item.start, name.start, name.length)
                                          : memcmp(item.start, name.start, name.length)) == 0)
            return true;
    }
    return false;
}

bool gl_selection_has_number(const struct gl_selection *selection, uint32_t number)
{
    for (size_t i = 0; i < selection->count; i++) {
        if (selection->items[i].least <= number && number <= selection->items[i].most)
            return true;
    }
    return false;
}

struct gl_span gl_next_feature(const char **constraint)
{
    static const char operators[] = "&|,[]() ";

    if (!*constraint)
        return (struct gl_span){0};
    const char *start = *constraint + strspn(*constraint, operators);
    struct gl_span counted = {start, strcspn(start, operators)};
    *constraint = start + counted.length;

    /* A count after a bracket, as in "(a&b)*2", is left whole: no feature has that name. */
    return *start == '*' ? counted : gl_span_cut(&counted, '*');
}

static bool has_a_feature(const struct gl_selection *selection, const char *constraint)
{
    for (struct gl_span feature; (feature = gl_next_feature(&constraint)).length;) {
        if (gl_selection_has_name(selection, GL_SELECT_FEATURE, feature))
            return true;
    }
    return false;
}

static bool has_every_type(const struct gl_selection *selection, const struct gl_subject *subject)
{
    for (size_t i = 0; i < subject->gpu_type_count; i++) {
        if (!gl_selection_has_name(selection, GL_SELECT_GPU_TYPE, subject->gpu_types[i]))
            return false;
    }
    return subject->gpu_type_count > 0;
}

static bool selects(const struct gl_selection *selection, enum gl_selector selector,
                    const struct gl_subject *subject)
{
    switch (selector) {
    case GL_SELECT_PARTITION:
        return gl_selection_has_name(selection, selector, gl_span_of(subject->partition));
    case GL_SELECT_GPU_TYPE:
        return has_every_type(selection, subject);
    case GL_SELECT_FEATURE:
        return has_a_feature(selection, subject->request->constraint);
    case GL_SELECT_GPUS:
        return gl_selection_has_number(selection, subject->gpus_on_node);
    case GL_SELECT_USER:
        return gl_selection_has_number(selection, subject->request->uid);
    case GL_SELECT_GROUP:
        return gl_selection_has_member(selection, subject->request);
    case GL_SELECT_RESERVATION:
        return gl_selection_has_name(selection, selector, gl_span_of(subject->reservation));
    case GL_SELECT_ACCOUNT:
        return gl_selection_has_name(selection, selector, gl_span_of(subject->request->account));
    default:
        return gl_selection_has_name(selection, selector, gl_span_of(subject->request->qos));
    }
}

bool gl_rule_selects(const struct gl_rule *rule, const struct gl_subject *subject)
{
    for (enum gl_selector selector = 0; selector < GL_SELECTOR_COUNT; selector++) {
        const struct gl_selection *selection = &rule->selections[selector];

        if (selection->count && !selects(selection, selector, subject))
            return false;
    }
    return true;
}

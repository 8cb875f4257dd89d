/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/sbatch/options.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "common/option.h"

enum {
    KIBI = 1024
};

/* Takes the number off *text. Like strtol, it allows blanks and a plus sign in front. */
static bool cut_number(struct gl_span *text, uint64_t most, uint64_t *number)
{
    struct gl_span rest = gl_span_trim(*text);
    size_t digits = 0;

    gl_span_skip(&rest, "+");
    while (digits < rest.length && isdigit((unsigned char)rest.start[digits]))
        digits++;
    if (!gl_span_number((struct gl_span){rest.start, digits}, most, number))
        return false;
    *text = (struct gl_span){rest.start + digits, rest.length - digits};
    return true;
}

bool gl_value_text(struct gl_sbatch_value *value, struct gl_message *error)
{
    (void)value;
    (void)error;
    return true;
}

bool gl_value_flag(struct gl_sbatch_value *value, struct gl_message *error)
{
    struct gl_span text = gl_span_of(value->text);
    uint64_t number = 0;

    (void)error;
    value->number = !text.length || gl_span_is_nocase(text, "yes") ||
                    (gl_span_number(text, INT_MAX, &number) && number);
    return true;
}

bool gl_value_count_or_zero(struct gl_sbatch_value *value, struct gl_message *error)
{
    struct gl_span text = gl_span_of(value->text);

    return (cut_number(&text, INT_MAX - 1, &value->number) && !text.length) ||
           gl_message_set(error, "give a whole number below %d", INT_MAX);
}

bool gl_value_count(struct gl_sbatch_value *value, struct gl_message *error)
{
    return gl_value_count_or_zero(value, error) &&
           (value->number || gl_message_set(error, "give 1 or more"));
}

bool gl_value_memory(struct gl_sbatch_value *value, struct gl_message *error)
{
    static const struct {
        const char *unit, *with_b;
        uint64_t kib;
    } units[] = {
        {"", "", KIBI},
        {"K", "KB", 1},
        {"M", "MB", KIBI},
        {"G", "GB", KIBI * KIBI},
        {"T", "TB", KIBI * KIBI * KIBI},
    };
    struct gl_span text = gl_span_of(value->text);
    uint64_t number = 0;
    bool numeric = cut_number(&text, INT64_MAX, &number);

    for (size_t i = 0; numeric && i < sizeof units / sizeof *units; i++) {
        if (!gl_span_is_nocase(text, units[i].unit) && !gl_span_is_nocase(text, units[i].with_b))
            continue;
        if (number > INT64_MAX / units[i].kib)
            return gl_message_set(error, "too large");
        value->number = (number * units[i].kib + KIBI - 1) / KIBI;
        return true;
    }
    return gl_message_set(error, "give a whole number, with K, M, G or T");
}

static bool cut_node_count(struct gl_span *text, uint64_t *count)
{
    if (!cut_number(text, INT_MAX, count))
        return false;
    if (gl_span_skip(text, "k") || gl_span_skip(text, "K"))
        *count *= KIBI;
    return *count <= INT_MAX;
}

/* "4", "2-8", "-8" or "2-8:2" */
static bool read_node_range(struct gl_span text, uint64_t *least, uint64_t *most)
{
    uint64_t step = 1;

    *least = 1;
    if (!text.length || (text.start[0] != '-' && !cut_node_count(&text, least)))
        return false;
    *most = *least;
    if (gl_span_skip(&text, "-") && !cut_node_count(&text, most))
        return false;
    if (gl_span_skip(&text, ":") && !cut_node_count(&text, &step))
        return false;
    if (text.length || !step || *most < *least)
        return false;
    *most -= (*most - *least) % step;
    return true;
}

bool gl_value_nodes(struct gl_sbatch_value *value, struct gl_message *error)
{
    value->number = UINT64_MAX;
    value->most = 0;
    for (struct gl_span rest = gl_span_of(value->text); rest.start;) {
        uint64_t least = 0;
        uint64_t most = 0;

        if (!read_node_range(gl_span_cut(&rest, ','), &least, &most))
            return gl_message_set(error, "give a count, or a range such as 2-4");
        if (least < value->number)
            value->number = least;
        if (most > value->most)
            value->most = (uint32_t)most;
    }
    return true;
}

bool gl_value_extent(struct gl_span field, uint64_t *least)
{
    uint64_t most = 0;

    *least = 0;
    return !field.length || field.start[0] == '*' || read_node_range(field, least, &most);
}

bool gl_value_exclusive(struct gl_sbatch_value *value, struct gl_message *error)
{
    static const struct {
        const char *word;
        bool whole_nodes;
    } kinds[] = {
        {"", true},     {"exclusive", true}, {"allocation", true},     {"user", false},
        {"mcs", false}, {"topo", false},     {"oversubscribe", false},
    };

    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (gl_span_is_nocase(gl_span_of(value->text), kinds[i].word)) {
            value->number = kinds[i].whole_nodes;
            return true;
        }
    }
    return gl_message_set(error, "give no value, or user, mcs or topo");
}

bool gl_value_distribution(struct gl_sbatch_value *value, struct gl_message *error)
{
    struct gl_span nodes = {value->text, strcspn(value->text, ":,")};
    uint64_t size = 0;

    (void)error;
    value->number = 0;
    if (gl_span_is_nocase(nodes, "arbitrary") || gl_span_is_nocase(nodes, "hostfile"))
        value->number = GL_DISTRIBUTION_ARBITRARY;
    else if (gl_span_is_nocase(gl_span_cut(&nodes, '='), "plane"))
        value->number = GL_DISTRIBUTION_PLANE;
    value->most = gl_span_number(nodes, UINT16_MAX, &size) && size ? (uint32_t)size : 1;
    return true;
}

bool gl_value_gres_flags(struct gl_sbatch_value *value, struct gl_message *error)
{
    value->number = 0;
    for (struct gl_span rest = gl_span_of(value->text); rest.start;) {
        struct gl_span flag = gl_span_cut(&rest, ',');

        if (gl_span_is_nocase(flag, "enforce-binding"))
            value->number |= GL_GRES_ENFORCE_BINDING;
        else if (gl_span_is_nocase(flag, "disable-binding"))
            value->number |= GL_GRES_DISABLE_BINDING;
        else if (!gl_span_is_nocase(flag, "one-task-per-sharing") &&
                 !gl_span_is_nocase(flag, "multiple-tasks-per-sharing"))
            return gl_message_set(error,
                                  "unknown flag; enforce-binding and disable-binding are two");
    }
    return value->number != (GL_GRES_ENFORCE_BINDING | GL_GRES_DISABLE_BINDING) ||
           gl_message_set(error, "the two exclude each other");
}

bool gl_value_locality(struct gl_sbatch_value *value, struct gl_message *error)
{
    struct gl_option option;

    return gl_option_parse(value->text, &option, error);
}

bool gl_value_minutes(struct gl_sbatch_value *value, struct gl_message *error)
{
    uint32_t seconds = 0;

    (void)error;
    value->number = gl_time_parse(gl_span_of(value->text), &seconds) ? (seconds + 59) / 60 : 0;
    return true;
}

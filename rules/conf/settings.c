/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/conf/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/spelling.h"

enum {
    MAX_CPUS = 65533, /* Slurm keeps the count in 16 bits, and two values for itself */
    KIB = 1024,
    MAX_MIB = KIB * KIB * KIB,
    QUOTED_MAX = 60
};

_Static_assert((int)GL_GPU_TYPE_MAX <= (int)GL_OPTION_TEXT_MAX, "gl_setting_format copies a type");

struct keyword {
    const char *name;
    uint64_t value;
};

/* Of two words for one value, the first is the one that we print. */
static const struct keyword modes[] = {
    {"enforce", GL_MODE_ENFORCE}, {"audit", GL_MODE_AUDIT}, {"off", GL_MODE_OFF}, {0}};
static const struct keyword switches[] = {{"yes", 1}, {"no", 0}, {"true", 1}, {"false", 0},
                                          {"1", 1},   {"0", 0},  {0}};
static const struct keyword shares[] = {{"auto", GL_AUTO}, {"no", 0}, {0}};
static const struct keyword layouts[] = {{"auto", GL_AUTO}, {"pack", GL_PACK}, {"no", 0}, {0}};
static const struct keyword caps[] = {
    {"unlimited", 0}, {"no", 0}, {"infinite", 0}, {"auto", GL_AUTO}, {0}};

/* Returns NULL, or what is wrong with text. */
typedef const char *number_fn(struct gl_span text, uint64_t *value);

static struct gl_span take_digits(struct gl_span *text)
{
    struct gl_span digits = {text->start, 0};

    while (digits.length < text->length && isdigit((unsigned char)text->start[digits.length]))
        digits.length++;
    text->start += digits.length;
    text->length -= digits.length;
    return digits;
}

static const char *parse_cpus(struct gl_span text, uint64_t *cpus)
{
    struct gl_span digits = take_digits(&text);

    if (text.length)
        return "is not a whole number";
    if (!gl_span_number(digits, MAX_CPUS, cpus))
        return "is too large: the most is 65533";
    return *cpus ? NULL : "is too small";
}

/* In KiB, or 0. As in Slurm, G, GB and GiB are one unit, and none means M. */
static uint64_t unit_size(struct gl_span unit)
{
    uint64_t size = 1;

    if (!unit.length)
        return KIB;
    struct gl_span tail = {unit.start + 1, unit.length - 1};
    if (tail.length && !gl_span_is_nocase(tail, "B") && !gl_span_is_nocase(tail, "iB"))
        return 0;
    for (const char *letter = "KMGT"; *letter; letter++, size *= KIB) {
        if (toupper((unsigned char)unit.start[0]) == *letter)
            return size;
    }
    return 0;
}

static const char *parse_size(struct gl_span text, uint64_t *mib)
{
    struct gl_span digits = take_digits(&text);
    uint64_t unit = unit_size(gl_span_trim(text));
    uint64_t count = 0;

    if (text.length && (text.start[0] == '.' || text.start[0] == ','))
        return "is not a whole number";
    if (!unit)
        return "has an unknown unit: the units are K, M, G and T";
    if (!gl_span_number(digits, (uint64_t)MAX_MIB * KIB / unit, &count))
        return "is too large: the most is 1024T";
    *mib = (count * unit + KIB - 1) / KIB;
    return *mib ? NULL : "is too small";
}

static const struct syntax {
    const char *name;
    const struct keyword *keywords;
    number_fn *number;
    const char *choices;
} syntaxes[GL_SETTING_COUNT] = {
    [GL_SET_MODE] = {"Mode", modes, NULL, "enforce, audit or off"},
    [GL_SET_SINGLE_NODE] = {"SingleNode", switches, NULL, "yes or no"},
    [GL_SET_CPUS_PER_GPU] = {"CpusPerGpu", shares, parse_cpus, "auto, no or a count such as 8"},
    [GL_SET_MEM_PER_GPU] = {"MemPerGpu", shares, parse_size, "auto, no or a size such as 64G"},
    [GL_SET_TASKS_PER_NODE] = {"TasksPerNode", layouts, NULL, "auto, pack or no"},
    [GL_SET_LOCALITY] = {"Locality", NULL, NULL, NULL},
    [GL_SET_MAX_CPUS_PER_GPU] = {"MaxCpusPerGpu", caps, parse_cpus,
                                 "auto, unlimited or a count such as 8"},
    [GL_SET_MAX_MEM_PER_GPU] = {"MaxMemPerGpu", caps, parse_size,
                                "auto, unlimited or a size such as 64G"},
    [GL_SET_REQUIRE_GPU] = {"RequireGpu", switches, NULL, "yes or no"},
    [GL_SET_REQUIRE_GPU_TYPE] = {"RequireGpuType", switches, NULL, "yes or no"},
    [GL_SET_DEFAULT_GPU_TYPE] = {"DefaultGpuType", NULL, NULL, NULL},
};

const char *gl_setting_name(enum gl_setting setting)
{
    return syntaxes[setting].name;
}

enum gl_setting gl_setting_named(struct gl_span name)
{
    enum gl_setting setting = 0;

    while (setting < GL_SETTING_COUNT && !gl_span_is_nocase(name, syntaxes[setting].name))
        setting++;
    return setting;
}

static bool parse_locality(struct gl_option *option, const char *text, struct gl_message *error)
{
    struct gl_message cause;

    return gl_option_parse_with_level(text, option, &cause) ||
           gl_message_set(error, "Locality: %s", cause.text);
}

static bool parse_gpu_type(struct gl_settings *settings, struct gl_span type,
                           struct gl_message *error)
{
    bool is_name = type.length && type.length < GL_GPU_TYPE_MAX;

    for (size_t i = 0; i < type.length; i++)
        is_name &= isalnum((unsigned char)type.start[i]) || strchr("_-.+", type.start[i]);
    if (!is_name)
        return gl_message_set(
            error,
            "DefaultGpuType: \"%.*s\" is not one type of up to %d characters; use "
            "no, or a name such as a100",
            QUOTED_MAX, type.start, GL_GPU_TYPE_MAX - 1);
    settings->value[GL_SET_DEFAULT_GPU_TYPE] = !gl_span_is_nocase(type, "no");
    (void)snprintf(settings->default_gpu_type, GL_GPU_TYPE_MAX, "%.*s", GL_SPAN_ARGS(type));
    return true;
}

bool gl_setting_parse(struct gl_settings *settings, enum gl_setting setting, const char *text,
                      struct gl_message *error)
{
    const struct syntax *syntax = &syntaxes[setting];
    struct gl_spelling spelling = {.typed = gl_span_trim(gl_span_of(text))};
    struct gl_span word = spelling.typed;
    const char *fault = "is not a valid value";

    if (setting == GL_SET_LOCALITY)
        return parse_locality(&settings->locality, text, error);
    if (setting == GL_SET_DEFAULT_GPU_TYPE)
        return parse_gpu_type(settings, word, error);
    for (const struct keyword *keyword = syntax->keywords; keyword->name; keyword++) {
        if (gl_span_is_nocase(word, keyword->name)) {
            settings->value[setting] = keyword->value;
            return true;
        }
    }
    if (syntax->number && word.length && isdigit((unsigned char)word.start[0])) {
        uint64_t number = 0;

        fault = syntax->number(word, &number);
        if (!fault) {
            settings->value[setting] = number;
            return true;
        }
    }
    for (const struct keyword *keyword = syntax->keywords; keyword->name; keyword++)
        gl_spelling_offer(&spelling, gl_span_of(keyword->name));
    gl_message_set(error, "%s: \"%.*s\" %s; use %s", syntax->name, QUOTED_MAX, text, fault,
                   syntax->choices);
    gl_spelling_suggest(&spelling, error);
    return false;
}

const char *gl_setting_format(const struct gl_settings *settings, enum gl_setting setting,
                              char buffer[GL_OPTION_TEXT_MAX])
{
    if (setting == GL_SET_LOCALITY)
        return gl_option_format(&settings->locality, buffer);
    if (setting == GL_SET_DEFAULT_GPU_TYPE)
        return settings->value[setting]
                   ? memcpy(buffer, settings->default_gpu_type, GL_GPU_TYPE_MAX)
                   : "no";
    for (const struct keyword *keyword = syntaxes[setting].keywords; keyword->name; keyword++) {
        if (keyword->value == settings->value[setting])
            return keyword->name;
    }
    (void)snprintf(buffer, GL_OPTION_TEXT_MAX, "%" PRIu64, settings->value[setting]);
    return buffer;
}

void gl_settings_overlay(struct gl_settings *to, const struct gl_settings *from)
{
    for (enum gl_setting setting = 0; setting < GL_SETTING_COUNT; setting++) {
        if (from->origin[setting]) {
            to->value[setting] = from->value[setting];
            to->origin[setting] = from->origin[setting];
        }
    }
    if (from->origin[GL_SET_LOCALITY])
        to->locality = from->locality;
    if (from->origin[GL_SET_DEFAULT_GPU_TYPE])
        memcpy(to->default_gpu_type, from->default_gpu_type, GL_GPU_TYPE_MAX);
    if (from->help)
        to->help = from->help;
}

const char *gl_origin_format(const struct gl_origin *origin, struct gl_message *place)
{
    gl_message_set(place, "%s", origin->file);
    if (origin->line)
        gl_message_append(place, ":%u", origin->line);
    return place->text;
}

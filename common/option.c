/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/option.h"

#include <stdio.h>
#include <string.h>

#include "common/span.h"

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    MAX_WAIT_DAYS = 365,
    MAX_TEXT = 200
};

static const char *const level_names[] = {"unset", "none", "node", "socket", "numa"};

const char *gl_level_name(enum gl_level level)
{
    return level_names[level];
}

/* Slurm's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. */
static bool parse_time(struct gl_span text, uint32_t *seconds)
{
    static const uint32_t units[] = {HOUR, MINUTE, 1};
    const uint64_t most = (uint64_t)MAX_WAIT_DAYS * DAY;
    bool has_days = memchr(text.start, '-', text.length) != NULL;
    uint64_t days = 0;
    uint64_t parts[3];
    size_t count = 0;

    if (has_days && !gl_span_number(gl_span_cut(&text, '-'), MAX_WAIT_DAYS, &days))
        return false;
    while (text.start) {
        if (count == 3 || !gl_span_number(gl_span_cut(&text, ':'), most, &parts[count++]))
            return false;
    }
    size_t first_unit = has_days || count == 3 ? 0 : 1;
    uint64_t total = days * DAY;
    for (size_t i = 0; i < count; i++)
        total += parts[i] * units[first_unit + i];
    *seconds = (uint32_t)total;
    return total <= most;
}

static bool parse_level(struct gl_span word, struct gl_option *option, struct gl_message *error)
{
    struct gl_span name = gl_span_trim(gl_span_cut(&word, '@'));

    for (enum gl_level level = GL_LEVEL_NONE; level <= GL_LEVEL_NUMA; level++) {
        if (gl_span_is_nocase(name, level_names[level]))
            option->level = level;
    }
    if (option->level == GL_LEVEL_UNSET)
        return gl_message_set(error, "unknown level \"%.*s\"; use none, node, socket or numa",
                              GL_SPAN_ARGS(name));
    if (!word.start)
        return true;
    if (option->level < GL_LEVEL_SOCKET)
        return gl_message_set(error, "@TIME limits the wait for a socket; use it with socket or "
                                     "numa");
    option->has_wait_limit = true;
    if (!parse_time(gl_span_trim(word), &option->wait_seconds))
        return gl_message_set(error,
                              "bad time \"%.*s\"; use MINUTES, MIN:SEC, HOURS:MIN:SEC or "
                              "DAYS-HOURS, up to %d days",
                              GL_SPAN_ARGS(word), MAX_WAIT_DAYS);
    return true;
}

bool gl_option_parse(const char *text, struct gl_option *option, struct gl_message *error)
{
    struct gl_option parsed = {0};

    if (strnlen(text, MAX_TEXT + 1) > MAX_TEXT)
        return gl_message_set(
            error, "the value is over %d characters; use none, node, socket or numa", MAX_TEXT);
    struct gl_span rest = gl_span_of(text);
    if (!parse_level(gl_span_cut(&rest, ','), &parsed, error))
        return false;
    while (rest.start) {
        struct gl_span flag = gl_span_trim(gl_span_cut(&rest, ','));

        if (gl_span_is_nocase(flag, "strict"))
            parsed.strict = true;
        else if (gl_span_is_nocase(flag, "verbose"))
            parsed.verbose = true;
        else if (gl_span_is_nocase(flag, "narrow"))
            parsed.narrow = true;
        else if (gl_span_is_nocase(flag, "mem"))
            parsed.mem = true;
        else
            return gl_message_set(error,
                                  "unknown flag \"%.*s\"; use strict, verbose, narrow or mem",
                                  GL_SPAN_ARGS(flag));
    }
    if (parsed.strict && parsed.has_wait_limit)
        return gl_message_set(error, "@TIME gives the socket up and strict never does; use one");
    *option = parsed;
    return true;
}

const char *gl_option_format(const struct gl_option *option, char text[GL_OPTION_TEXT_MAX])
{
    char wait[sizeof "@4294967295:59"] = "";
    uint32_t seconds = option->wait_seconds;

    if (option->has_wait_limit && seconds % MINUTE)
        (void)snprintf(wait, sizeof wait, "@%u:%02u", seconds / MINUTE, seconds % MINUTE);
    else if (option->has_wait_limit)
        (void)snprintf(wait, sizeof wait, "@%u", seconds / MINUTE);

    char *end = stpcpy(stpcpy(text, level_names[option->level]), wait);
    end = stpcpy(end, option->strict ? ",strict" : "");
    end = stpcpy(end, option->verbose ? ",verbose" : "");
    end = stpcpy(end, option->narrow ? ",narrow" : "");
    stpcpy(end, option->mem ? ",mem" : "");
    return text;
}

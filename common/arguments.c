/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/arguments.h"

#include <stdio.h>

#include "common/span.h"

static const char *const action_names[] = {"fix", "audit", "strict"};

const char *gl_action_name(enum gl_action action)
{
    return action_names[action];
}

static bool parse_action(struct gl_span value, enum gl_action *action, struct gl_message *error)
{
    for (enum gl_action known = GL_ACTION_FIX; known <= GL_ACTION_STRICT; known++) {
        if (gl_span_is_nocase(gl_span_trim(value), action_names[known])) {
            *action = known;
            return true;
        }
    }
    return gl_message_set(error, "unknown action; use fix, audit or strict");
}

bool gl_arguments_add(struct gl_arguments *arguments, const char *argument,
                      struct gl_message *error)
{
    struct gl_span value = gl_span_of(argument);
    struct gl_span key = gl_span_cut(&value, '=');

    /* Slurm splits a line at blanks and tabs only, so the CR of a CRLF can come on its own. */
    if (!value.start && !gl_span_trim(key).length)
        return true;
    if (value.start && gl_span_is_nocase(key, "default"))
        return gl_option_parse_with_level(value.start, &arguments->preset, error);
    if (gl_span_is_nocase(key, "action"))
        return parse_action(value, &arguments->action, error);
    value = gl_span_trim(value);
    if (!gl_span_is_nocase(key, "partitions") || !value.length)
        return gl_message_set(error, "use default=LEVEL, action=ACTION or partitions=LIST");
    if (value.length >= sizeof arguments->partitions)
        return gl_message_set(error, "the list is over %d characters", GL_PARTITIONS_MAX - 1);
    (void)snprintf(arguments->partitions, sizeof arguments->partitions, "%.*s",
                   GL_SPAN_ARGS(value));
    return true;
}

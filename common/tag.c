/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/tag.h"

#include <string.h>

#define OPENING "gpu-locality("
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char *const choosers[] = {"nobody", "user", "rules", "plugstack"};
static const char *const modes[] = {"enforce", "audit", "off"};
static const char *const socket_states[] = {"free", "held", "relaxed"};

/* A word that is not known counts as the first, which is the default. */
static unsigned index_of(struct gl_span word, const char *const *names, size_t count)
{
    for (unsigned i = 0; i < count; i++) {
        if (gl_span_is(word, names[i]))
            return i;
    }
    return 0;
}

static bool read_level(struct gl_span value, struct gl_option *option)
{
    struct gl_message text;
    struct gl_message error;

    gl_message_set(&text, "%.*s", GL_SPAN_ARGS(value));
    return gl_option_parse(text.text, option, &error);
}

bool gl_tag_find(const char *text, struct gl_tag *tag, struct gl_span *place)
{
    const char *start = NULL;

    for (const char *next = text; next && (next = strstr(next, OPENING)); next++)
        start = next;
    const char *end = start ? strchr(start, ')') : NULL;
    if (!end)
        return false;

    struct gl_tag found = {0};
    struct gl_span rest = {start, (size_t)(end - start)};
    gl_span_skip(&rest, OPENING);
    while (rest.start) {
        struct gl_span value = gl_span_cut(&rest, ';');
        struct gl_span key = gl_span_cut(&value, '=');

        if (gl_span_is(key, "level") && !read_level(value, &found.option))
            return false;
        if (gl_span_is(key, "from"))
            found.chooser = index_of(value, choosers, COUNT(choosers));
        else if (gl_span_is(key, "mode"))
            found.mode = index_of(value, modes, COUNT(modes));
        else if (gl_span_is(key, "socket"))
            found.socket = index_of(value, socket_states, COUNT(socket_states));
        else if (gl_span_is(key, "tasks"))
            found.task_per_node = gl_span_is(value, "nodes");
        else if (gl_span_is(key, "set"))
            found.changes = value;
    }
    *tag = found;
    if (place)
        *place = (struct gl_span){start, (size_t)(end + 1 - start)};
    return true;
}

static void add(char **at, const char *key, struct gl_span value)
{
    if ((*at)[-1] != '(')
        *(*at)++ = ';';
    *at = mempcpy(stpcpy(*at, key), value.start, value.length);
}

void gl_tag_format(const struct gl_tag *tag, struct gl_message *text)
{
    enum {
        ROOM_FOR_CHANGES = GL_MESSAGE_MAX - GL_OPTION_TEXT_MAX - 96
    };
    char level[GL_OPTION_TEXT_MAX];
    char *at = stpcpy(text->text, OPENING);

    if (tag->option.level != GL_LEVEL_UNSET) {
        add(&at, "level=", gl_span_of(gl_option_format(&tag->option, level)));
        add(&at, "from=", gl_span_of(choosers[tag->chooser]));
    }
    if (tag->mode != GL_MODE_ENFORCE)
        add(&at, "mode=", gl_span_of(modes[tag->mode]));
    if (tag->socket != GL_SOCKET_FREE)
        add(&at, "socket=", gl_span_of(socket_states[tag->socket]));
    if (tag->task_per_node)
        add(&at, "tasks=", gl_span_of("nodes"));
    if (tag->changes.length && tag->changes.length <= ROOM_FOR_CHANGES)
        add(&at, "set=", tag->changes);
    stpcpy(at, ")");
}

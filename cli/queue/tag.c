/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/queue/tag.h"

#include "cli/output.h"

struct naming {
    const char *name;
    const char *words;
};

static const struct naming choosers[] = {
    [GL_BY_NOBODY] = {NULL, ""},
    [GL_BY_USER] = {"user", ", the user's choice"},
    [GL_BY_RULES] = {"rules", ", from the rules file"},
    [GL_BY_PLUGSTACK] = {"plugstack", ", from plugstack.conf"},
};

static const struct naming whys[] = {
    [GL_BACK_UNTOLD] = {NULL, ""},
    [GL_BACK_LIMIT] = {"limit", ", as the wait limit passed"},
    [GL_BACK_STRANDED] = {"stranded", ", as the job could never have run otherwise"},
    [GL_BACK_RELEASED] = {"released", ", by \"gpu-locality release\" or Mode=off"},
    [GL_BACK_UPDATED] = {"updated", ", in an update of the job"},
};

static const char *const modes[] = {
    [GL_MODE_ENFORCE] = "enforce",
    [GL_MODE_AUDIT] = "audit",
    [GL_MODE_OFF] = "off",
};

static const char *const socket_states[] = {
    [GL_SOCKET_FREE] = "free",
    [GL_SOCKET_HELD] = "held",
    [GL_SOCKET_RELAXED] = "relaxed",
};

struct gl_message gl_describe_level(const struct gl_tag *tag)
{
    char option[GL_OPTION_TEXT_MAX];
    struct gl_message text;

    gl_message_set(&text, "%s%s", gl_option_format(&tag->option, option),
                   choosers[tag->chooser].words);
    if (tag->mode != GL_MODE_ENFORCE)
        gl_message_append(&text, ", under Mode=%s", modes[tag->mode]);
    return text;
}

const char *gl_describe_why(const struct gl_tag *tag)
{
    return whys[tag->why].words;
}

const char *gl_would_words(unsigned would)
{
    static const char *const words[GL_WOULD_BITS] = {
        "held it to a socket",
        "given it CPUs",
        "given it memory",
        "set its nodes, or its tasks on each",
        "given it a GPU type, or kept it off some nodes",
        "told of something that it could not have",
        "refused it"};

    return words[__builtin_ctz(would)];
}

struct json_object *gl_additions_json(unsigned additions)
{
    struct json_object *list = json_object_new_array();

    for (unsigned addition = 1; addition <= additions; addition <<= 1) {
        if (additions & addition)
            json_object_array_add(list, gl_json_text(gl_addition_key(addition)));
    }
    return list;
}

struct json_object *gl_tag_json(const struct gl_tag *tag)
{
    struct json_object *object = json_object_new_object();
    bool has_level = tag->option.level != GL_LEVEL_UNSET;
    char option[GL_OPTION_TEXT_MAX];
    struct gl_message changes;

    gl_message_set(&changes, "%.*s", GL_SPAN_ARGS(tag->changes));
    json_object_object_add(object, "level",
                           gl_json_text(has_level ? gl_option_format(&tag->option, option) : NULL));
    json_object_object_add(object, "from", gl_json_text(choosers[tag->chooser].name));
    json_object_object_add(object, "mode", gl_json_text(modes[tag->mode]));
    json_object_object_add(object, "socket", gl_json_text(socket_states[tag->socket]));
    json_object_object_add(object, "set", gl_json_text(changes.text));
    json_object_object_add(object, "back", gl_additions_json(tag->taken_back));
    json_object_object_add(object, "would", gl_additions_json(tag->would));
    json_object_object_add(object, "why", gl_json_text(whys[tag->why].name));
    return object;
}

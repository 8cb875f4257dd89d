/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The SPANK plugin's arguments in plugstack.conf. */
#ifndef GL_COMMON_ARGUMENTS_H
#define GL_COMMON_ARGUMENTS_H

#include "common/message.h"
#include "common/option.h"

enum {
    GL_PARTITIONS_MAX = 4096
};

enum gl_action {
    GL_ACTION_FIX,
    GL_ACTION_AUDIT,
    GL_ACTION_STRICT,
};

/* All zero means no arguments. */
struct gl_arguments {
    struct gl_option preset; /* default=; its level may be unset */
    enum gl_action action;
    char partitions[GL_PARTITIONS_MAX]; /* a comma list; empty for all */
};

/* Takes in one argument. A wrong one changes nothing. */
bool gl_arguments_add(struct gl_arguments *arguments, const char *argument,
                      struct gl_message *error);

const char *gl_action_name(enum gl_action action);

#endif

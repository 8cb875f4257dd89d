/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The value of --gpu-locality: LEVEL[@TIME][,strict][,verbose][,narrow][,mem] */
#ifndef GL_COMMON_OPTION_H
#define GL_COMMON_OPTION_H

#include <stdbool.h>
#include <stdint.h>

#include "common/message.h"

/* Each level includes those before it. */
enum gl_level {
    GL_LEVEL_UNSET,
    GL_LEVEL_NONE,
    GL_LEVEL_NODE,
    GL_LEVEL_SOCKET,
    GL_LEVEL_NUMA,
};

struct gl_option {
    enum gl_level level;
    bool has_wait_limit;
    uint32_t wait_seconds;
    bool strict;
    bool verbose;
    bool narrow;
    bool mem;
};

enum {
    GL_OPTION_TEXT_MAX = 64
};

/* Letter case and blanks around words do not matter. On failure, *option is untouched. */
bool gl_option_parse(const char *text, struct gl_option *option, struct gl_message *error);

/* Writes what gl_option_parse reads back as the same option, and returns text. */
const char *gl_option_format(const struct gl_option *option, char text[GL_OPTION_TEXT_MAX]);

const char *gl_level_name(enum gl_level level);

#endif

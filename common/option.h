/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The value of --gpu-locality:
 *
 *     LEVEL[@TIME][,strict][,verbose][,narrow][,mem][,nic][,map=block|cyclic]
 *
 * A user may give flags alone. They add to the level that would hold anyway.
 */
#ifndef GL_COMMON_OPTION_H
#define GL_COMMON_OPTION_H

#include <stdbool.h>
#include <stdint.h>

#include "common/message.h"
#include "common/span.h"

/* Each level includes those before it. */
enum gl_level {
    GL_LEVEL_UNSET,
    GL_LEVEL_NONE,
    GL_LEVEL_NODE,
    GL_LEVEL_SOCKET,
    GL_LEVEL_NUMA,
};

/* Which GPU a task uses, where several tasks see the same G. */
enum gl_map {
    GL_MAP_UNSET,
    GL_MAP_CYCLIC, /* SLURM_LOCALID mod G */
    GL_MAP_BLOCK,  /* SLURM_LOCALID * G / tasks */
};

struct gl_option {
    enum gl_level level; /* GL_LEVEL_UNSET for flags alone */
    bool has_wait_limit;
    uint32_t wait_seconds;
    bool strict;
    bool verbose;
    bool narrow;
    bool mem;
    bool nic;
    enum gl_map map;
};

enum {
    GL_OPTION_TEXT_MAX = 64
};

/* Letter case and blanks around words do not matter. On failure, *option is untouched. */
bool gl_option_parse(const char *text, struct gl_option *option, struct gl_message *error);

/* The same for a site's value, which must have a level. */
bool gl_option_parse_with_level(const char *text, struct gl_option *option,
                                struct gl_message *error);

/* Whether it has a level or a flag. */
bool gl_option_is_given(const struct gl_option *option);

/*
 * Adds the flags of *flags, whose level does not matter, to *option. Its map wins, and its strict
 * takes a wait limit away.
 */
void gl_option_add_flags(struct gl_option *option, const struct gl_option *flags);

/* Writes what gl_option_parse reads back as the same option, and returns text. */
const char *gl_option_format(const struct gl_option *option, char text[GL_OPTION_TEXT_MAX]);

/* What --gpu-locality=help prints. The value may be NULL. */
bool gl_option_asks_for_help(const char *value);
extern const char gl_option_help[];

const char *gl_level_name(enum gl_level level);

/* A time of up to a year, in Slurm's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. */
bool gl_time_parse(struct gl_span text, uint32_t *seconds);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the rules set for one job, and where each value came from. */
#ifndef GL_RULES_CONF_SETTINGS_H
#define GL_RULES_CONF_SETTINGS_H

#include <stdint.h>

#include "common/option.h"
#include "common/tag.h"

/* A place in a rules file. line is 0 for a whole file, as for what a Lua function returned. */
struct gl_origin {
    const char *file;
    unsigned line;
};

enum gl_setting {
    GL_SET_MODE,             /* enum gl_mode */
    GL_SET_SINGLE_NODE,      /* 0 or 1 */
    GL_SET_CPUS_PER_GPU,     /* 0, a count or GL_AUTO */
    GL_SET_MEM_PER_GPU,      /* 0, MiB or GL_AUTO */
    GL_SET_TASKS_PER_NODE,   /* 0, GL_AUTO or GL_PACK */
    GL_SET_LOCALITY,         /* in gl_settings.locality */
    GL_SET_MAX_CPUS_PER_GPU, /* 0, a count or GL_AUTO */
    GL_SET_MAX_MEM_PER_GPU,  /* 0, MiB or GL_AUTO */
    GL_SET_REQUIRE_GPU,      /* 0 or 1 */
    GL_SET_REQUIRE_GPU_TYPE, /* 0 or 1 */
    GL_SET_DEFAULT_GPU_TYPE, /* 0, or 1 for gl_settings.default_gpu_type */
    GL_SETTING_COUNT,
};

enum {
    GL_GPU_TYPE_MAX = 64
};

#define GL_AUTO UINT64_MAX
#define GL_PACK (UINT64_MAX - 1)

/* All zero means no rules. A value of 0 means not set, or lifted by "no" or "unlimited". */
struct gl_settings {
    uint64_t value[GL_SETTING_COUNT];
    struct gl_option locality;
    char default_gpu_type[GL_GPU_TYPE_MAX];
    const char *help; /* the rules own it; NULL where no line set it, and empty if lifted */
    const struct gl_origin *origin[GL_SETTING_COUNT]; /* NULL where no line set it */
};

/* As the rules file spells it: "CpusPerGpu". */
const char *gl_setting_name(enum gl_setting setting);

/* Letter case does not matter. Returns GL_SETTING_COUNT if there is none. */
enum gl_setting gl_setting_named(struct gl_span name);

/* Sets one value from its text in a rules file, and leaves its origin to the caller. */
bool gl_setting_parse(struct gl_settings *settings, enum gl_setting setting, const char *text,
                      struct gl_message *error);

/* The reverse: a keyword, a number (of MiB, for a size) or the option. It may point to buffer. */
const char *gl_setting_format(const struct gl_settings *settings, enum gl_setting setting,
                              char buffer[GL_OPTION_TEXT_MAX]);

/* Copies the values that have an origin. */
void gl_settings_overlay(struct gl_settings *to, const struct gl_settings *from);

/* Writes "file:line", or "file", and returns the text. */
const char *gl_origin_format(const struct gl_origin *origin, struct gl_message *place);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files behind a set of rules: read from disk, or kept together as one packed text. */
#ifndef GL_RULES_CONF_SOURCES_H
#define GL_RULES_CONF_SOURCES_H

#include "common/message.h"
#include "common/pool.h"
#include "common/span.h"

#define GL_BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    GL_RULES_MAX_MIB = 4,
    GL_RULES_MAX_BYTES = GL_RULES_MAX_MIB << 20,
    GL_RULES_MAX_FILES = 1000,
    GL_CHECKSUM_LINE = sizeof "0123456789abcdef\n" - 1
};

struct gl_source {
    const char *path;
    struct gl_span text; /* has no NUL byte */
};

/* Start with only the pool set. It owns all that these functions return. */
struct gl_sources {
    struct gl_pool *pool;
    bool is_unpacked;                                 /* so the disk is left alone */
    void (*opening)(const char *path, void *context); /* or NULL */
    void *context;
    size_t count;
    struct gl_source *files;
};

/* A path is read once, however often it is asked for. An optional file that is absent is empty. */
bool gl_sources_read(struct gl_sources *sources, const char *path, bool optional,
                     struct gl_source *source, struct gl_message *error);

/* Has no text if memory ran out. */
struct gl_span gl_sources_pack(const struct gl_sources *sources);

/* The last step of packing: writes the checksum line, and a NUL, after so many bytes. */
void gl_sources_seal(char *packed, size_t length);

/* On success there is at least one file. */
bool gl_sources_unpack(struct gl_sources *sources, struct gl_span packed, struct gl_message *error);

#endif

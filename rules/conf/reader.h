/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a rules file, with all that it names, into rules. */
#ifndef GL_RULES_CONF_READER_H
#define GL_RULES_CONF_READER_H

#include "rules/conf/rule.h"
#include "rules/conf/sources.h"
#include "rules/lua/site_function.h"

enum {
    GL_RULES_MAX_LINES = 50000,
    GL_RULES_MAX_ERRORS = GL_RULES_MAX_LINES,
    GL_RULES_MAX_DEPTH = 16
};

/* Only reader.c and rules.c look inside. All but the function is in the pool. */
struct gl_rules {
    struct gl_pool pool;
    struct gl_sources sources;
    size_t line_count;
    struct gl_rule **lines;
    size_t correction_count;
    struct gl_correction *corrections;
    struct gl_site_function *function; /* or NULL */
    struct gl_span packed;
    size_t unknown_users;
    uint64_t members_digest;
    bool need_account;
    bool may_refuse;
    bool may_cap_memory;
};

/* Returns false if it reported any error, or if the pool is exhausted. */
bool gl_rules_read(struct gl_rules *rules, const char *path, gl_fault_fn *fault, void *context);

#endif

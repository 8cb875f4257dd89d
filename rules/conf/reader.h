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

/* All but the function is in the pool of the sources. */
struct gl_policy {
    size_t rule_count;
    struct gl_rule **rules;
    size_t correction_count;
    struct gl_correction *corrections;
    struct gl_site_function *function; /* or NULL; the caller destroys it, also after a failure */
};

/* Returns false if it reported any error, or if the pool is exhausted. */
bool gl_policy_read(struct gl_policy *policy, struct gl_sources *sources, const char *path,
                    gl_fault_fn *fault, void *context);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A site's own Lua function. gpu_locality.conf(5) has what it gets and returns. */
#ifndef GL_RULES_LUA_SITE_FUNCTION_H
#define GL_RULES_LUA_SITE_FUNCTION_H

#include "rules/conf/rules.h"
#include "rules/conf/sources.h"

struct gl_site_function;

/* Runs the file, whose path must outlive the result. On failure: NULL, and "file:line: cause". */
struct gl_site_function *gl_site_function_load(struct gl_source source, struct gl_message *error);
void gl_site_function_destroy(struct gl_site_function *function);

/* As gl_rules_apply, given the settings of the lines. */
enum gl_rules_outcome gl_site_function_call(struct gl_site_function *function,
                                            const struct gl_subject *subject,
                                            struct gl_settings *settings,
                                            struct gl_message *message);

#endif

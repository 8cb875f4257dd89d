/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What LuaRules= does in a build without Lua. */
#include "rules/lua/site_function.h"

#ifndef GL_HAVE_LUA

#define CAUSE "this gpu-locality was built without Lua; rebuild it with Lua, or drop LuaRules"

struct gl_site_function *gl_site_function_load(struct gl_source source, struct gl_message *error)
{
    gl_message_set(error, "%s: " CAUSE, source.path);
    return NULL;
}

void gl_site_function_destroy(struct gl_site_function *function)
{
    (void)function;
}

enum gl_rules_outcome gl_site_function_call(struct gl_site_function *function,
                                            const struct gl_subject *subject,
                                            struct gl_settings *settings,
                                            struct gl_message *message)
{
    (void)function;
    (void)subject;
    (void)settings;
    gl_message_set(message, CAUSE);
    return GL_RULES_LUA_FAILED;
}

#endif

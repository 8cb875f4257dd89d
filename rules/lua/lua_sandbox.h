/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A Lua state that runs within budgets, and forgets each run.
 *
 * The whole state lives in one block, in which nothing is ever freed. After each run the block is
 * put back as it was. So a spent budget can jump straight out of Lua, past any pcall, and neither a
 * finished run nor a broken one leaves a trace.
 */
#ifndef GL_RULES_LUA_LUA_SANDBOX_H
#define GL_RULES_LUA_LUA_SANDBOX_H

#include <lua.h>

#include "common/message.h"
#include "common/span.h"

enum {
    GL_LUA_MAX_INSTRUCTIONS = 1000000,
    GL_LUA_MAX_MILLISECONDS = 100,
    GL_LUA_MAX_MIB = 8,
    GL_LUA_MAX_STRING_KIB = 64,
    /* Of the C stack. slurmctld's threads have 1 MiB, which Lua 5.3's own limit would overrun. */
    GL_LUA_MAX_STACK_KIB = 256
};

struct gl_sandbox;

/* Messages start with name, which is borrowed. Returns NULL without memory. */
struct gl_sandbox *gl_sandbox_create(const char *name);
void gl_sandbox_destroy(struct gl_sandbox *sandbox);

/*
 * Calls body with context as a light userdata. body may be left at any point, so it must own
 * nothing outside Lua. An error reads "name:line: cause", or "name: cause".
 * gl_sandbox_start comes first, once: what it leaves in the state is what every run finds.
 */
bool gl_sandbox_start(struct gl_sandbox *sandbox, lua_CFunction body, void *context,
                      struct gl_message *error);
bool gl_sandbox_run(struct gl_sandbox *sandbox, lua_CFunction body, void *context,
                    struct gl_message *error);

/*
 * For a body: opens the part of Lua's standard library that reaches nothing outside the state and
 * makes no metatable. Each of its calls ends soon, as budgets are only looked at between calls.
 */
void gl_lua_open_library(lua_State *lua);

/* For a body: compiles source text, and pushes it as a function. */
void gl_sandbox_compile(lua_State *lua, struct gl_span text);

#endif

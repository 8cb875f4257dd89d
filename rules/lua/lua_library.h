/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of Lua's standard library that a site's function may use. */
#ifndef GL_RULES_LUA_LUA_LIBRARY_H
#define GL_RULES_LUA_LUA_LIBRARY_H

#include <lua.h>

/*
 * Nothing in it reaches outside the state or makes a metatable, and each call ends soon: the
 * sandbox's budgets are only looked at between calls.
 */
void gl_lua_open_library(lua_State *lua);

#endif

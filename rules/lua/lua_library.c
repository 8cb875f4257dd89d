/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of Lua's standard library that a site's function may use. */
#ifdef GL_HAVE_LUA
#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#include "rules/lua/lua_sandbox.h"

enum {
    MAX_PATTERN_STEPS = 20000000,
    MAX_ITEMS = 1 << 20
};

/* Each guard has the function that it stands in for as its upvalue. */
static int call_original(lua_State *lua)
{
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

static struct gl_span string_argument(lua_State *lua, int index)
{
    struct gl_span text = {0};

    text.start = luaL_checklstring(lua, index, &text.length);
    return text;
}

/* The index of the "]" of the set that opens at the given one. The first member may be a "]". */
static size_t end_of_set(struct gl_span pattern, size_t at)
{
    at += at + 1 < pattern.length && pattern.start[at + 1] == '^' ? 2 : 1;
    while (at < pattern.length) {
        at += pattern.start[at] == '%' ? 2 : 1;
        if (at < pattern.length && pattern.start[at] == ']')
            break;
    }
    return at;
}

/*
 * At least as many as the ways in which the matcher can try a pattern on so many characters. Its
 * repeats, and the search for a start, share the characters out: k of them in (n + k choose k)
 * ways. Each "?" doubles that.
 */
static double ways_to_match(struct gl_span pattern, size_t characters, bool is_anchored)
{
    double ways = is_anchored ? 1 : (double)characters + 1;
    size_t repeats = !is_anchored;

    for (size_t i = 0; i < pattern.length; i++) {
        bool scans = false;

        switch (pattern.start[i]) {
        case '%':
            scans = ++i < pattern.length && strchr("b123456789", pattern.start[i]);
            i += scans && pattern.start[i] == 'b' ? 2 : 0;
            break;
        case '[':
            i = end_of_set(pattern, i);
            break;
        case '?':
            ways *= 2;
            break;
        case '*':
        case '+':
        case '-':
            /* The match is found once the last item is reached, so that is never tried again. */
            scans = i + 1 + strspn(pattern.start + i + 1, ")") < pattern.length;
            break;
        default:
            break;
        }
        if (scans) {
            repeats++;
            ways = ways * (double)(characters + repeats) / (double)repeats;
        }
    }
    return ways + (double)characters;
}

static int match_if_cheap(lua_State *lua, double steps)
{
    if (steps > MAX_PATTERN_STEPS)
        return luaL_error(lua, "this pattern could take too long on this text; anchor it with ^, "
                               "or give it fewer of * + - ?");
    return call_original(lua);
}

static double pattern_steps(lua_State *lua, bool may_be_anchored)
{
    struct gl_span text = string_argument(lua, 1);
    struct gl_span pattern = string_argument(lua, 2);
    bool is_anchored = may_be_anchored && pattern.start[0] == '^';

    return ways_to_match(pattern, text.length, is_anchored) * (double)pattern.length;
}

static int guard_match(lua_State *lua)
{
    return match_if_cheap(lua, pattern_steps(lua, true));
}

static int guard_gmatch(lua_State *lua)
{
    return match_if_cheap(lua, pattern_steps(lua, false));
}

/* A plain search is at worst a memcmp at each place, which the limit on strings keeps short. */
static int guard_find(lua_State *lua)
{
    return lua_toboolean(lua, 4) ? call_original(lua) : guard_match(lua);
}

static int guard_gsub(lua_State *lua)
{
    double steps = pattern_steps(lua, true);

    if (lua_type(lua, 3) == LUA_TSTRING)
        steps += (double)lua_rawlen(lua, 1) * (double)lua_rawlen(lua, 3);
    return match_if_cheap(lua, steps);
}

/* Repeating an empty string takes time and no memory. */
static int guard_rep(lua_State *lua)
{
    luaL_argcheck(lua, luaL_checkinteger(lua, 2) <= MAX_ITEMS, 2, "too many repeats");
    return call_original(lua);
}

/* A table with only the keys 1, 2, 4, 8, ... can have a length of 2^62. */
static int guard_length(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_argcheck(lua, lua_rawlen(lua, 1) <= MAX_ITEMS, 1, "too long a list");
    return call_original(lua);
}

static int less_than(lua_State *lua)
{
    lua_pushboolean(lua, lua_compare(lua, 1, 2, LUA_OPLT));
    return 1;
}

/* With a function to call, each comparison passes the sandbox's hook. */
static int guard_sort(lua_State *lua)
{
    if (lua_isnoneornil(lua, 2)) {
        lua_settop(lua, 1);
        lua_pushcfunction(lua, less_than);
    }
    return guard_length(lua);
}

static const luaL_Reg no_guards[] = {{0}};
static const luaL_Reg string_guards[] = {{"find", guard_find}, {"gmatch", guard_gmatch},
                                         {"gsub", guard_gsub}, {"match", guard_match},
                                         {"rep", guard_rep},   {0}};
static const luaL_Reg table_guards[] = {
    {"insert", guard_length}, {"remove", guard_length}, {"sort", guard_sort}, {0}};

/* The globals come first, as whatever they have that is not listed is removed. */
static const struct library {
    const char *name;
    lua_CFunction open;
    const char *kept;
    const luaL_Reg *guards;
} libraries[] = {
    {"_G", luaopen_base, "assert,error,ipairs,next,pairs,pcall,select,tonumber,tostring,type",
     no_guards},
    {LUA_STRLIBNAME, luaopen_string,
     "byte,char,find,format,gmatch,gsub,len,lower,match,rep,reverse,sub,upper", string_guards},
    {LUA_TABLIBNAME, luaopen_table, "concat,insert,pack,remove,sort,unpack", table_guards},
    {LUA_MATHLIBNAME, luaopen_math,
     "abs,ceil,floor,fmod,huge,log,max,maxinteger,min,mininteger,sqrt,tointeger,type", no_guards},
};

static void open_library(lua_State *lua, const struct library *library)
{
    luaL_requiref(lua, library->name, library->open, true);
    for (lua_pushnil(lua); lua_next(lua, -2);) {
        lua_pop(lua, 1);
        if (!gl_span_in_list(gl_span_of(lua_tostring(lua, -1)), library->kept)) {
            lua_pushvalue(lua, -1);
            lua_pushnil(lua);
            lua_rawset(lua, -4);
        }
    }
    for (const luaL_Reg *guard = library->guards; guard->name; guard++) {
        lua_getfield(lua, -1, guard->name);
        lua_pushcclosure(lua, guard->func, 1);
        lua_setfield(lua, -2, guard->name);
    }
    lua_pop(lua, 1);
}

void gl_lua_open_library(lua_State *lua)
{
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        open_library(lua, &libraries[i]);
}

#endif

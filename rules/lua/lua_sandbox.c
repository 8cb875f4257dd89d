/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifdef GL_HAVE_LUA
#include "rules/lua/lua_sandbox.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    HEAP_SIZE = GL_LUA_MAX_MIB << 20,
    STRING_HEADER_MAX = 32,
    STRING_SIZE_MAX = (GL_LUA_MAX_STRING_KIB << 10) + STRING_HEADER_MAX,
    INSTRUCTIONS_PER_HOOK = 100,
    SOURCE_PIECE = 256,
    MILLISECOND = 1000000,
    SECOND = 1000 * MILLISECOND
};

struct gl_sandbox {
    const char *name;
    lua_State *lua;
    char *heap;
    size_t used;
    char *image; /* of the heap, after the start */
    size_t image_size;

    /* Of the run in progress. */
    jmp_buf way_out;
    struct gl_message *error;
    unsigned instructions;
    uintptr_t stack_limit;
    int64_t wall_deadline;
    int64_t cpu_deadline;
};

static struct gl_sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox = NULL;

    lua_getallocf(lua, &sandbox);
    return sandbox;
}

/* lua is NULL where the state is not fit to be asked for its line. */
static _Noreturn void give_up(struct gl_sandbox *sandbox, lua_State *lua, int budget,
                              const char *unit)
{
    lua_Debug frame = {0};

    for (int level = 0; lua && frame.currentline <= 0 && lua_getstack(lua, level, &frame); level++)
        lua_getinfo(lua, "l", &frame);
    gl_message_set(sandbox->error, "%s", sandbox->name);
    if (frame.currentline > 0)
        gl_message_append(sandbox->error, ":%d", frame.currentline);
    gl_message_append(sandbox->error, ": spent its budget of %d %s", budget, unit);
    longjmp(sandbox->way_out, 1);
}

/* For a new object, Lua passes its type as old_size. */
static void *allocate(void *context, void *old, size_t old_size, size_t size)
{
    struct gl_sandbox *sandbox = context;

    if (size == 0)
        return NULL;
    if (old && size <= old_size)
        return old;
    /* One instruction can compare two strings, and no hook runs meanwhile. */
    if (!old && old_size == LUA_TSTRING && size > STRING_SIZE_MAX)
        give_up(sandbox, NULL, GL_LUA_MAX_STRING_KIB, "KiB for one string");
    if (size > HEAP_SIZE - sandbox->used)
        give_up(sandbox, NULL, GL_LUA_MAX_MIB, "MiB of memory");

    char *block = sandbox->heap + sandbox->used;
    sandbox->used += (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    return old ? memcpy(block, old, old_size) : block;
}

static int64_t now(clockid_t clock)
{
    struct timespec time = {0};

    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * SECOND + time.tv_nsec;
}

/* CPU time decides, so that a busy host changes no job; the wall clock is the cheaper to read. */
static void check_time(lua_State *lua)
{
    struct gl_sandbox *sandbox = sandbox_of(lua);

    if (now(CLOCK_MONOTONIC) > sandbox->wall_deadline &&
        now(CLOCK_THREAD_CPUTIME_ID) > sandbox->cpu_deadline)
        give_up(sandbox, lua, GL_LUA_MAX_MILLISECONDS, "ms of CPU time");
}

static void on_hook(lua_State *lua, lua_Debug *event)
{
    struct gl_sandbox *sandbox = sandbox_of(lua);

    if (event->event == LUA_HOOKCOUNT)
        sandbox->instructions += INSTRUCTIONS_PER_HOOK;
    if (sandbox->instructions > GL_LUA_MAX_INSTRUCTIONS)
        give_up(sandbox, lua, GL_LUA_MAX_INSTRUCTIONS, "instructions");
    if ((uintptr_t)__builtin_frame_address(0) < sandbox->stack_limit)
        give_up(sandbox, lua, GL_LUA_MAX_STACK_KIB, "KiB of stack");
    check_time(lua);
}

/* In pieces, because no hook runs in the compiler, and some sources take it quadratic time. */
static const char *read_piece(lua_State *lua, void *context, size_t *size)
{
    struct gl_span *rest = context;
    const char *piece = rest->start;

    check_time(lua);
    *size = rest->length < SOURCE_PIECE ? rest->length : SOURCE_PIECE;
    rest->start += *size;
    rest->length -= *size;
    return piece;
}

void gl_sandbox_compile(lua_State *lua, struct gl_span text)
{
    /* Lua would cut a long name short. Without one, its errors start at the ":line:". */
    if (lua_load(lua, read_piece, &text, "=", "t") != LUA_OK)
        lua_error(lua);
}

static bool call(struct gl_sandbox *sandbox, lua_CFunction body, void *context)
{
    if (!sandbox->lua) {
        sandbox->lua = lua_newstate(allocate, sandbox);
        lua_gc(sandbox->lua, LUA_GCSTOP, 0);
    }
    lua_State *lua = sandbox->lua;

    lua_sethook(lua, on_hook, LUA_MASKCOUNT | LUA_MASKCALL, INSTRUCTIONS_PER_HOOK);
    lua_pushcfunction(lua, body);
    lua_pushlightuserdata(lua, context);
    if (lua_pcall(lua, 1, 0, 0) == LUA_OK)
        return true;
    const char *cause = lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "an error with no text";
    return gl_message_set(sandbox->error, "%s%s%s", sandbox->name, cause[0] == ':' ? "" : ": ",
                          cause);
}

static bool call_within_budgets(struct gl_sandbox *sandbox, lua_CFunction body, void *context,
                                struct gl_message *error)
{
    sandbox->error = error;
    sandbox->instructions = 0;
    sandbox->stack_limit = (uintptr_t)__builtin_frame_address(0) - (GL_LUA_MAX_STACK_KIB << 10);
    sandbox->wall_deadline = now(CLOCK_MONOTONIC) + GL_LUA_MAX_MILLISECONDS * MILLISECOND;
    sandbox->cpu_deadline = now(CLOCK_THREAD_CPUTIME_ID) + GL_LUA_MAX_MILLISECONDS * MILLISECOND;
    if (setjmp(sandbox->way_out))
        return false;
    return call(sandbox, body, context);
}

bool gl_sandbox_start(struct gl_sandbox *sandbox, lua_CFunction body, void *context,
                      struct gl_message *error)
{
    if (!call_within_budgets(sandbox, body, context, error))
        return false;
    sandbox->image_size = sandbox->used;
    sandbox->image = malloc(sandbox->image_size);
    if (!sandbox->image)
        return gl_message_set(error, "%s: out of memory", sandbox->name);
    memcpy(sandbox->image, sandbox->heap, sandbox->image_size);
    return true;
}

bool gl_sandbox_run(struct gl_sandbox *sandbox, lua_CFunction body, void *context,
                    struct gl_message *error)
{
    bool succeeded = call_within_budgets(sandbox, body, context, error);

    memcpy(sandbox->heap, sandbox->image, sandbox->image_size);
    sandbox->used = sandbox->image_size;
    return succeeded;
}

struct gl_sandbox *gl_sandbox_create(const char *name)
{
    struct gl_sandbox *sandbox = calloc(1, sizeof *sandbox);

    if (!sandbox)
        return NULL;
    sandbox->name = name;
    sandbox->heap = malloc(HEAP_SIZE);
    if (sandbox->heap)
        return sandbox;
    free(sandbox);
    return NULL;
}

/* No lua_close: the state holds nothing outside the heap. */
void gl_sandbox_destroy(struct gl_sandbox *sandbox)
{
    if (!sandbox)
        return;
    free(sandbox->image);
    free(sandbox->heap);
    free(sandbox);
}

#endif

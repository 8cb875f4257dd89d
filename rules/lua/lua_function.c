/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables that a site's function gets and returns. Sites rely on every name in here. */
#include "rules/lua/site_function.h"

#ifdef GL_HAVE_LUA

#include <lauxlib.h>
#include <stdlib.h>

#include "common/spelling.h"
#include "rules/conf/rule.h"
#include "rules/lua/lua_sandbox.h"

#define FUNCTION "gpu_locality"
#define REFUSE "Refuse"

/* Room to start with, so that a table is not built several times as it grows. */
enum {
    FIELDS = 16
};

struct gl_site_function {
    struct gl_origin origin;
    struct gl_sandbox *sandbox;
};

struct call {
    const struct gl_origin *origin;
    const struct gl_subject *subject;
    struct gl_settings settings;
    struct gl_message *refusal;
    bool refused;
};

static void set_integer(lua_State *lua, const char *key, uint64_t value)
{
    lua_pushinteger(lua, (lua_Integer)value);
    lua_setfield(lua, -2, key);
}

static void set_if_given(lua_State *lua, const char *key, uint64_t value)
{
    if (value)
        set_integer(lua, key, value);
}

static void set_flag(lua_State *lua, const char *key, bool value)
{
    lua_pushboolean(lua, value);
    lua_setfield(lua, -2, key);
}

static void set_span(lua_State *lua, const char *key, struct gl_span text)
{
    if (!text.length)
        return;
    lua_pushlstring(lua, text.start, text.length);
    lua_setfield(lua, -2, key);
}

static void set_text(lua_State *lua, const char *key, const char *text)
{
    set_span(lua, key, gl_span_of(text));
}

static void push_request(lua_State *lua, const struct gl_request *request)
{
    lua_createtable(lua, 0, FIELDS);
    set_text(lua, "partition",
             request->partitions ? request->partitions : request->default_partition);
    set_text(lua, "constraint", request->constraint);
    set_text(lua, "nodelist", request->nodelist);
    set_text(lua, "exclude", request->exclude);
    set_text(lua, "reservation", request->reservation);
    set_text(lua, "gpu_locality", request->choice);
    set_if_given(lua, "ntasks", request->tasks);
    set_if_given(lua, "ntasks_per_node", request->tasks_per_node);
    set_if_given(lua, "ntasks_per_gpu", request->tasks_per_gpu);
    set_if_given(lua, "cpus_per_task", request->cpus_per_task);
    set_if_given(lua, "mem_per_cpu", request->mem_per_cpu);
    if (request->mem_per_node)
        set_integer(lua, "mem", request->mem_per_node == GL_ALL_MEMORY ? 0 : request->mem_per_node);
    set_flag(lua, "exclusive", request->exclusive);
}

static void push_features(lua_State *lua, const char *constraint)
{
    lua_newtable(lua);
    for (struct gl_span feature; (feature = gl_next_feature(&constraint)).length;) {
        lua_pushlstring(lua, feature.start, feature.length);
        lua_pushboolean(lua, true);
        lua_rawset(lua, -3);
    }
}

static void push_job(lua_State *lua, const struct gl_subject *subject)
{
    const struct gl_request *request = subject->request;
    const struct gl_form *form = subject->form;

    lua_createtable(lua, 0, 2 * FIELDS);
    set_integer(lua, "uid", request->uid);
    set_text(lua, "user", request->user);
    set_text(lua, "name", request->name);
    set_if_given(lua, "time_limit", request->time_limit);
    set_integer(lua, "cpus", subject->totals.cpus);
    set_integer(lua, "cpus_on_node", subject->totals.cpus_on_node);
    set_integer(lua, "memory", subject->totals.memory);
    set_integer(lua, "memory_on_node", subject->totals.memory_on_node);
    set_text(lua, "account", request->account);
    set_text(lua, "qos", request->qos);
    set_text(lua, "partition", subject->partition);
    set_flag(lua, "interactive",
             request->client == GL_CLIENT_SRUN || request->client == GL_CLIENT_SALLOC);
    set_integer(lua, "gpus_on_node", subject->gpus_on_node);
    set_flag(lua, "shares_gpu", form->wants_gpu_share);
    if (subject->gpu_type_count == 1)
        set_span(lua, "gpu_type", subject->gpu_types[0]);
    set_if_given(lua, "gpus", form->gpus);
    set_integer(lua, "min_nodes", form->min_nodes);
    set_if_given(lua, "max_nodes", form->max_nodes);
    set_if_given(lua, "tasks", form->tasks);
    set_if_given(lua, "cpus_per_gpu", form->cpus_per_gpu);
    set_if_given(lua, "mem_per_gpu", form->mem_per_gpu);
    push_features(lua, request->constraint);
    lua_setfield(lua, -2, "features");
    push_request(lua, request);
    lua_setfield(lua, -2, "request");
}

static void push_gpu_types(lua_State *lua, const struct gl_shape *shape)
{
    lua_newtable(lua);
    for (size_t i = 0; i < shape->gres_count; i++) {
        const struct gl_gres *gres = &shape->gres[i];

        if (gres->type[0] && gl_span_is(gl_span_of(gres->name), "gpu")) {
            lua_getfield(lua, -1, gres->type);
            uint64_t earlier = (uint64_t)lua_tointeger(lua, -1);
            lua_pop(lua, 1);
            set_integer(lua, gres->type, earlier + gres->count);
        }
    }
}

static void push_shapes(lua_State *lua, const struct gl_subject *subject)
{
    lua_newtable(lua);
    for (size_t i = 0; i < subject->set_count; i++) {
        const struct gl_shape *shape = subject->sets[i].shape;

        lua_createtable(lua, 0, FIELDS / 2);
        set_integer(lua, "nodes", subject->sets[i].nodes);
        set_integer(lua, "sockets", shape->sockets);
        set_integer(lua, "cpus", shape->cpus);
        set_integer(lua, "cpus_per_core", shape->cpus_per_core);
        set_integer(lua, "memory", shape->memory);
        set_integer(lua, "gpus", shape->gpus);
        push_gpu_types(lua, shape);
        lua_setfield(lua, -2, "gpu_types");
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
}

/* What is lifted is left out, since "no" would be true in an if. */
static void push_settings(lua_State *lua, const struct gl_settings *settings)
{
    lua_createtable(lua, 0, GL_SETTING_COUNT);
    for (enum gl_setting setting = 0; setting < GL_SETTING_COUNT; setting++) {
        char buffer[GL_OPTION_TEXT_MAX];
        bool is_set = setting == GL_SET_LOCALITY ? settings->locality.level != GL_LEVEL_UNSET
                                                 : settings->value[setting] != 0;

        if (!is_set && setting != GL_SET_MODE)
            continue;
        const char *text = gl_setting_format(settings, setting, buffer);
        if (!lua_stringtonumber(lua, text))
            lua_pushstring(lua, text);
        lua_setfield(lua, -2, gl_setting_name(setting));
    }
}

/* The value on top of the stack, as the rules file would have it. */
static const char *value_text(lua_State *lua, const char *key)
{
    int is_whole = 0;
    lua_Integer number = lua_tointegerx(lua, -1, &is_whole);

    if (lua_isboolean(lua, -1))
        return lua_toboolean(lua, -1) ? "yes" : "no";
    if (!lua_isstring(lua, -1))
        luaL_error(lua, "returned a %s for %s", luaL_typename(lua, -1), key);
    if (lua_type(lua, -1) == LUA_TNUMBER && is_whole) {
        lua_pop(lua, 1);
        lua_pushinteger(lua, number);
    }
    return lua_tostring(lua, -1);
}

static void reject_key(lua_State *lua, const char *key)
{
    struct gl_spelling spelling = {.typed = gl_span_of(key)};
    struct gl_message error;

    gl_spelling_offer(&spelling, gl_span_of(REFUSE));
    for (enum gl_setting setting = 0; setting < GL_SETTING_COUNT; setting++)
        gl_spelling_offer(&spelling, gl_span_of(gl_setting_name(setting)));
    gl_message_set(&error, "returned the unknown key \"%s\"", key);
    gl_spelling_suggest(&spelling, &error);
    luaL_error(lua, "%s", error.text);
}

/* A value that was only handed back keeps the line that set it. */
static void take_setting(lua_State *lua, struct call *call, enum gl_setting setting)
{
    struct gl_settings *settings = &call->settings;
    char old_buffer[GL_OPTION_TEXT_MAX];
    char new_buffer[GL_OPTION_TEXT_MAX];
    struct gl_span old = gl_span_of(gl_setting_format(settings, setting, old_buffer));
    struct gl_message error;

    if (!gl_setting_parse(settings, setting, value_text(lua, gl_setting_name(setting)), &error))
        luaL_error(lua, "returned %s", error.text);
    if (!gl_span_is(old, gl_setting_format(settings, setting, new_buffer)))
        settings->origin[setting] = call->origin;
}

static void take_refusal(lua_State *lua, struct call *call)
{
    if (lua_type(lua, -1) != LUA_TSTRING || !lua_rawlen(lua, -1))
        luaL_error(lua, "returned a " REFUSE " that is not a text for the user");
    gl_message_set(call->refusal, "%s", lua_tostring(lua, -1));
    call->refused = true;
}

static void take_result(lua_State *lua, struct call *call)
{
    unsigned seen = 0;

    if (!lua_istable(lua, -1))
        luaL_error(lua, "returned a %s; return nothing, or a table of settings or with " REFUSE,
                   luaL_typename(lua, -1));
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING)
            luaL_error(lua, "returned a list; return a table such as {CpusPerGpu = 8}");
        const char *key = lua_tostring(lua, -2);
        enum gl_setting setting = gl_setting_named(gl_span_of(key));

        if (setting == GL_SETTING_COUNT && !gl_span_is_nocase(gl_span_of(key), REFUSE))
            reject_key(lua, key);
        /* In two letter cases: which came later would be chance. */
        if (seen & 1U << setting)
            luaL_error(lua, "returned %s twice", key);
        seen |= 1U << setting;
        if (setting == GL_SETTING_COUNT)
            take_refusal(lua, call);
        else
            take_setting(lua, call, setting);
    }
}

static int call_function(lua_State *lua)
{
    struct call *call = lua_touserdata(lua, 1);

    lua_getglobal(lua, FUNCTION);
    push_job(lua, call->subject);
    push_shapes(lua, call->subject);
    push_settings(lua, &call->settings);
    lua_call(lua, 3, 2);
    /* Lua's habit of "return nil, why" must not let a job through in silence. */
    if (!lua_isnil(lua, -1))
        luaL_error(lua, "returned two values; to refuse a job, return {" REFUSE " = \"why\"}");
    lua_pop(lua, 1);
    if (!lua_isnil(lua, -1))
        take_result(lua, call);
    return 0;
}

static int run_file(lua_State *lua)
{
    struct gl_span text = *(const struct gl_span *)lua_touserdata(lua, 1);

    gl_lua_open_library(lua);
    gl_span_skip(&text, GL_BYTE_ORDER_MARK);
    if (gl_span_skip(&text, "#!")) {
        while (text.length && text.start[0] != '\n')
            text = (struct gl_span){text.start + 1, text.length - 1};
    }
    gl_sandbox_compile(lua, text);
    lua_call(lua, 0, 0);
    if (lua_getglobal(lua, FUNCTION) != LUA_TFUNCTION)
        luaL_error(lua, "it must define the global function " FUNCTION "(job, shapes, settings)");
    return 0;
}

struct gl_site_function *gl_site_function_load(struct gl_source source, struct gl_message *error)
{
    struct gl_site_function *function = calloc(1, sizeof *function);

    if (function)
        *function = (struct gl_site_function){{source.path, 0}, gl_sandbox_create(source.path)};
    if (!function || !function->sandbox)
        gl_message_set(error, "%s: out of memory", source.path);
    else if (gl_sandbox_start(function->sandbox, run_file, &source.text, error))
        return function;
    gl_site_function_destroy(function);
    return NULL;
}

void gl_site_function_destroy(struct gl_site_function *function)
{
    if (function)
        gl_sandbox_destroy(function->sandbox);
    free(function);
}

enum gl_rules_outcome gl_site_function_call(struct gl_site_function *function,
                                            const struct gl_subject *subject,
                                            struct gl_settings *settings,
                                            struct gl_message *message)
{
    struct call call = {&function->origin, subject, *settings, message, false};

    if (!gl_sandbox_run(function->sandbox, call_function, &call, message))
        return GL_RULES_LUA_FAILED;
    *settings = call.settings;
    return call.refused ? GL_RULES_REFUSED : GL_RULES_SET;
}

#endif

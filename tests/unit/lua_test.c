/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A site's Lua function: what it gets, what it may return, and what it cannot do. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/unit/rules_folder.h"

#define LINES "CpusPerGpu=4 MemPerGpu=auto RequireGpu=no\nLuaRules=f.lua"
#define SETTINGS_OF_LINES "CpusPerGpu=4 MemPerGpu=auto RequireGpu=no"

static struct gl_rules *load_file(const char *source)
{
    gl_folder_write("f.lua", gl_span_of(source));
    return gl_folder_load(LINES);
}

#ifdef GL_HAVE_LUA

static struct gl_rules *load_function(const char *body)
{
    char source[4096];

    snprintf(source, sizeof source, "function gpu_locality(job, shapes, settings)\n%s\nend", body);
    struct gl_rules *rules = load_file(source);
    assert_string_equal(gl_folder_errors(), "");
    return rules;
}

static void expect_failure(const char *body, const char *cause)
{
    struct gl_rules *rules = load_function(body);
    struct gl_subject job = gl_plain_job();
    struct gl_settings settings;
    struct gl_message message = {""};
    enum gl_rules_outcome outcome = gl_rules_apply(rules, &job, &settings, &message);

    if (outcome != GL_RULES_LUA_FAILED || !strstr(message.text, cause))
        fail_msg("%s: \"%s\" instead of \"%s\"", body, message.text, cause);
    assert_string_equal(gl_settings_text(&settings), SETTINGS_OF_LINES);
    gl_rules_destroy(rules);
}

static void it_returns_settings_with_the_keys_and_values_of_the_file(void **state)
{
    static const char *const rows[][2] = {
        {"", SETTINGS_OF_LINES},
        {"return {}", SETTINGS_OF_LINES},
        {"return {cpuspergpu = 32 / 4, MemPerGpu = '2G', RequireGpu = true}",
         "CpusPerGpu=8 MemPerGpu=2048 RequireGpu=yes"},
        {"settings.CpusPerGpu = false; settings.Locality = 'numa@5'; return settings",
         "CpusPerGpu=no MemPerGpu=auto Locality=numa@5 RequireGpu=no"},
        {"settings.CpusPerGpu = 9", SETTINGS_OF_LINES},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_rules *rules = load_function(rows[i][0]);

        assert_string_equal(gl_plain_job_settings(rules), rows[i][1]);
        gl_rules_destroy(rules);
    }
}

static void expect_refusal(struct gl_rules *rules, const struct gl_subject *job, const char *text)
{
    struct gl_settings settings;
    struct gl_message message = {""};
    enum gl_rules_outcome outcome = gl_rules_apply(rules, job, &settings, &message);

    assert_string_equal(message.text, text);
    assert_int_equal(outcome, GL_RULES_REFUSED);
    gl_rules_destroy(rules);
}

#define SHOW                                                                                \
    "local function show(value)\n"                                                          \
    "  if type(value) ~= 'table' then return tostring(value) end\n"                         \
    "  local items = {}\n"                                                                  \
    "  for key, item in pairs(value) do items[#items + 1] = key .. '=' .. show(item) end\n" \
    "  table.sort(items)\n"                                                                 \
    "  return '{' .. table.concat(items, ' ') .. '}'\n"                                     \
    "end\n"

static void its_tables_have_exactly_the_documented_fields(void **state)
{
    static const struct gl_gres gres[] = {{.name = "gpu", .type = "a100", .count = 3},
                                          {.name = "gpu", .type = "a100", .count = 1},
                                          {.name = "nic", .type = "ib", .count = 2}};
    static const struct gl_shape shape = {.sockets = 2,
                                          .cpus_per_core = 2,
                                          .cpus = 64,
                                          .memory = 9000,
                                          .gpus = 4,
                                          .gres_count = 3,
                                          .gres = gres};
    static const struct gl_node_set sets = {.shape = &shape, .nodes = 5};
    static const struct gl_request request = {.client = GL_CLIENT_SRUN,
                                              .uid = 7,
                                              .user = "u",
                                              .name = "n",
                                              .time_limit = 9,
                                              .account = "ac",
                                              .qos = "q",
                                              .partitions = "gpu,b",
                                              .constraint = "x&y",
                                              .nodelist = "n1",
                                              .exclude = "n2",
                                              .reservation = "r",
                                              .choice = "numa",
                                              .tasks = 8,
                                              .tasks_per_node = 4,
                                              .tasks_per_gpu = 2,
                                              .cpus_per_task = 3,
                                              .mem_per_cpu = 10,
                                              .mem_per_node = GL_ALL_MEMORY};
    static const struct gl_form form = {.gpus = 4,
                                        .min_nodes = 2,
                                        .max_nodes = 3,
                                        .tasks = 8,
                                        .cpus_per_gpu = 6,
                                        .mem_per_gpu = 60};
    static const char *const rows[][2] = {
        {SHOW "job.request = nil; return {Refuse = show(job)}",
         "{account=ac cpus=0 cpus_on_node=0 cpus_per_gpu=6 features={x=true y=true} gpu_type=a100 "
         "gpus=4 gpus_on_node=2 "
         "interactive=true max_nodes=3 mem_per_gpu=60 memory=0 memory_on_node=0 min_nodes=2 name=n "
         "partition=gpu qos=q "
         "shares_gpu=false tasks=8 time_limit=9 uid=7 user=u}"},
        {SHOW "return {Refuse = show(job.request)}",
         "{constraint=x&y cpus_per_task=3 exclude=n2 exclusive=false gpu_locality=numa mem=0 "
         "mem_per_cpu=10 nodelist=n1 ntasks=8 ntasks_per_gpu=2 ntasks_per_node=4 partition=gpu,b "
         "reservation=r}"},
        {SHOW "return {Refuse = show(shapes)}",
         "{1={cpus=64 cpus_per_core=2 gpu_types={a100=4} gpus=4 memory=9000 nodes=5 sockets=2}}"},
        {SHOW "return {Refuse = show(settings) .. math.type(settings.CpusPerGpu)}",
         "{CpusPerGpu=4 MemPerGpu=auto Mode=enforce}integer"},
    };
    struct gl_subject job = gl_plain_job();

    (void)state;
    job.request = &request;
    job.form = &form;
    job.sets = &sets;
    job.set_count = 1;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        expect_refusal(load_function(rows[i][0]), &job, rows[i][1]);
}

static void its_globals_are_exactly_the_documented_ones(void **state)
{
    struct gl_subject job = gl_plain_job();

    (void)state;
    expect_refusal(
        load_function("local names = {}\n"
                      "for _, library in ipairs{_ENV, string, table} do\n"
                      "  for name in pairs(library) do names[#names + 1] = name end\n"
                      "end\n"
                      "assert(not math.random and not ('').dump)\n"
                      "table.sort(names); return {Refuse = table.concat(names, ' ') .. '\\n'}"),
        &job,
        "assert byte char concat error find format gmatch gpu_locality gsub insert ipairs len "
        "lower match math next pack pairs pcall remove rep reverse select sort string sub table "
        "tonumber tostring type unpack upper?");
}

static void only_a_changed_value_is_put_down_to_the_function(void **state)
{
    struct gl_rules *rules = load_function("settings.MemPerGpu = 5; return settings");
    struct gl_subject job = gl_plain_job();
    struct gl_settings settings;
    struct gl_message text;

    (void)state;
    assert_int_equal(gl_rules_apply(rules, &job, &settings, &text), GL_RULES_SET);
    assert_string_equal(gl_origin_format(settings.origin[GL_SET_CPUS_PER_GPU], &text), "conf:1");
    assert_string_equal(gl_origin_format(settings.origin[GL_SET_MEM_PER_GPU], &text), "f.lua");
    assert_true(gl_rules_need_account(rules));
    gl_rules_destroy(rules);
}

static void selectors_on_its_line_limit_the_jobs_that_it_sees(void **state)
{
    (void)state;
    gl_folder_write("f.lua", gl_span_of("function gpu_locality() return {Refuse = 'no'} end"));
    struct gl_rules *rules = gl_folder_load_valid("PartitionName=big LuaRules=f.lua");
    struct gl_subject job = gl_plain_job();
    assert_string_equal(gl_plain_job_settings(rules), "");
    job.partition = "big";
    expect_refusal(rules, &job, "no");
}

static void an_error_leaves_the_settings_of_the_lines(void **state)
{
    static const char *const rows[][2] = {
        {"return io.open('conf')", "f.lua:2: attempt to index a nil value (global 'io')"},
        {"error({})", "f.lua: an error with no text"},
        {"return 4", "f.lua: returned a number"},
        {"return false", "returned a boolean"},
        {"return nil, 'why'", "to refuse a job, return {Refuse"},
        {"return {4}", "returned a list"},
        {"return {Mode = 'off', CpuPerGpu = 4}", "did you mean \"CpusPerGpu\"?"},
        {"return {Mode = 'off', CpusPerGpu = 7.5}", "\"7.5\" is not a whole number"},
        {"return {MemPerGpu = -1}", "\"-1\" is not a valid value"},
        {"return {CpusPerGpu = {}}", "returned a table for CpusPerGpu"},
        {"return {Mode = 'off', mode = 'audit'}", "twice"},
        {"return {Refuse = true}", "not a text"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        expect_failure(rows[i][0], rows[i][1]);
}

#define SPARSE "local t = {}; for i = 40, 0, -1 do t[1 << i] = 1 end; assert(#t > 1e9)\n"
#define LONG "local s = ('a'):rep(60000)\n"

/* Which budget goes first depends on the host's speed, so most rows do not name one. */
static const char *const runaways[][2] = {
    {"while true do end", "f.lua:2: spent its budget of"},
    {"while true do pcall(function() while true do end end) end", "spent its budget"},
    {"local function f() pcall(f); pcall(f) end; f()", "spent its budget"},
    {"local function f() return 1 + f() end; f()", "spent its budget"},
    {LONG "while true do pcall(string.upper, s) end", "spent its budget"},
    {"pcall(string.rep, ('x'):rep(1000), 1e6)", "f.lua: spent its budget of 8 MiB of memory"},
    {LONG "s = s .. s", "spent its budget of 64 KiB for one string"},
    {"local s = ('\\0'):rep(60000); while s <= s do end", "100 ms of CPU time"},
    {"local s, t = ('\\0'):rep(60000), {}; for i = 1, 1e5 do t[i] = s end; table.sort(t)",
     "100 ms of CPU time"},
    {"string.rep('', math.maxinteger)", "too many repeats"},
    {SPARSE "table.insert(t, 1, 1)", "too long a list"},
    {SPARSE "table.remove(t, 1)", "too long a list"},
    {LONG "s:find('.-b')", "could take too long"},
    {LONG "s:sub(1, 99):match('^' .. ('a*'):rep(9) .. 'b')", "could take too long"},
    {LONG "s:sub(1, 40):match(('a?'):rep(40) .. 'b')", "could take too long"},
    {LONG "s:sub(1, 99):match(('[]a]*[^]]*[%]a]*'):rep(3) .. 'b')", "could take too long"},
    {LONG "s:gmatch('%bab')", "could take too long"},
    {LONG "s:gsub('', ('%0'):rep(30000))", "could take too long"},
};

static void nothing_runs_on_past_the_budgets(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof runaways / sizeof *runaways; i++)
        expect_failure(runaways[i][0], runaways[i][1]);
}

static void the_budgets_hold_while_the_file_is_loaded(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof runaways / sizeof *runaways; i++)
        gl_folder_expect_error(load_file(runaways[i][0]), "conf:2: f.lua");
}

static void everyday_patterns_work(void **state)
{
    struct gl_rules *rules =
        load_function("local list, count = ('node001,'):rep(1000), 0\n"
                      "for _ in list:gmatch('[^,]+') do count = count + 1 end\n"
                      "assert(count == 1000 and list:find('1,n', 1, true) == 7)\n"
                      "assert(('  a100 '):gsub('^%s*(.-)%s*$', '%1') == 'a100')\n"
                      "return {CpusPerGpu = "
                      "('nvidia_a100-sxm4_3g.20gb'):match('([%w_-]+)_(%d+)g%.(%d+)gb$'):len()}");

    (void)state;
    assert_string_equal(gl_plain_job_settings(rules), "CpusPerGpu=16 MemPerGpu=auto RequireGpu=no");
    gl_rules_destroy(rules);
}

static void *apply_to_plain_job(void *rules)
{
    static struct gl_message message;
    struct gl_subject job = gl_plain_job();

    gl_rules_apply(rules, &job, &(struct gl_settings){0}, &message);
    return message.text;
}

static void recursion_through_c_fits_the_stack_of_a_slurmctld_thread(void **state)
{
    struct gl_rules *rules = load_function("local function f() ('a'):gsub('a', f) end; f()");
    pthread_attr_t attributes;
    pthread_t thread;
    void *message = NULL;

    (void)state;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    assert_int_equal(pthread_create(&thread, &attributes, apply_to_plain_job, rules), 0);
    pthread_join(thread, &message);
    assert_non_null(strstr(message, "256 KiB of stack"));
    gl_rules_destroy(rules);
}

static void each_job_finds_the_state_as_the_file_left_it(void **state)
{
    struct gl_rules *rules =
        load_file("local seen, calls = {1}, 0\n"
                  "function gpu_locality(job)\n"
                  "  calls, seen[#seen + 1], total = calls + 1, ('x'):rep(9999), (total or 0) + 1\n"
                  "  local length = string.len('ab')\n"
                  "  string.len, gpu_locality = nil\n"
                  "  while job.partition == 'endless' do seen = {seen} end\n"
                  "  return {CpusPerGpu = calls + #seen + total + length}\n"
                  "end");
    struct gl_subject endless = gl_plain_job();

    (void)state;
    endless.partition = "endless";
    for (int job = 0; job < 2000; job++) {
        assert_string_equal(gl_plain_job_settings(rules),
                            "CpusPerGpu=6 MemPerGpu=auto RequireGpu=no");
        if (job % 1000 == 0)
            assert_int_equal(
                gl_rules_apply(rules, &endless, &(struct gl_settings){0}, &(struct gl_message){""}),
                GL_RULES_LUA_FAILED);
    }
    gl_rules_destroy(rules);
}

static void a_wrong_file_is_an_error_of_the_rules(void **state)
{
    static const char *const rows[][2] = {
        {"\xef\xbb\xbf#!/usr/bin/lua\r\n\r\nx = = 1", "conf:2: f.lua:3: unexpected symbol"},
        {"require 'posix'", "conf:2: f.lua:1: attempt to call a nil value (global 'require')"},
        {"function slurm_job_submit() end", "must define the global function gpu_locality("},
        {"\x1bLuaT", "attempt to load a binary chunk"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        gl_folder_expect_error(load_file(rows[i][0]), rows[i][1]);
    gl_rules_destroy(load_function(""));
    gl_folder_expect_error(gl_folder_load("LuaRules=f.lua\nLuaRules=f.lua"), "conf:2: a second");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_returns_settings_with_the_keys_and_values_of_the_file),
        cmocka_unit_test(its_tables_have_exactly_the_documented_fields),
        cmocka_unit_test(its_globals_are_exactly_the_documented_ones),
        cmocka_unit_test(only_a_changed_value_is_put_down_to_the_function),
        cmocka_unit_test(selectors_on_its_line_limit_the_jobs_that_it_sees),
        cmocka_unit_test(an_error_leaves_the_settings_of_the_lines),
        cmocka_unit_test(nothing_runs_on_past_the_budgets),
        cmocka_unit_test(the_budgets_hold_while_the_file_is_loaded),
        cmocka_unit_test(everyday_patterns_work),
        cmocka_unit_test(recursion_through_c_fits_the_stack_of_a_slurmctld_thread),
        cmocka_unit_test(each_job_finds_the_state_as_the_file_left_it),
        cmocka_unit_test(a_wrong_file_is_an_error_of_the_rules),
    };

    return cmocka_run_group_tests(tests, gl_folder_enter, gl_folder_leave);
}

#else

static void without_lua_the_rules_say_why_they_cannot_load(void **state)
{
    (void)state;
    gl_folder_expect_error(load_file(""), "conf:2: f.lua: this gpu-locality was built without Lua");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_lua_the_rules_say_why_they_cannot_load),
    };

    return cmocka_run_group_tests(tests, gl_folder_enter, gl_folder_leave);
}

#endif

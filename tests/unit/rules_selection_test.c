/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which jobs a line selects, and which line wins. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/unit/rules_folder.h"

struct job {
    const char *partition;
    const char *types[2];
    uint32_t gpus;
    struct gl_request request;
};

static bool selects(const char *selectors, const struct job *job)
{
    struct gl_span types[] = {gl_span_of(job->types[0]), gl_span_of(job->types[1])};
    struct gl_subject subject = {.request = &job->request,
                                 .form = &(struct gl_form){0},
                                 .partition = job->partition,
                                 .gpu_types = types,
                                 .gpu_type_count = (size_t) !!job->types[0] + !!job->types[1],
                                 .gpus_on_node = job->gpus};
    struct gl_settings settings;
    struct gl_message text;

    gl_message_set(&text, "%s SingleNode=yes", selectors);
    struct gl_rules *rules = gl_folder_load_valid(text.text);
    assert_int_equal(gl_rules_apply(rules, &subject, &settings, &text), GL_RULES_SET);
    gl_rules_destroy(rules);
    return settings.value[GL_SET_SINGLE_NODE];
}

static void each_selector_takes_one_job_and_leaves_a_like_one(void **state)
{
    static const struct {
        const char *selectors;
        struct job taken;
        struct job left;
    } rows[] = {
        {"PartitionName=a,gpu", {.partition = "gpu"}, {.partition = "gpu2"}},
        {"PartitionName=GPU", {.partition = "GPU"}, {.partition = "gpu"}},
        {"PartitionName=DEFAULT Gpus=1", {.partition = "any", .gpus = 1}, {.partition = "any"}},
        {"GpuType=A100", {.types = {"a100"}}, {.types = {"a10"}}},
        {"GpuType=a100,t4", {.types = {"t4", "a100"}}, {.types = {"t4", "v100"}}},
        {"GpuType=t4", {.types = {"t4"}}, {.types = {"t4", ""}}},
        {"GpuType=t4", {.types = {"t4"}}, {0}},
        {"Feature=ib", {.request.constraint = "ib"}, {0}},
        {"Feature=ib", {.request.constraint = "a&(b|ib)"}, {.request.constraint = "ibx&xib"}},
        {"Feature=ib", {.request.constraint = "[(a&b)*2&ib*4]"}, {.request.constraint = "!ib"}},
        {"Feature=2", {.request.constraint = "a,2"}, {.request.constraint = "[a*2&(b)*2]"}},
        {"Gpus=1,12", {.gpus = 12}, {.gpus = 2}},
        {"Gpus=2-4", {.gpus = 4}, {.gpus = 5}},
        {"Gpus=2-4", {.gpus = 2}, {.gpus = 1}},
        {"Gpus=0", {.gpus = 0}, {.gpus = 1}},
        {"User=root", {.request.uid = 0}, {.request.uid = 1}},
        {"User=no-such-user,4242", {.request.uid = 4242}, {.request.uid = 0}},
        {"User=no-such-user,4242", {.request.uid = 4242}, {.request.uid = 1}},
        {"Account=Physics", {.request.account = "physics"}, {.request.qos = "physics"}},
        {"QOS=long,high", {.request.qos = "HIGH"}, {.request.account = "high"}},
        {"PartitionName=a Gpus=2", {.partition = "a", .gpus = 2}, {.partition = "b", .gpus = 2}},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (!selects(rows[i].selectors, &rows[i].taken) ||
            selects(rows[i].selectors, &rows[i].left))
            fail_msg("row %zu: %s", i, rows[i].selectors);
    }
}

static void the_later_value_wins_and_keeps_its_line(void **state)
{
    struct gl_rules *rules =
        gl_folder_load_valid("CpusPerGpu=auto MaxCpusPerGpu=8 Locality=socket@30 RequireGpu=yes\n"
                             "GpuType=a100 CpusPerGpu=4 MaxCpusPerGpu=unlimited\n"
                             "GpuType=t4 CpusPerGpu=2 Locality=none\n"
                             "Gpus=2 RequireGpu=no\n");
    struct gl_subject job = gl_plain_job();
    struct gl_settings settings;
    struct gl_message message;

    (void)state;
    assert_int_equal(gl_rules_apply(rules, &job, &settings, &message), GL_RULES_SET);
    assert_string_equal(gl_settings_text(&settings),
                        "CpusPerGpu=4 Locality=socket@30 MaxCpusPerGpu=unlimited RequireGpu=no");
    assert_string_equal(gl_origin_format(settings.origin[GL_SET_LOCALITY], &message), "conf:1");
    assert_string_equal(gl_origin_format(settings.origin[GL_SET_CPUS_PER_GPU], &message), "conf:2");
    gl_rules_destroy(rules);
}

static void accounts_are_looked_up_only_for_rules_that_use_them(void **state)
{
    static const struct {
        const char *text;
        bool needs;
    } rows[] = {{"User=root Mode=off", false},
                {"Account=a Mode=off", true},
                {"QOS=a Mode=off\nMode=audit", true}};

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_rules *rules = gl_folder_load_valid(rows[i].text);

        assert_int_equal(gl_rules_need_account(rules), rows[i].needs);
        gl_rules_destroy(rules);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_selector_takes_one_job_and_leaves_a_like_one),
        cmocka_unit_test(the_later_value_wins_and_keeps_its_line),
        cmocka_unit_test(accounts_are_looked_up_only_for_rules_that_use_them),
    };

    return cmocka_run_group_tests(tests, gl_folder_enter, gl_folder_leave);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/option.h"

static void a_value_is_read_and_written_in_its_plain_form(void **state)
{
    static const char *const rows[][2] = {
        {"none", "none"},
        {"NODE", "node"},
        {" Socket @ 30 , Verbose\r", "socket@30,verbose"},
        {"numa,mem,narrow,verbose,strict,mem", "numa,strict,verbose,narrow,mem"},
        {"socket,Map = Block,NIC", "socket,nic,map=block"},
        {"mem, verbose", "verbose,mem"},
        {"map=block,map=cyclic", "map=cyclic"},
        {"socket@364-23:59:59,verbose,narrow,mem", "socket@525599:59,verbose,narrow,mem"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_option option;
        struct gl_message error;
        char text[GL_OPTION_TEXT_MAX];

        assert_true(gl_option_parse(rows[i][0], &option, &error));
        assert_string_equal(gl_option_format(&option, text), rows[i][1]);
    }
}

static void a_wait_limit_has_slurms_time_syntax(void **state)
{
    static const struct {
        const char *text;
        uint32_t seconds;
    } rows[] = {{"socket@0", 0},        {"socket@30", 1800},       {"socket@0:15", 15},
                {"socket@90:90", 5490}, {"socket@1:02:03", 3723},  {"numa@1-2", 93600},
                {"numa@1-2:03", 93780}, {"numa@1-2:03:04", 93784}, {"numa@365-0", 31536000}};

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_option option;
        struct gl_message error;

        assert_true(gl_option_parse(rows[i].text, &option, &error));
        assert_true(option.has_wait_limit);
        assert_int_equal(option.wait_seconds, rows[i].seconds);
    }
}

static void a_wrong_value_is_told_and_changes_nothing(void **state)
{
    static char long_value[300];
    static const char *const rows[][2] = {
        {"", "use none, node, socket or numa"},
        {"unset", "unknown level \"unset\""},
        {"strict,socket", "the level comes first"},
        {"map=plane", "unknown flag \"map=plane\""},
        {"socket,mem=1", "unknown flag"},
        {"@30", "unknown level"},
        {"socket,", "unknown flag \"\""},
        {"socket,numa", "any of strict, verbose, narrow, mem"},
        {"node@5", "use it with socket or numa"},
        {"socket@5,strict", "leave one of them out"},
        {"socket@", "bad time"},
        {"socket@-5", "bad time"},
        {"socket@1-", "bad time"},
        {"socket@30m", "bad time \"30m\""},
        {"socket@1:2:3:4", "bad time"},
        {"socket@365-0:0:1", "up to 365 days"},
        {"socket@4294967296", "bad time"},
        {long_value, "over 200 characters"},
    };

    (void)state;
    memset(long_value, 'a', sizeof long_value - 1);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_option option = {.level = GL_LEVEL_NONE};
        struct gl_message error;
        char text[GL_OPTION_TEXT_MAX];

        assert_false(gl_option_parse(rows[i][0], &option, &error));
        if (!strstr(error.text, rows[i][1]))
            assert_string_equal(error.text, rows[i][1]);
        assert_string_equal(gl_option_format(&option, text), "none");
    }
}

static void flags_add_to_a_level(void **state)
{
    static const char *const rows[][3] = {
        {"socket@30,mem", "verbose", "socket@30,verbose,mem"},
        {"socket@30", "strict", "socket,strict"},
        {"numa,map=block", "nic", "numa,nic,map=block"},
        {"numa,map=block", "map=cyclic", "numa,map=cyclic"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_option option;
        struct gl_option flags;
        struct gl_message error;
        char text[GL_OPTION_TEXT_MAX];

        assert_true(gl_option_parse_with_level(rows[i][0], &option, &error));
        assert_false(gl_option_parse_with_level(rows[i][1], &flags, &error));
        assert_true(gl_option_parse(rows[i][1], &flags, &error));
        gl_option_add_flags(&option, &flags);
        assert_string_equal(gl_option_format(&option, text), rows[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_read_and_written_in_its_plain_form),
        cmocka_unit_test(a_wait_limit_has_slurms_time_syntax),
        cmocka_unit_test(flags_add_to_a_level),
        cmocka_unit_test(a_wrong_value_is_told_and_changes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/message.h"

static void a_users_text_cannot_start_a_line_or_steer_a_terminal(void **state)
{
    static const char *const rows[][2] = {
        {"a\nb\r\tc", "a?b??c"},
        {"\x1b[2J\x7f", "?[2J?"},
        {"\xc2\x9bJ", "??J"},
        {"caf\xc3\xa9 \xc2\xb5s %s", "caf\xc3\xa9 \xc2\xb5s %s"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_message message;

        assert_false(gl_message_set(&message, "%s", rows[i][0]));
        assert_string_equal(message.text, rows[i][1]);
        gl_message_append(&message, "%s", rows[i][0]);
        assert_string_equal(message.text + strlen(rows[i][1]), rows[i][1]);
    }
}

static void what_does_not_fit_is_cut(void **state)
{
    struct gl_message message;

    (void)state;
    gl_message_set(&message, "%*s", GL_MESSAGE_MAX - 3, "");
    gl_message_append(&message, "abc");
    gl_message_append(&message, "def");
    assert_string_equal(message.text + GL_MESSAGE_MAX - 3, "ab");
    gl_message_set(&message, "%*s", 2 * GL_MESSAGE_MAX, "");
    assert_int_equal(strlen(message.text), GL_MESSAGE_MAX - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_users_text_cannot_start_a_line_or_steer_a_terminal),
        cmocka_unit_test(what_does_not_fit_is_cut),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

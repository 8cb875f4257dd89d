/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/tag.h"

/* Queued jobs carry this text across an upgrade. */
#define WHOLE "gpu-locality(level=socket@30;from=rules;mode=audit;socket=held;set=-N1 --gpus=2)"

static void a_tag_is_read_from_among_a_sites_own_text(void **state)
{
    static const char comment[] = "{\"site\": 1} " WHOLE " (later)";
    struct gl_tag tag;
    struct gl_span place;

    (void)state;
    assert_true(gl_tag_find(comment, &tag, &place));
    assert_true(gl_span_is(place, WHOLE));
    assert_int_equal(tag.option.level, GL_LEVEL_SOCKET);
    assert_int_equal(tag.option.wait_seconds, 1800);
    assert_int_equal(tag.chooser, GL_BY_RULES);
    assert_int_equal(tag.mode, GL_MODE_AUDIT);
    assert_int_equal(tag.socket, GL_SOCKET_HELD);
    assert_true(gl_span_is(tag.changes, "-N1 --gpus=2"));
}

static void the_last_tag_is_written_back_without_what_is_unknown(void **state)
{
    static const char *const rows[][2] = {
        {WHOLE, WHOLE},
        {"gpu-locality()", "gpu-locality()"},
        {WHOLE " gpu-locality(mode=off)", "gpu-locality(mode=off)"},
        {"gpu-locality(new=1;socket=relaxed;mode=new;;x)", "gpu-locality(socket=relaxed)"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_tag tag;
        struct gl_message text;

        assert_true(gl_tag_find(rows[i][0], &tag, NULL));
        gl_tag_format(&tag, &text);
        assert_string_equal(text.text, rows[i][1]);
    }
}

static void a_broken_tag_is_no_tag(void **state)
{
    static const char *const rows[] = {NULL,
                                       "",
                                       "gpu-locality",
                                       "gpu-locality(level=socket",
                                       "gpu-locality(level=rack)",
                                       "gpu-locality(level)"};

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        assert_false(gl_tag_find(rows[i], &(struct gl_tag){0}, NULL));
}

static void changes_of_any_length_leave_the_tag_whole(void **state)
{
    char changes[2 * GL_MESSAGE_MAX];
    struct gl_tag tag = {.option = {GL_LEVEL_SOCKET, true, 31535999, false, true, true, true},
                         .chooser = GL_BY_PLUGSTACK,
                         .mode = GL_MODE_AUDIT,
                         .socket = GL_SOCKET_RELAXED};

    (void)state;
    memset(changes, 'x', sizeof changes);
    for (size_t length = 0; length < sizeof changes; length++) {
        struct gl_message text;
        struct gl_tag found;

        tag.changes = (struct gl_span){changes, length};
        gl_tag_format(&tag, &text);
        assert_true(gl_tag_find(text.text, &found, NULL));
        assert_int_equal(found.socket, GL_SOCKET_RELAXED);
        assert_true(found.changes.length == length || found.changes.length == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tag_is_read_from_among_a_sites_own_text),
        cmocka_unit_test(the_last_tag_is_written_back_without_what_is_unknown),
        cmocka_unit_test(a_broken_tag_is_no_tag),
        cmocka_unit_test(changes_of_any_length_leave_the_tag_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

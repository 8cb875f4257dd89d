/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>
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
        {"gpu-locality(back=nodes,new,cpus;why=stranded)",
         "gpu-locality(back=cpus,nodes;why=stranded)"},
        {"gpu-locality(set=--gpus=a\"\\\n:2)", "gpu-locality(set=--gpus=a???:2)"},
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

static void an_option_of_any_length_costs_the_tag_no_other(void **state)
{
    char changes[2 * GL_MESSAGE_MAX] = "-N1 --exclude=";
    struct gl_tag tag = {.chooser = GL_BY_PLUGSTACK,
                         .mode = GL_MODE_AUDIT,
                         .socket = GL_SOCKET_RELAXED,
                         .tasks = GL_TASKS_BY_NODE,
                         .taken_back = GL_ADDED_CPUS | GL_ADDED_MEMORY | GL_ADDED_NODES,
                         .would = (1U << GL_WOULD_BITS) - 1,
                         .why = GL_BACK_STRANDED};
    struct gl_message text;

    (void)state;
    assert_true(gl_option_parse("socket@364-23:59:59,verbose,narrow,mem,nic,map=cyclic",
                                &tag.option, &text));
    for (char *end = strchr(changes, '\0'); end + sizeof " -c4" < changes + sizeof changes; end++) {
        struct gl_tag found;

        memcpy(end, "x -c4", sizeof "x -c4");
        tag.changes = gl_span_of(changes);
        gl_tag_format(&tag, &text);
        assert_true(strlen(text.text) < GL_MESSAGE_MAX);
        assert_true(gl_tag_find(text.text, &found, NULL));
        assert_int_equal(found.socket, GL_SOCKET_RELAXED);
        assert_int_equal(found.would, tag.would);
        assert_int_equal(gl_tag_added(&found, "-N"), 1);
        assert_int_equal(gl_tag_added(&found, "-c"), 4);
    }
}

static void each_added_option_is_found_with_its_number(void **state)
{
    static const struct {
        const char *option;
        uint64_t value;
    } rows[] = {{"-N", 2},
                {"-n", 0},
                {"-c", 16},
                {"--mem=", 0},
                {"--mem-per-gpu=", 4096},
                {"--gpus-per-socket=", 3},
                {"--gres-flags=enforce-binding", 1}};
    const struct gl_tag tag = {.changes =
                                   gl_span_of("-N2 --ntasks-per-node=1 -c16 --mem-per-gpu=4G "
                                              "--gpus-per-socket=2080ti:3 "
                                              "--gres-flags=enforce-binding")};

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        assert_int_equal(gl_tag_added(&tag, rows[i].option), rows[i].value);
}

static void a_tag_follows_text_and_goes_inside_json(void **state)
{
#define OLD "gpu-locality(socket=held)"
    static const char *const rows[][2] = {
        {NULL, "T"},
        {"ticket 17", "ticket 17 T"},
        {"a " OLD " b", "a T b"},
        {"[prolog] done [ok]", "[prolog] done [ok] T"},
        {"{x}", "{x} T"},
        {"{ }", "{ \"gpu-locality\":\"T\"}"},
        {" {\"a\": {}}\r\n", " {\"a\": {},\"gpu-locality\":\"T\"}"},
        {"{\"gpu-locality\":\"" OLD "\",\"a\":1}", "{\"gpu-locality\":\"T\",\"a\":1}"},
        {"{\"a\":1} " OLD, "{\"a\":1,\"gpu-locality\":\"T\"}"},
        {"[]", "[\"T\"]"},
        {"[true]", "[true,\"T\"]"},
        {"\"text\"", "\"text T\""},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_span pieces[GL_COMMENT_PIECES];
        char text[GL_MESSAGE_MAX];
        size_t length = 0;

        gl_tag_place(rows[i][0], "T", pieces);
        for (size_t j = 0; j < GL_COMMENT_PIECES; j++)
            length += (size_t)snprintf(text + length, sizeof text - length, "%.*s",
                                       GL_SPAN_ARGS(pieces[j]));
        assert_string_equal(text, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tag_is_read_from_among_a_sites_own_text),
        cmocka_unit_test(the_last_tag_is_written_back_without_what_is_unknown),
        cmocka_unit_test(a_broken_tag_is_no_tag),
        cmocka_unit_test(an_option_of_any_length_costs_the_tag_no_other),
        cmocka_unit_test(each_added_option_is_found_with_its_number),
        cmocka_unit_test(a_tag_follows_text_and_goes_inside_json),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

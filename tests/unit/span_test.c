/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/span.h"

static void cutting_gives_every_piece_and_then_no_text(void **state)
{
    static const char *const rows[] = {"a", "", "bc", ""};
    struct gl_span rest = gl_span_of("a,,bc,");

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        assert_true(gl_span_is(gl_span_cut(&rest, ','), rows[i]));
    assert_null(rest.start);
    assert_null(gl_span_cut(&rest, ',').start);
}

static void no_text_equals_nothing_not_even_the_empty_text(void **state)
{
    struct gl_span none = gl_span_of(NULL);

    (void)state;
    assert_false(gl_span_is(none, ""));
    assert_false(gl_span_is_nocase(gl_span_trim(none), ""));
    assert_false(gl_span_skip(&none, ""));
    assert_false(gl_span_in_list(none, ","));
    assert_false(gl_span_in_list(gl_span_of(""), NULL));
}

static void a_span_ends_at_its_length(void **state)
{
    struct gl_span gpu = {"gpus", 3};

    (void)state;
    assert_true(gl_span_is(gpu, "gpu"));
    assert_false(gl_span_is(gpu, "GPU"));
    assert_true(gl_span_is_nocase(gpu, "GPU"));
    assert_false(gl_span_is_nocase(gpu, "gpus"));
    assert_true(gl_span_in_list(gpu, "cpu,gpu"));
    assert_false(gl_span_in_list(gpu, "gpus,gp,agpu"));
    assert_false(gl_span_skip(&gpu, "gpus"));
    assert_true(gl_span_skip(&gpu, "gp") && gl_span_is(gpu, "u"));
    assert_true(gl_span_is(gl_span_trim(gl_span_of(" \ta b\r\n")), "a b"));
}

static void a_number_is_digits_alone_and_never_wraps(void **state)
{
    static const struct {
        const char *text;
        uint64_t most;
        bool valid;
        uint64_t value;
    } rows[] = {
        {"012", 12, true, 12},
        {"13", 12, false, 0},
        {"0", 0, true, 0},
        {"18446744073709551615", UINT64_MAX, true, UINT64_MAX},
        {"18446744073709551616", UINT64_MAX, false, 0},
        {"184467440737095516150", UINT64_MAX, false, 0},
        {"", 9, false, 0},
        {NULL, 9, false, 0},
        {"-1", 9, false, 0},
        {"+1", 9, false, 0},
        {" 1", 9, false, 0},
        {"1k", 9999, false, 0},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        uint64_t value = 0;

        assert_int_equal(gl_span_number(gl_span_of(rows[i].text), rows[i].most, &value),
                         rows[i].valid);
        assert_int_equal(value, rows[i].value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cutting_gives_every_piece_and_then_no_text),
        cmocka_unit_test(no_text_equals_nothing_not_even_the_empty_text),
        cmocka_unit_test(a_span_ends_at_its_length),
        cmocka_unit_test(a_number_is_digits_alone_and_never_wraps),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

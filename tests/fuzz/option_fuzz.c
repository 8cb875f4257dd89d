/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A value is refused with a cause, or reads back from its formatted text as the same option. */
#include "common/option.h"
#include "tests/fuzz/fuzz.h"

void gl_fuzz(char *text, size_t length)
{
    struct gl_option first;
    struct gl_option again;
    struct gl_message error;
    char formatted[GL_OPTION_TEXT_MAX];

    (void)length;
    if (!gl_option_parse(text, &first, &error)) {
        gl_fuzz_check_message(error.text);
        return;
    }
    assert(gl_option_parse(gl_option_format(&first, formatted), &again, &error));
    assert(gl_option_is_given(&first) && first.level == again.level);
    assert(first.has_wait_limit == again.has_wait_limit);
    assert(first.wait_seconds == again.wait_seconds);
    assert(first.strict == again.strict && first.verbose == again.verbose);
    assert(first.narrow == again.narrow && first.mem == again.mem);
    assert(first.nic == again.nic && first.map == again.map);
    assert(!(first.strict && first.has_wait_limit));
}

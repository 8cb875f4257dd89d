/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A rules file and, after a form feed, the file "part" for it to include. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/rules_input.h"

void gl_fuzz(char *text, size_t length)
{
    struct gl_span rest = {text, length};
    struct gl_span first = gl_span_cut(&rest, '\f');

    gl_fuzz_rules_files((struct gl_source[]){{"conf", first}, {"part", rest}}, rest.start ? 2 : 1);
}

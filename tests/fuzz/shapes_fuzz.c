/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The snapshot of node shapes and, after a form feed, rules that correct it. */
#include "tests/fuzz/cluster_input.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/rules_input.h"

void gl_fuzz(char *text, size_t length)
{
    struct gl_span rest = {text, length};
    struct gl_span shapes = gl_span_cut(&rest, '\f');
    struct gl_rules *rules = gl_fuzz_rules(rest);

    gl_cluster_destroy(gl_fuzz_cluster(shapes, rules));
    gl_rules_destroy(rules);
}

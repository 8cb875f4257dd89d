/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A site's Lua file. One that outlasts its budgets shows as a timeout. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/rules_input.h"

void gl_fuzz(char *text, size_t length)
{
    struct gl_source files[] = {{"conf", gl_span_of("CpusPerGpu=4 Locality=socket LuaRules=f")},
                                {"f", {text, length}}};

    gl_fuzz_rules_files(files, 2);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The saved rules: as they come, and with a right checksum, which no fuzzer would hit upon. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/rules_input.h"

void gl_fuzz(char *text, size_t length)
{
    gl_fuzz_packed_rules((struct gl_span){text, length});
    if (length < GL_CHECKSUM_LINE)
        return;
    gl_sources_seal(text, length - GL_CHECKSUM_LINE);
    gl_fuzz_packed_rules((struct gl_span){text, length});
}

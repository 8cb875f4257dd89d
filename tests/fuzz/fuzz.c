/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);

    assert(text);
    gl_fuzz(memcpy(text, data, size), size);
    free(text);
    return 0;
}

void gl_fuzz_check_message(const char *text)
{
    assert(*text);
    for (; *text; text++)
        assert(!iscntrl((unsigned char)*text));
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every fuzz target shares. */
#ifndef GL_TESTS_FUZZ_FUZZ_H
#define GL_TESTS_FUZZ_FUZZ_H

#undef NDEBUG /* targets state their properties with assert */
#include <assert.h>
#include <stddef.h>

/* Each target defines it. text has a NUL after its length, may have others, and may be changed. */
void gl_fuzz(char *text, size_t length);

/* Aborts unless the text is one line that is safe in a log or on a terminal, and not empty. */
void gl_fuzz_check_message(const char *text);

#endif

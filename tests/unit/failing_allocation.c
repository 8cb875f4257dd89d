/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit/failing_allocation.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

static size_t allocations;
static size_t doomed; /* counting from 1; 0 for none */

bool gl_allocation_failed(void)
{
    return doomed && allocations >= doomed;
}

void gl_fail_each_allocation(void (*attempt)(void *context), void *context)
{
    doomed = 0;
    do {
        doomed++;
        allocations = 0;
        attempt(context);
    } while (gl_allocation_failed());
    doomed = 0;
    assert_int_not_equal(allocations, 0);
}

static bool fails(void)
{
    if (++allocations != doomed)
        return false;
    errno = ENOMEM;
    return true;
}

/* mk/failing-allocation.mk has the linker send each of these here. */
#define WRAP(type, name, parameters, arguments)          \
    type __real_##name parameters;                       \
    type __wrap_##name parameters                        \
    {                                                    \
        return fails() ? NULL : __real_##name arguments; \
    }

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(char *, strdup, (const char *text), (text))
WRAP(char *, strndup, (const char *text, size_t most), (text, most))
WRAP(FILE *, open_memstream, (char **text, size_t *length), (text, length))

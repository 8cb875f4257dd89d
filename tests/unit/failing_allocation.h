/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes our own code's allocations fail. Those inside shared libraries are left alone. */
#ifndef GL_TESTS_UNIT_FAILING_ALLOCATION_H
#define GL_TESTS_UNIT_FAILING_ALLOCATION_H

#include <stdbool.h>

/*
 * Calls attempt() with its first allocation failing, then with its second, and so on, and last with
 * none failing. Fails the test if it allocates nothing. Leaks show under SANITIZE=address.
 */
void gl_fail_each_allocation(void (*attempt)(void *context), void *context);

/* For an attempt: whether one of its allocations has failed yet. */
bool gl_allocation_failed(void);

#endif

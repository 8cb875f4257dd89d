/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For seeded tests whose sets of CPUs are masks of 64 bits. */
#ifndef GL_TESTS_UNIT_MASKS_H
#define GL_TESTS_UNIT_MASKS_H

#include <stdint.h>
#include <stdlib.h>

/* Seed it with srand48. */
static inline int below(int bound)
{
    return (int)(lrand48() % bound);
}

static inline int count_of(uint64_t mask)
{
    return __builtin_popcountll(mask);
}

#endif

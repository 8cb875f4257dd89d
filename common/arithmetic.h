/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef GL_COMMON_ARITHMETIC_H
#define GL_COMMON_ARITHMETIC_H

#include <stdint.h>

static inline uint64_t gl_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t gl_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The lower of two limits, where 0 is no limit. */
static inline uint64_t gl_stricter(uint64_t a, uint64_t b)
{
    return a && b ? gl_min(a, b) : gl_max(a, b);
}

/* Divides, rounding up. A divisor of 0 counts as 1. */
static inline uint64_t gl_divide_up(uint64_t a, uint64_t b)
{
    return b > 1 ? a / b + (a % b != 0) : a;
}

/* Stops at the largest value instead of wrapping. */
static inline uint64_t gl_times(uint64_t a, uint64_t b)
{
    uint64_t product = 0;

    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* To a multiple of the unit, which is above 0. */
static inline uint64_t gl_round_up(uint64_t a, uint64_t unit)
{
    return gl_times(gl_divide_up(a, unit), unit);
}

#endif

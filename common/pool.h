/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocations that are all freed at once. All zero is an empty pool. */
#ifndef GL_COMMON_POOL_H
#define GL_COMMON_POOL_H

#include <stdbool.h>
#include <stddef.h>

#include "common/span.h"

struct gl_pool {
    struct gl_pool_block *blocks;
    bool exhausted; /* a call has returned NULL, so that one test at the end covers them all */
};

/* The memory is zeroed. */
void *gl_pool_alloc(struct gl_pool *pool, size_t count, size_t size);

char *gl_pool_string(struct gl_pool *pool, struct gl_span text);

/* Returns the array, perhaps moved, with room for one more. It starts as NULL, with count 0. */
void *gl_pool_grow(struct gl_pool *pool, void *array, size_t count, size_t size);

void gl_pool_free(struct gl_pool *pool);

#endif

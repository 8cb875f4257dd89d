/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/pool.h"

#include <stdlib.h>
#include <string.h>

struct gl_pool_block {
    struct gl_pool_block *next;
    max_align_t data[];
};

void *gl_pool_alloc(struct gl_pool *pool, size_t count, size_t size)
{
    struct gl_pool_block *block = NULL;
    size_t bytes = 0;

    if (!__builtin_mul_overflow(count, size, &bytes) &&
        !__builtin_add_overflow(bytes, sizeof *block, &bytes))
        block = calloc(1, bytes);
    if (!block) {
        pool->exhausted = true;
        return NULL;
    }
    block->next = pool->blocks;
    pool->blocks = block;
    return block->data;
}

char *gl_pool_string(struct gl_pool *pool, struct gl_span text)
{
    char *copy = gl_pool_alloc(pool, text.length + 1, 1);

    if (copy && text.length)
        memcpy(copy, text.start, text.length);
    return copy;
}

void *gl_pool_grow(struct gl_pool *pool, void *array, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0; /* the room is always a power of two */

    if (!is_full)
        return array;
    void *larger = gl_pool_alloc(pool, count ? 2 * count : 1, size);
    if (larger && count)
        memcpy(larger, array, count * size);
    return larger;
}

void gl_pool_free(struct gl_pool *pool)
{
    while (pool->blocks) {
        struct gl_pool_block *next = pool->blocks->next;

        free(pool->blocks);
        pool->blocks = next;
    }
}

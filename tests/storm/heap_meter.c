/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Preloaded into slurmctld, it keeps the size of the live heap where heap.py can read it. */
#include <malloc.h>
#include <stdatomic.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

atomic_llong gl_live_bytes;

static void *counted(void *block)
{
    gl_live_bytes += (long long)malloc_usable_size(block);
    return block;
}

void *malloc(size_t size)
{
    return counted(__libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
    return counted(__libc_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
    long long before = (long long)malloc_usable_size(ptr);
    void *block = __libc_realloc(ptr, size);

    if (block || !size)
        gl_live_bytes -= before;
    return counted(block);
}

void free(void *ptr)
{
    gl_live_bytes -= (long long)malloc_usable_size(ptr);
    __libc_free(ptr);
}

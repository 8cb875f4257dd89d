/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef GL_COMMON_HASH_H
#define GL_COMMON_HASH_H

#include <stdint.h>

/* FNV-1a. It adds a text, which may be NULL, to a hash. */
static inline uint32_t gl_hash(uint32_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash;
}

#endif

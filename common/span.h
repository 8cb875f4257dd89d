/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A piece of someone else's string, so that parsing needs no allocation. What every job's decision
 * calls is inline, so that the compiler can measure and compare literals itself.
 */
#ifndef GL_COMMON_SPAN_H
#define GL_COMMON_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct gl_span {
    const char *start; /* NULL: no text at all, as opposed to an empty one */
    size_t length;
};

/* The arguments of a "%.*s". */
#define GL_SPAN_ARGS(span) (int)(span).length, (span).start ? (span).start : ""

/* text may be NULL. */
static inline struct gl_span gl_span_of(const char *text)
{
    return (struct gl_span){text, text ? strlen(text) : 0};
}

/* Takes what stands before the separator off *rest. After the last piece, rest->start is NULL. */
static inline struct gl_span gl_span_cut(struct gl_span *rest, char separator)
{
    struct gl_span piece = *rest;
    const char *end = rest->length ? memchr(rest->start, separator, rest->length) : NULL;

    *rest = (struct gl_span){0};
    if (end) {
        size_t length = (size_t)(end - piece.start);

        *rest = (struct gl_span){end + 1, piece.length - length - 1};
        piece.length = length;
    }
    return piece;
}

/* Takes the prefix off *span, if it is there. */
static inline bool gl_span_skip(struct gl_span *span, const char *prefix)
{
    size_t length = strlen(prefix);

    if (!span->start || span->length < length || memcmp(span->start, prefix, length) != 0)
        return false;
    span->start += length;
    span->length -= length;
    return true;
}

struct gl_span gl_span_trim(struct gl_span span);

static inline bool gl_span_equal(struct gl_span a, struct gl_span b)
{
    return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}

static inline bool gl_span_is(struct gl_span span, const char *text)
{
    return span.start && strlen(text) == span.length && memcmp(span.start, text, span.length) == 0;
}

bool gl_span_is_nocase(struct gl_span span, const char *text);

/* Whether a comma list, which may be NULL, has this item. */
bool gl_span_in_list(struct gl_span item, const char *list);

/* Decimal digits and nothing else, up to the value most. */
bool gl_span_number(struct gl_span span, uint64_t most, uint64_t *value);

/* Takes the next "3" or "3-5" off a comma list. False at its end, or at a malformed item. */
bool gl_span_range(struct gl_span *rest, uint64_t most, uint64_t *first, uint64_t *last);

/* A bit for each socket that a list of cores touches; with a width of 1, a list of sockets. */
uint64_t gl_span_sockets(struct gl_span list, uint32_t sockets, uint64_t width);

#endif

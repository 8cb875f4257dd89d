/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A piece of someone else's string, so that parsing needs no allocation. */
#ifndef GL_RULES_SPAN_H
#define GL_RULES_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gl_span {
    const char *start; /* NULL: no text at all, as opposed to an empty one */
    size_t length;
};

/* The arguments of a "%.*s". */
#define GL_SPAN_ARGS(span) (int)(span).length, (span).start ? (span).start : ""

/* text may be NULL. */
struct gl_span gl_span_of(const char *text);

/* Takes what stands before the separator off *rest. After the last piece, rest->start is NULL. */
struct gl_span gl_span_cut(struct gl_span *rest, char separator);

/* Takes the prefix off *span, if it is there. */
bool gl_span_skip(struct gl_span *span, const char *prefix);

struct gl_span gl_span_trim(struct gl_span span);
bool gl_span_equal(struct gl_span a, struct gl_span b);
bool gl_span_is(struct gl_span span, const char *text);
bool gl_span_is_nocase(struct gl_span span, const char *text);

/* Whether a comma list, which may be NULL, has this item. */
bool gl_span_in_list(struct gl_span item, const char *list);

/* Decimal digits and nothing else, up to the value most. */
bool gl_span_number(struct gl_span span, uint64_t most, uint64_t *value);

/* Takes the next "3" or "3-5" off a comma list. False at its end, or at a malformed item. */
bool gl_span_range(struct gl_span *rest, uint64_t most, uint64_t *first, uint64_t *last);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/span.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

struct gl_span gl_span_trim(struct gl_span span)
{
    while (span.length && isspace((unsigned char)span.start[0])) {
        span.start++;
        span.length--;
    }
    while (span.length && isspace((unsigned char)span.start[span.length - 1]))
        span.length--;
    return span;
}

bool gl_span_is_nocase(struct gl_span span, const char *text)
{
    return span.start && strlen(text) == span.length &&
           strncasecmp(span.start, text, span.length) == 0;
}

bool gl_span_in_list(struct gl_span item, const char *list)
{
    for (struct gl_span rest = gl_span_of(list); rest.start && item.start;) {
        if (gl_span_equal(gl_span_cut(&rest, ','), item))
            return true;
    }
    return false;
}

bool gl_span_number(struct gl_span span, uint64_t most, uint64_t *value)
{
    uint64_t number = 0;

    for (size_t i = 0; i < span.length; i++) {
        if (!isdigit((unsigned char)span.start[i]) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, span.start[i] - '0', &number) || number > most)
            return false;
    }
    *value = number;
    return span.length > 0;
}

bool gl_span_range(struct gl_span *rest, uint64_t most, uint64_t *first, uint64_t *last)
{
    struct gl_span item = gl_span_cut(rest, ',');

    if (!gl_span_number(gl_span_cut(&item, '-'), most, first))
        return false;
    *last = *first;
    return !item.start || (gl_span_number(item, most, last) && *last >= *first);
}

uint64_t gl_span_sockets(struct gl_span list, uint32_t sockets, uint64_t width)
{
    uint64_t first = 0;
    uint64_t last = 0;
    uint64_t mask = 0;

    while (gl_span_range(&list, sockets * width - 1, &first, &last))
        mask |= (UINT64_C(2) << last / width) - (UINT64_C(1) << first / width);
    return mask;
}

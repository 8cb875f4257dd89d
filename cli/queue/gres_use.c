/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/queue/gres_use.h"

static struct gl_span cut_entry(struct gl_span *rest)
{
    struct gl_span entry = {rest->start, 0};

    for (bool inside = false; entry.length < rest->length; entry.length++) {
        char next = entry.start[entry.length];

        if (next == ',' && !inside)
            break;
        inside = next == '(' || (inside && next != ')');
    }
    rest->start += entry.length;
    rest->length -= entry.length;
    gl_span_skip(rest, ",");
    return entry;
}

/* Takes the last separator, and what follows it, off the end of *text. */
static struct gl_span cut_last(struct gl_span *text, char separator)
{
    const char *at = memrchr(text->start, separator, text->length);
    const char *end = text->start + text->length;

    if (!at)
        return (struct gl_span){0};
    text->length = (size_t)(at - text->start);
    return (struct gl_span){at + 1, (size_t)(end - at - 1)};
}

bool gl_gres_use_next(struct gl_span *rest, struct gl_gres_use *entry)
{
    if (!rest->length)
        return false;

    struct gl_span text = cut_entry(rest);
    bool has_detail = text.length && text.start[text.length - 1] == ')';
    struct gl_span tail = has_detail ? cut_last(&text, '(') : (struct gl_span){0};
    struct gl_span detail = gl_span_cut(&tail, ')');
    struct gl_span count = gl_span_skip(&detail, "CNT:") ? detail : cut_last(&text, ':');

    *entry = (struct gl_gres_use){.name = gl_span_cut(&text, ':')};
    if (!gl_span_is(text, "(null)"))
        entry->type = text;
    if (!gl_span_number(count, UINT32_MAX, &entry->count))
        entry->count = 0;
    if (gl_span_skip(&detail, "IDX:"))
        entry->numbers = detail;
    return true;
}

uint64_t gl_gres_use_count(const char *list, const char *name, const char *type)
{
    struct gl_span rest = gl_span_of(list);
    struct gl_gres_use entry;
    uint64_t sum = 0;

    while (gl_gres_use_next(&rest, &entry)) {
        if (gl_span_is(entry.name, name) && (!*type || gl_span_is(entry.type, type)))
            sum += entry.count;
    }
    return sum;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/cluster/tres.h"

#include <ctype.h>
#include <string.h>

enum {
    FIRST_RELEASE_WITH_SLASH = 2311,
    KIBI = 1024,
    KILO = 1000
};

enum count_result {
    IS_COUNT,
    IS_WORD,
    IS_TOO_LARGE,
};

/* "2" and "4G" are counts. "2080ti" and "1g.5gb" are types. */
static enum count_result parse_count(struct gl_span text, uint64_t *count)
{
    static const char units[] = "kmgtp";
    size_t digits = 0;

    /* 22.05 reads a count with strtoull; later releases refuse a sign. */
    gl_span_skip(&text, "+");
    while (digits < text.length && isdigit((unsigned char)text.start[digits]))
        digits++;
    if (!digits)
        return IS_WORD;

    ptrdiff_t power = 0;
    uint64_t base = KIBI;
    if (digits < text.length) {
        const char *unit =
            memchr(units, tolower((unsigned char)text.start[digits]), sizeof units - 1);
        struct gl_span tail = {text.start + digits + 1, text.length - digits - 1};

        if (gl_span_is_nocase(tail, "b"))
            base = KILO;
        if (!unit || (tail.length && base != KILO && !gl_span_is_nocase(tail, "ib")))
            return IS_WORD;
        power = unit - units + 1;
    }
    if (!gl_span_number((struct gl_span){text.start, digits}, INT64_MAX, count))
        return IS_TOO_LARGE;
    while (power--) {
        if (__builtin_mul_overflow(*count, base, count))
            return IS_TOO_LARGE;
    }
    return IS_COUNT;
}

/* Commas inside parentheses do not end an entry. */
static struct gl_span cut_entry(struct gl_span *rest, struct gl_span *sockets)
{
    struct gl_span whole = *rest;
    struct gl_span entry = gl_span_cut(rest, ',');
    struct gl_span head = gl_span_cut(&entry, '(');

    if (entry.start) {
        *rest = (struct gl_span){entry.start, whole.length - head.length - 1};
        struct gl_span inside = gl_span_cut(rest, ')');
        gl_span_cut(rest, ',');
        if (gl_span_skip(&inside, "S:"))
            *sockets = inside;
    }
    return head;
}

static struct gl_span cut_field(struct gl_span *rest)
{
    return gl_span_cut(rest, rest->length && memchr(rest->start, ':', rest->length) ? ':' : '=');
}

enum gl_tres_result gl_tres_next(struct gl_span *rest, struct gl_tres *entry)
{
    struct gl_span text;

    do {
        if (!rest->length)
            return GL_TRES_END;
        *entry = (struct gl_tres){.count = 1};
        text = cut_entry(rest, &entry->sockets);
    } while (!text.length);

    bool prefixed = gl_span_skip(&text, "gres/") || gl_span_skip(&text, "gres:");
    entry->name = cut_field(&text);
    if (!entry->name.length)
        return GL_TRES_MALFORMED;
    entry->is_gres = prefixed || !(gl_span_is(entry->name, "cpu") ||
                                   memchr(entry->name.start, '/', entry->name.length));
    while (text.start) {
        struct gl_span field = cut_field(&text);
        enum count_result result = text.start ? IS_WORD : parse_count(field, &entry->count);

        if (result == IS_COUNT || gl_span_is(field, "no_consume"))
            continue;
        if (result == IS_TOO_LARGE || entry->type.length || !field.length)
            return GL_TRES_MALFORMED;
        entry->type = field;
    }
    return GL_TRES_ENTRY;
}

const char *gl_tres_prefix(uint32_t slurm_release)
{
    return slurm_release < FIRST_RELEASE_WITH_SLASH ? "gres:" : "gres/";
}

/* Slurm looks for "gres" anywhere in a list, and passes over what comes before it. */
static bool is_plain(struct gl_span item, uint32_t slurm_release)
{
    struct gl_span unread = item;
    struct gl_tres entry;

    if (gl_span_skip(&item, gl_tres_prefix(slurm_release)))
        return !memchr(item.start, '(', item.length) &&
               (slurm_release >= FIRST_RELEASE_WITH_SLASH || !memchr(item.start, '=', item.length));
    return !memmem(item.start, item.length, "gres", strlen("gres")) &&
           (gl_span_is_nocase(item, "none") || gl_tres_next(&unread, &entry) != GL_TRES_ENTRY ||
            !entry.is_gres);
}

bool gl_tres_is_plain(const char *list, uint32_t slurm_release)
{
    for (struct gl_span rest = gl_span_of(list); rest.length;) {
        if (!is_plain(gl_span_cut(&rest, ','), slurm_release))
            return false;
    }
    return true;
}

struct gl_span gl_tres_gpu_type(const char *const *lists, size_t count)
{
    struct gl_tres entry;

    for (size_t i = 0; i < count; i++) {
        for (struct gl_span rest = gl_span_of(lists[i]);
             gl_tres_next(&rest, &entry) == GL_TRES_ENTRY;) {
            if (gl_span_is(entry.name, "gpu") && entry.type.length)
                return entry.type;
        }
    }
    return (struct gl_span){0};
}

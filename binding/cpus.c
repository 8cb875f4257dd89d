/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/cpus.h"

#include <stdio.h>
#include <string.h>

static unsigned long bit_of(int cpu)
{
    return 1UL << ((unsigned)cpu % GL_CPUS_WORD_BITS);
}

void gl_cpus_add(struct gl_cpus *cpus, int cpu)
{
    cpus->words[cpu / GL_CPUS_WORD_BITS] |= bit_of(cpu);
}

void gl_cpus_remove(struct gl_cpus *cpus, int cpu)
{
    cpus->words[cpu / GL_CPUS_WORD_BITS] &= ~bit_of(cpu);
}

bool gl_cpus_has(const struct gl_cpus *cpus, int cpu)
{
    return cpus->words[cpu / GL_CPUS_WORD_BITS] & bit_of(cpu);
}

int gl_cpus_next(const struct gl_cpus *cpus, int previous)
{
    unsigned long wanted = ~(bit_of(previous + 1) - 1);

    for (int i = (previous + 1) / GL_CPUS_WORD_BITS; i < GL_CPUS_WORDS; i++) {
        if (cpus->words[i] & wanted)
            return i * GL_CPUS_WORD_BITS + __builtin_ctzl(cpus->words[i] & wanted);
        wanted = ~0UL;
    }
    return -1;
}

int gl_cpus_count(const struct gl_cpus *cpus)
{
    int count = 0;

    for (int i = 0; i < GL_CPUS_WORDS; i++)
        if (cpus->words[i])
            count += __builtin_popcountl(cpus->words[i]);
    return count;
}

void gl_cpus_join(struct gl_cpus *cpus, const struct gl_cpus *other)
{
    for (int i = 0; i < GL_CPUS_WORDS; i++)
        cpus->words[i] |= other->words[i];
}

void gl_cpus_restrict(struct gl_cpus *cpus, const struct gl_cpus *other)
{
    for (int i = 0; i < GL_CPUS_WORDS; i++)
        cpus->words[i] &= other->words[i];
}

void gl_cpus_subtract(struct gl_cpus *cpus, const struct gl_cpus *other)
{
    for (int i = 0; i < GL_CPUS_WORDS; i++)
        cpus->words[i] &= ~other->words[i];
}

bool gl_cpus_empty(const struct gl_cpus *cpus)
{
    return gl_cpus_next(cpus, -1) < 0;
}

bool gl_cpus_equal(const struct gl_cpus *a, const struct gl_cpus *b)
{
    return memcmp(a, b, sizeof(*a)) == 0;
}

bool gl_cpus_intersect(const struct gl_cpus *a, const struct gl_cpus *b)
{
    unsigned long common = 0;

    for (int i = 0; i < GL_CPUS_WORDS; i++)
        common |= a->words[i] & b->words[i];
    return common != 0;
}

bool gl_cpus_within(const struct gl_cpus *part, const struct gl_cpus *whole)
{
    unsigned long outside = 0;

    for (int i = 0; i < GL_CPUS_WORDS; i++)
        outside |= part->words[i] & ~whole->words[i];
    return outside == 0;
}

static bool add_range(struct gl_span range, struct gl_cpus *cpus)
{
    uint64_t first;
    uint64_t last;

    if (!gl_span_number(gl_span_cut(&range, '-'), GL_MAX_CPUS - 1, &first))
        return false;
    last = first;
    if (range.start && (!gl_span_number(range, GL_MAX_CPUS - 1, &last) || last < first))
        return false;
    for (uint64_t cpu = first; cpu <= last; cpu++)
        gl_cpus_add(cpus, (int)cpu);
    return true;
}

bool gl_cpus_parse(struct gl_span list, struct gl_cpus *cpus)
{
    *cpus = (struct gl_cpus){0};
    list = gl_span_trim(list);
    if (list.length == 0)
        return true;
    while (list.start) {
        if (!add_range(gl_span_trim(gl_span_cut(&list, ',')), cpus)) {
            *cpus = (struct gl_cpus){0};
            return false;
        }
    }
    return true;
}

const char *gl_cpus_format(const struct gl_cpus *cpus, char text[GL_CPUS_TEXT_MAX])
{
    size_t used = 0;

    text[0] = '\0';
    for (int first = gl_cpus_next(cpus, -1); first >= 0;) {
        int last = first;

        while (last + 1 < GL_MAX_CPUS && gl_cpus_has(cpus, last + 1))
            last++;
        used += (size_t)snprintf(text + used, GL_CPUS_TEXT_MAX - used, used ? ",%d" : "%d", first);
        if (last > first)
            used += (size_t)snprintf(text + used, GL_CPUS_TEXT_MAX - used, "-%d", last);
        first = gl_cpus_next(cpus, last);
    }
    return text;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A set of CPUs, by the kernel's numbers. Unlike an hwloc bitmap it is a plain value: no operation
 * can fail, and it can lie in memory that tasks share.
 */
#ifndef GL_BINDING_CPUS_H
#define GL_BINDING_CPUS_H

#include <limits.h>
#include <stdbool.h>

#include "common/span.h"

enum {
    GL_MAX_CPUS = 4096,
    GL_CPUS_WORD_BITS = sizeof(unsigned long) * CHAR_BIT,
    GL_CPUS_WORDS = GL_MAX_CPUS / GL_CPUS_WORD_BITS,
    GL_CPUS_TEXT_MAX = 4 * GL_MAX_CPUS,
};

/* Laid out as sched_getaffinity and sched_setaffinity want it. All zero is the empty set. */
struct gl_cpus {
    unsigned long words[GL_CPUS_WORDS];
};

/* for (GL_EACH_CPU(cpu, &cpus)), in rising order. The body may take CPUs out of the set. */
#define GL_EACH_CPU(cpu, cpus) \
    int cpu = -1;              \
    ((cpu) = gl_cpus_next(cpus, cpu)) >= 0;

/* 0 <= cpu < GL_MAX_CPUS. */
void gl_cpus_add(struct gl_cpus *cpus, int cpu);
void gl_cpus_remove(struct gl_cpus *cpus, int cpu);
bool gl_cpus_has(const struct gl_cpus *cpus, int cpu);

/* The lowest CPU above previous, or -1. */
int gl_cpus_next(const struct gl_cpus *cpus, int previous);
int gl_cpus_count(const struct gl_cpus *cpus);

void gl_cpus_join(struct gl_cpus *cpus, const struct gl_cpus *other);
void gl_cpus_restrict(struct gl_cpus *cpus, const struct gl_cpus *other);
void gl_cpus_subtract(struct gl_cpus *cpus, const struct gl_cpus *other);

bool gl_cpus_empty(const struct gl_cpus *cpus);
bool gl_cpus_equal(const struct gl_cpus *a, const struct gl_cpus *b);
bool gl_cpus_intersect(const struct gl_cpus *a, const struct gl_cpus *b);
bool gl_cpus_within(const struct gl_cpus *part, const struct gl_cpus *whole);

/* The kernel's list format, "0-3,8". On failure, *cpus is empty. */
bool gl_cpus_parse(struct gl_span list, struct gl_cpus *cpus);

/* Returns text, which holds any set. */
const char *gl_cpus_format(const struct gl_cpus *cpus, char text[GL_CPUS_TEXT_MAX]);

#endif

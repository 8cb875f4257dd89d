/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Made-up machines, whose parts of one kind are all alike. */
#ifndef GL_TESTS_UNIT_LAYOUT_H
#define GL_TESTS_UNIT_LAYOUT_H

#include "binding/assembly.h"

/* Firmware numbers CPUs in each of these ways. */
enum gl_numbering {
    GL_THREADS_LAST,
    GL_THREADS_TOGETHER,
    GL_SOCKETS_IN_TURN,
    GL_NUMBERING_COUNT,
};

struct gl_layout {
    int sockets;
    int numas;  /* on each socket */
    int caches; /* on each NUMA node */
    int cores;  /* on each cache */
    int threads;
    enum gl_numbering numbering;
};

int gl_layout_count(const struct gl_layout *layout, enum gl_part kind);
struct gl_cpus gl_layout_part(const struct gl_layout *layout, enum gl_part kind, int index);
struct gl_cpus gl_layout_cpus(const struct gl_layout *layout);

/*
 * gpus has a character for each GPU: the digit of its NUMA node, a letter from 'a' on for its
 * cache, or '?' where neither is told.
 */
struct gl_machine *gl_layout_machine(const struct gl_layout *layout, const char *gpus);

#endif

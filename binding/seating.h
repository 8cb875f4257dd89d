/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The planner's search, in numbers alone: who stays, and to which domain the others go.
 *
 * Where every party is one task and domains nest, the seating always has the most local tasks, and
 * then the most on their socket. To find the fewest moves among those is NP-hard, as are the other
 * cases; there the search is exact until a fixed amount of work is done, and then gives its best.
 */
#ifndef GL_BINDING_SEATING_H
#define GL_BINDING_SEATING_H

#include "binding/domains.h"

/* A seating's worth is a sum of these. Each outweighs any number of the next. */
#define GL_WORTH_LOCAL (INT64_C(1) << 32)
#define GL_WORTH_SOCKET (INT64_C(1) << 16)
#define GL_WORTH_UNMOVED INT64_C(1)

enum {
    GL_STAYS = -1
};

struct gl_offer {
    int64_t domain;
    int64_t worth; /* of the party, if all its CPUs are in that domain */
};

/* A task, or tasks that share CPUs and so can only move together. */
struct gl_party {
    int first; /* task */
    int tasks;
    int size;             /* its CPUs */
    const int16_t *homes; /* the innermost domain of each of them, sorted */
    int64_t staying;      /* its worth where it is */
    int offer_count;
    const struct gl_offer *offers; /* one of them for GL_ANYWHERE */
    int seat;                      /* the answer: a domain, or GL_STAYS */
};

/* room has the CPUs in each seat, the parties' own among them. Returns false without memory. */
bool gl_seat(const struct gl_domains *domains, const int *room, struct gl_party *parties,
             int party_count);

#endif

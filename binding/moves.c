/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/moves.h"

#include <stdlib.h>

#include "binding/seating.h"

struct moves {
    const struct gl_domains *domains;
    const struct gl_chain *chains;
    struct gl_pool *pool;
    struct gl_binding *bindings;
    int party_count;
    struct gl_party *parties;
    int offer_count;
    struct gl_offer *offers;
    int home_count;
    int16_t homes[GL_MAX_CPUS];
    int16_t innermost[GL_MAX_CPUS]; /* the domain of each CPU in the pool */
    int promised[GL_MAX_SEATS];     /* CPUs, to the parties that have yet to pick theirs */
};

static struct gl_cpus cpus_of(const struct moves *moves, int first)
{
    struct gl_cpus cpus = {0};

    for (GL_EACH_IN_CHAIN(task, first, moves->chains))
        gl_cpus_join(&cpus, &moves->bindings[task].cpus);
    return cpus;
}

static void find_innermost(struct moves *moves)
{
    const struct gl_domain *domain = moves->domains->domain;

    for (int i = 1; i < moves->domains->seat_count; i++)
        for (GL_EACH_CPU(cpu, &domain[i].cpus))
            if (domain[i].size < domain[moves->innermost[cpu]].size)
                moves->innermost[cpu] = (int16_t)i;
}

/* Of a task whose CPUs all lie among these. */
static int64_t worth_of(const struct moves *moves, int task, const struct gl_cpus *cpus)
{
    const struct gl_aim *aim = &moves->domains->aims[task];
    const struct gl_domain *domain = moves->domains->domain;

    if (moves->bindings[task].cause != GL_CAUSE_NONE ||
        !gl_cpus_within(cpus, &domain[aim->socket].cpus))
        return 0;
    return GL_WORTH_SOCKET + (gl_cpus_within(cpus, &domain[aim->near].cpus) ? GL_WORTH_LOCAL : 0);
}

static int64_t party_worth(const struct moves *moves, const struct gl_party *party, int domain)
{
    int64_t worth = 0;

    for (GL_EACH_IN_CHAIN(task, party->first, moves->chains))
        worth += worth_of(moves, task, &moves->domains->domain[domain].cpus);
    return worth;
}

static void add_offer(struct moves *moves, struct gl_party *party, int domain)
{
    if (domain >= moves->domains->seat_count)
        return;
    for (int i = 0; i < party->offer_count; i++)
        if (party->offers[i].domain == domain)
            return;
    moves->offers[moves->offer_count++] =
        (struct gl_offer){domain, party_worth(moves, party, domain)};
    party->offer_count++;
}

/* Where the aims of a party's tasks cut across each other, what they have in common is better. */
static void offer_common_ground(struct moves *moves, struct gl_party *party)
{
    int64_t worths[GL_MAX_SEATS] = {0};

    for (int i = 0; i < moves->domains->seat_count; i++)
        worths[i] = party_worth(moves, party, i);
    for (int i = 1; i < moves->domains->seat_count; i++) {
        bool better = worths[i] > worths[GL_ANYWHERE];

        for (GL_EACH_OUTER(outer, &moves->domains->domain[i]))
            better &= *outer == i || worths[i] > worths[*outer];
        if (better)
            add_offer(moves, party, i);
    }
}

static int by_number(const void *a, const void *b)
{
    return *(const int16_t *)a - *(const int16_t *)b;
}

static void add_party(struct moves *moves, int first, const struct gl_cpus *cpus)
{
    struct gl_party *party = &moves->parties[moves->party_count++];
    int16_t *homes = &moves->homes[moves->home_count];

    *party = (struct gl_party){
        .first = first,
        .homes = homes,
        .offers = &moves->offers[moves->offer_count],
    };
    for (GL_EACH_CPU(cpu, cpus))
        homes[party->size++] = moves->innermost[cpu];
    moves->home_count += party->size;
    qsort(homes, (size_t)party->size, sizeof(*homes), by_number);
    add_offer(moves, party, GL_ANYWHERE);
    for (GL_EACH_IN_CHAIN(task, first, moves->chains)) {
        party->tasks++;
        party->staying += worth_of(moves, task, &moves->bindings[task].cpus) + GL_WORTH_UNMOVED;
        add_offer(moves, party, moves->domains->aims[task].socket);
        add_offer(moves, party, moves->domains->aims[task].near);
    }
    if (party->tasks > 1 && moves->domains->crossed)
        offer_common_ground(moves, party);
}

/* The CPUs of pinned tasks leave the pool, and all other tasks join a party. */
static void form_parties(struct moves *moves, int task_count)
{
    for (int first = 0; first < task_count; first++) {
        if (!moves->chains[first].first)
            continue;

        struct gl_cpus cpus = cpus_of(moves, first);
        bool pinned = false;

        for (GL_EACH_IN_CHAIN(task, first, moves->chains))
            pinned |= moves->domains->aims[task].pinned;
        if (pinned)
            gl_cpus_subtract(&moves->pool->free, &cpus);
        else
            add_party(moves, first, &cpus);
    }
}

static void count_room(const struct moves *moves, int *room)
{
    for (GL_EACH_CPU(cpu, &moves->pool->free))
        for (GL_EACH_OUTER(outer, &moves->domains->domain[moves->innermost[cpu]]))
            room[*outer]++;
}

/* Those who stay; then inner domains before outer ones, which is what makes the seats suffice. */
static int by_turn(const void *left, const void *right, void *context)
{
    const struct gl_domain *domain = context;
    const struct gl_party *a = left;
    const struct gl_party *b = right;
    int order = (a->seat == GL_STAYS ? 0 : domain[a->seat].size) -
                (b->seat == GL_STAYS ? 0 : domain[b->seat].size);

    order = order ? order : b->size - a->size;
    return order ? order : a->first - b->first;
}

/* Within its seat a task takes its GPU's NUMA node if it fits there, also at GL_LEVEL_SOCKET. */
static struct gl_cpus where_to_pick(const struct moves *moves, const struct gl_party *party,
                                    const struct gl_cpus *seat, int count)
{
    int gpu = moves->bindings[party->first].gpu;

    if (gpu == GL_NOWHERE)
        return *seat;

    struct gl_cpus nearest = moves->pool->machine->gpus[gpu].numa_cpus;
    struct gl_cpus vacant = moves->pool->free;

    gl_cpus_restrict(&nearest, seat);
    gl_cpus_restrict(&vacant, &nearest);
    return gl_cpus_count(&vacant) >= count ? nearest : *seat;
}

static void book_seat(struct moves *moves, const struct gl_party *party, int sign)
{
    if (party->seat != GL_STAYS)
        for (GL_EACH_OUTER(outer, &moves->domains->domain[party->seat]))
            moves->promised[*outer] += sign * party->size;
}

static int spare_in(const struct moves *moves, int domain)
{
    struct gl_cpus vacant = moves->pool->free;

    gl_cpus_restrict(&vacant, &moves->domains->domain[domain].cpus);
    return gl_cpus_count(&vacant) - moves->promised[domain];
}

/* Of a domain that cuts across its seat, a party takes no more than that domain can spare. */
static struct gl_cpus pick_for(const struct moves *moves, const struct gl_party *party)
{
    const struct gl_domains *domains = moves->domains;
    const struct gl_cpus *seat = &domains->domain[party->seat].cpus;
    struct gl_cpus picked = {0};

    for (int left = party->size, count; left > 0; left -= count) {
        struct gl_cpus allowed = *seat;
        struct gl_cpus more;

        count = left;
        for (int i = 1; domains->crossed && i < domains->seat_count; i++) {
            if (!gl_cpus_cross(seat, &domains->domain[i].cpus))
                continue;

            int spare = spare_in(moves, i);

            if (spare == 0)
                gl_cpus_subtract(&allowed, &domains->domain[i].cpus);
            else if (spare < count)
                count = spare;
        }
        allowed = where_to_pick(moves, party, &allowed, count);
        gl_pick(moves->pool, &allowed, count, &more);
        gl_cpus_join(&picked, &more);
    }
    return picked;
}

/* Each old CPU gets one new one, so that the party's tasks overlap just as they did. */
static void carry(struct moves *moves, int first, const struct gl_cpus *from,
                  const struct gl_cpus *to)
{
    const struct gl_machine *machine = moves->pool->machine;
    int16_t image[GL_MAX_CPUS];

    if (moves->chains[first].next == GL_NOWHERE) {
        moves->bindings[first].cpus = *to;
        return;
    }
    for (int i = 0, j = 0; i < machine->cpu_count; i++) {
        if (!gl_cpus_has(from, machine->order[i]))
            continue;
        while (!gl_cpus_has(to, machine->order[j]))
            j++;
        image[machine->order[i]] = machine->order[j++];
    }
    for (GL_EACH_IN_CHAIN(task, first, moves->chains)) {
        struct gl_cpus cpus = {0};

        for (GL_EACH_CPU(cpu, &moves->bindings[task].cpus))
            gl_cpus_add(&cpus, image[cpu]);
        moves->bindings[task].cpus = cpus;
    }
}

static void take_seats(struct moves *moves)
{
    qsort_r(moves->parties, (size_t)moves->party_count, sizeof(*moves->parties), by_turn,
            moves->domains->domain);
    for (int i = 0; i < moves->party_count; i++)
        book_seat(moves, &moves->parties[i], 1);
    for (int i = 0; i < moves->party_count; i++) {
        const struct gl_party *party = &moves->parties[i];
        struct gl_cpus from = cpus_of(moves, party->first);

        book_seat(moves, party, -1);
        if (party->seat == GL_STAYS) {
            gl_cpus_subtract(&moves->pool->free, &from);
            continue;
        }

        struct gl_cpus to = pick_for(moves, party);

        carry(moves, party->first, &from, &to);
    }
}

bool gl_move_tasks(const struct gl_domains *domains, const struct gl_chain *chains, int task_count,
                   struct gl_pool *pool, struct gl_binding *bindings)
{
    struct gl_party *parties = calloc((size_t)task_count, sizeof(*parties));
    size_t each = 3 + (domains->crossed ? (size_t)domains->seat_count : 0);
    struct gl_offer *offers = calloc(each * (size_t)task_count, sizeof(*offers));
    int *room = calloc((size_t)domains->seat_count, sizeof(*room));
    struct moves moves = {domains, chains, pool, bindings, .parties = parties, .offers = offers};
    bool seated = parties && offers && room;

    if (seated) {
        find_innermost(&moves);
        form_parties(&moves, task_count);
        count_room(&moves, room);
        seated = gl_seat(domains, room, parties, moves.party_count);
    }
    if (seated)
        take_seats(&moves);
    free(parties);
    free(offers);
    free(room);
    return seated;
}

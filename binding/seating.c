/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Once it is settled who stays, the others are best seated greedily, the smallest first, as long as
 * domains nest. So a branch and bound only has to choose who stays. Parties of several tasks spoil
 * the greedy rule, as do domains that cut across each other; a second search then chooses domains.
 */
#include "binding/seating.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORK_LIMIT = 1 << 20, /* bids looked at by one search, beyond its first descent */
    HARD_LIMIT = 1 << 26, /* domains looked at by one search, its first descent included */
    UNDECIDED = -2,
    /* A guest's choice is GL_STAYS, LEAVES, or TAKES_OFFER plus the offer's index. */
    LEAVES = 0,
    TAKES_OFFER = 1,
};

/* Tasks that are local, that are on their socket only, and that are far. */
struct tally {
    int local;
    int socket;
    int far;
};

struct guest {
    struct gl_party *party;
    int kind;  /* guests of a kind differ at most in where they are now */
    bool twin; /* of the one before it in the search: they do not even differ in that */
    int choice;
    int best_choice;
    struct tally later; /* of those after it in the search, where they are now */
};

/* An offer, made to every guest of a kind. */
struct bid {
    int kind;
    int size;
    struct gl_offer offer;
    int taken;
};

struct search {
    const struct gl_domains *domains;
    int guest_count;
    int kind_count;
    int bid_count;
    int task_count;
    struct guest *guests;
    struct guest **open; /* those whose choice is searched, in that order */
    struct bid *bids;    /* the densest first */
    int *room;           /* by domain: what the choices so far leave */
    int *waiting;        /* by kind: guests left to the greedy rule */
    int *room_left;      /* copies of those two, for the greedy rule to use up */
    int *waiting_left;
    int overfull; /* domains with negative room */
    int64_t worth;
    struct tally staying;
    int64_t best;
};

static int local_in(int64_t worth)
{
    return (int)(worth / GL_WORTH_LOCAL);
}

static int on_socket_in(int64_t worth)
{
    return (int)(worth % GL_WORTH_LOCAL / GL_WORTH_SOCKET);
}

static int64_t locality_in(int64_t worth)
{
    return worth - worth % GL_WORTH_SOCKET;
}

static void add_to_tally(struct tally *tally, int tasks, int64_t worth, int sign)
{
    tally->local += sign * local_in(worth);
    tally->socket += sign * (on_socket_in(worth) - local_in(worth));
    tally->far += sign * (tasks - on_socket_in(worth));
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_kind(const struct gl_party *a, const struct gl_party *b)
{
    int order = compare(b->tasks, a->tasks);

    order = order ? order : compare(a->size, b->size);
    order = order ? order : compare(a->offer_count, b->offer_count);
    return order ? order
                 : memcmp(a->offers, b->offers, (size_t)a->offer_count * sizeof(*a->offers));
}

static int by_kind_and_place(const void *left, const void *right)
{
    const struct gl_party *a = ((const struct guest *)left)->party;
    const struct gl_party *b = ((const struct guest *)right)->party;
    int order = by_kind(a, b);

    return order ? order : compare(a - b, 0);
}

/* Parties of several tasks first, then those with most to lose; twins next to each other. */
static int by_prospects(const struct guest *a, const struct guest *b)
{
    int order = compare(b->party->tasks, a->party->tasks);

    order = order ? order : compare(b->party->staying, a->party->staying);
    order = order ? order : compare(a->kind, b->kind);
    return order ? order
                 : memcmp(a->party->homes, b->party->homes,
                          (size_t)a->party->size * sizeof(*a->party->homes));
}

static int by_prospects_and_place(const void *left, const void *right)
{
    const struct guest *a = left;
    const struct guest *b = right;
    int order = by_prospects(a, b);

    return order ? order : compare(a->party - b->party, 0);
}

static int by_density(const void *left, const void *right, void *context)
{
    const struct gl_domain *domains = context;
    const struct bid *a = left;
    const struct bid *b = right;
    int order = compare(local_in(b->offer.worth) * a->size, local_in(a->offer.worth) * b->size);

    if (!order)
        order =
            compare(on_socket_in(b->offer.worth) * a->size, on_socket_in(a->offer.worth) * b->size);
    order = order ? order : compare(domains[a->offer.domain].size, domains[b->offer.domain].size);
    order = order ? order : compare(a->kind, b->kind);
    return order ? order : compare(a->offer.domain, b->offer.domain);
}

static void sort_guests(struct search *search)
{
    size_t count = (size_t)search->guest_count;

    qsort(search->guests, count, sizeof(*search->guests), by_kind_and_place);
    for (int i = 0; i < search->guest_count; i++) {
        const struct gl_party *party = search->guests[i].party;

        if (i == 0 || by_kind(search->guests[i - 1].party, party) != 0) {
            for (int j = 0; j < party->offer_count; j++)
                search->bids[search->bid_count++] =
                    (struct bid){search->kind_count, party->size, party->offers[j], 0};
            search->kind_count++;
        }
        search->guests[i].kind = search->kind_count - 1;
        search->waiting[search->kind_count - 1]++;
    }
    qsort(search->guests, count, sizeof(*search->guests), by_prospects_and_place);
    qsort_r(search->bids, (size_t)search->bid_count, sizeof(*search->bids), by_density,
            search->domains->domain);
}

/* How many of so many CPUs the offer's domain can take. */
static int room_in(const struct search *search, const int *room, const struct gl_offer *offer,
                   int cpus)
{
    for (GL_EACH_OUTER(outer, &search->domains->domain[offer->domain]))
        cpus = room[*outer] < cpus ? room[*outer] : cpus;
    return cpus;
}

/* Seats the waiting guests greedily. Returns the worth of the whole seating. */
static int64_t complete(struct search *search)
{
    const struct gl_domain *domains = search->domains->domain;
    int *room = memcpy(search->room_left, search->room,
                       (size_t)search->domains->seat_count * sizeof(*search->room));
    int *waiting = memcpy(search->waiting_left, search->waiting,
                          (size_t)search->kind_count * sizeof(*search->waiting));
    int64_t worth = search->worth;

    for (struct bid *bid = search->bids; bid < search->bids + search->bid_count; bid++) {
        int cpus = room_in(search, room, &bid->offer, waiting[bid->kind] * bid->size);

        bid->taken = cpus < bid->size ? 0 : cpus / bid->size;
        if (bid->taken == 0)
            continue;
        for (GL_EACH_OUTER(outer, &domains[bid->offer.domain]))
            room[*outer] -= bid->taken * bid->size;
        waiting[bid->kind] -= bid->taken;
        worth += bid->taken * bid->offer.worth;
    }
    return worth;
}

static void occupy(struct search *search, int domain, int cpus)
{
    for (GL_EACH_OUTER(outer, &search->domains->domain[domain])) {
        search->overfull -= search->room[*outer] < 0;
        search->room[*outer] -= cpus;
        search->overfull += search->room[*outer] < 0;
    }
}

/* Enters the guest's choice into the books with sign 1, and strikes it out with -1. */
static void book(struct search *search, const struct guest *guest, int sign)
{
    const struct gl_party *party = guest->party;

    if (guest->choice == GL_STAYS) {
        for (int i = 0; i < party->size; i++)
            occupy(search, party->homes[i], sign);
        search->worth += sign * party->staying;
        add_to_tally(&search->staying, party->tasks, party->staying, sign);
    } else if (guest->choice >= TAKES_OFFER) {
        const struct gl_offer *offer = &party->offers[guest->choice - TAKES_OFFER];

        occupy(search, (int)offer->domain, sign * party->size);
        search->worth += sign * offer->worth;
    } else {
        return;
    }
    search->waiting[guest->kind] -= sign;
}

static void choose(struct search *search, struct guest *guest, int choice)
{
    book(search, guest, -1);
    guest->choice = choice;
    book(search, guest, 1);
}

/* Completes the choices so far, and remembers them if they are the best yet. */
static int64_t evaluate(struct search *search)
{
    int64_t worth = complete(search);

    if (worth > search->best) {
        search->best = worth;
        for (int i = 0; i < search->guest_count; i++)
            search->guests[i].best_choice = search->guests[i].choice;
    }
    return worth;
}

/* The worth if each guest after this depth got the best that still has room for it alone. */
static int64_t hope(const struct search *search, int depth, int count)
{
    int64_t worth = search->worth;

    while (++depth < count) {
        const struct gl_party *party = search->open[depth]->party;
        int64_t best = party->staying;

        for (int i = 0; i < party->offer_count; i++)
            if (party->offers[i].worth > best &&
                room_in(search, search->room, &party->offers[i], party->size) == party->size)
                best = party->offers[i].worth;
        worth += best;
    }
    return worth;
}

static void link_guests(struct search *search, int count)
{
    struct tally later = {0};

    for (int i = count - 1; i >= 0; i--) {
        struct guest *guest = search->open[i];
        const struct gl_party *party = guest->party;

        guest->twin = i > 0 && by_prospects(search->open[i - 1], guest) == 0;
        guest->later = later;
        add_to_tally(&later, party->tasks, party->staying, 1);
    }
}

/*
 * No more staying can make more tasks local. And no more tasks can stay far, or on their socket
 * only, than the seating leaves so.
 */
static int64_t bound(const struct search *search, const struct guest *guest, int64_t worth)
{
    const struct tally *later = &guest->later;
    struct tally rest = {.socket = -search->staying.socket, .far = -search->staying.far};

    add_to_tally(&rest, search->task_count, worth, 1);
    return worth + later->local + (later->socket < rest.socket ? later->socket : rest.socket) +
           (later->far < rest.far ? later->far : rest.far);
}

static bool suits_greedy_rule(const struct search *search, const struct guest *guest)
{
    return guest->party->tasks == 1 && !search->domains->crossed;
}

/* Twins choose in rising order, since swapping them changes nothing. */
static int next_choice(const struct search *search, int depth, bool with_offers)
{
    const struct guest *guest = search->open[depth];
    int choice = guest->choice + 1;

    if (guest->choice == UNDECIDED && guest->twin)
        choice = search->open[depth - 1]->choice;
    if (!with_offers || suits_greedy_rule(search, guest))
        return choice <= LEAVES ? choice : UNDECIDED;
    choice = choice == LEAVES ? TAKES_OFFER : choice;
    return choice < TAKES_OFFER + guest->party->offer_count ? choice : UNDECIDED;
}

/* A step looks at the offers of each kind of guest, and maybe at those of each guest. */
static int affordable_steps(const struct search *search, bool by_guest)
{
    int64_t cost = search->domains->seat_count + search->kind_count;

    for (const struct bid *bid = search->bids; bid < search->bids + search->bid_count; bid++)
        cost += (int64_t)(1 + search->domains->domain[bid->offer.domain].outer_count) *
                (by_guest ? 1 + search->waiting[bid->kind] : 1);
    return (int)(HARD_LIMIT / cost);
}

static void explore(struct search *search, int count, bool with_offers)
{
    int cost = search->bid_count + search->domains->seat_count + (with_offers ? count : 0);
    int steps = 2 * count + WORK_LIMIT / cost;
    int affordable = affordable_steps(search, with_offers);
    int depth = count > 0 ? 0 : -1;

    steps = steps < affordable ? steps : affordable;
    link_guests(search, count);
    while (depth >= 0) {
        struct guest *guest = search->open[depth];

        choose(search, guest, steps > 0 ? next_choice(search, depth, with_offers) : UNDECIDED);
        if (guest->choice == UNDECIDED) {
            depth--;
            continue;
        }
        steps--;
        if (search->overfull > 0)
            continue;

        int64_t worth = evaluate(search);

        if (depth + 1 == count)
            continue;

        /* The greedy rule bounds nothing while it may have a guest to seat that spoils it. */
        bool greedy_is_exact = !with_offers || suits_greedy_rule(search, search->open[depth + 1]);
        int64_t most = greedy_is_exact ? bound(search, guest, worth) : hope(search, depth, count);

        depth += most > search->best;
    }
}

static void search_seats(struct search *search)
{
    int count = 0;

    for (int i = 0; i < search->guest_count; i++)
        choose(search, &search->guests[i], GL_STAYS);
    evaluate(search);
    for (int i = 0; i < search->guest_count; i++)
        choose(search, &search->guests[i], UNDECIDED);

    int64_t locality = evaluate(search);
    int affordable = affordable_steps(search, false);

    /* Most far tasks spoil the best locality by staying, whatever the others do. */
    for (int i = 0; i < search->guest_count && i < affordable; i++) {
        struct guest *guest = &search->guests[i];

        choose(search, guest, GL_STAYS);
        if (locality_in(complete(search)) >= locality)
            search->open[count++] = guest;
        choose(search, guest, UNDECIDED);
    }
    explore(search, count, false);
    if (suits_greedy_rule(search, &search->guests[0]))
        return;
    for (int i = 0; i < search->guest_count; i++)
        search->open[i] = &search->guests[i];
    explore(search, search->guest_count, true);
}

static void give_seats(struct search *search)
{
    for (int i = 0; i < search->guest_count; i++)
        choose(search, &search->guests[i], search->guests[i].best_choice);
    complete(search);
    for (int i = 0; i < search->guest_count; i++) {
        const struct guest *guest = &search->guests[i];
        struct gl_party *party = guest->party;

        party->seat = GL_STAYS;
        if (guest->choice >= TAKES_OFFER)
            party->seat = (int)party->offers[guest->choice - TAKES_OFFER].domain;
        if (guest->choice != LEAVES && guest->choice != UNDECIDED)
            continue;
        for (struct bid *bid = search->bids; bid < search->bids + search->bid_count; bid++) {
            if (bid->kind == guest->kind && bid->taken > 0) {
                party->seat = (int)bid->offer.domain;
                bid->taken--;
                break;
            }
        }
    }
}

bool gl_seat(const struct gl_domains *domains, const int *room, struct gl_party *parties,
             int party_count)
{
    struct search search = {.domains = domains, .guest_count = party_count, .best = -1};
    size_t count = (size_t)party_count;
    size_t offers = 0;

    if (party_count <= 0)
        return true;
    for (int i = 0; i < party_count; i++) {
        offers += (size_t)parties[i].offer_count;
        search.task_count += parties[i].tasks;
    }
    search.guests = calloc(count, sizeof(*search.guests));
    search.open = calloc(count, sizeof(struct guest *));
    search.bids = calloc(offers, sizeof(*search.bids));
    search.room = calloc(2 * (count + (size_t)domains->seat_count), sizeof(*search.room));

    bool ready = search.guests && search.open && search.bids && search.room;

    if (ready) {
        search.room_left = search.room + domains->seat_count;
        search.waiting = search.room_left + domains->seat_count;
        search.waiting_left = search.waiting + party_count;
        memcpy(search.room, room, (size_t)domains->seat_count * sizeof(*room));
        for (int i = 0; i < party_count; i++)
            search.guests[i] = (struct guest){.party = &parties[i], .choice = UNDECIDED};
        sort_guests(&search);
        search_seats(&search);
        give_seats(&search);
    }
    free(search.guests);
    free(search.open);
    free(search.bids);
    free(search.room);
    return ready;
}

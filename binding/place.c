/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives out a step's CPUs in one greedy pass, without a search.
 *
 * 1. Tasks become units, which share no CPU. Those that share one mask get an even share each.
 * 2. The smallest units go first, since that makes the most of them local. Of one size, all that
 *    fit on their nearest CPUs are placed before any on its NUMA node, and those before any on its
 *    socket. At each distance, units that are there already stay before any other moves.
 * 3. The rest get what is left.
 */
#include "binding/place.h"

#include <stdlib.h>

/* One task, or several that go on sharing one mask. */
struct unit {
    struct gl_target target;
    struct gl_cpus cpus;
    int size;
    int order; /* among units of one size, those with fewer CPUs to choose from go first */
    bool placed;
    bool is_share;
};

struct placing {
    struct gl_free_cpus *free_cpus;
    int count;
    struct unit *units;
    int unit_of[GL_MAX_TASKS];
    struct gl_cpus divided; /* the masks that were cut into shares */
    struct gl_cpus held;    /* the present CPUs of the units that are not yet placed */
    struct gl_cpus wanted;  /* the nearest CPUs of any unit */
};

enum gl_distance gl_local_distance(enum gl_level level)
{
    return level == GL_LEVEL_NUMA ? GL_SAME_NUMA : GL_SAME_SOCKET;
}

static struct gl_cpus within(const struct gl_cpus *cpus, const struct unit *unit,
                             enum gl_distance distance)
{
    struct gl_cpus part = *cpus;

    if (distance != GL_ANYWHERE)
        gl_cpus_restrict(&part, &unit->target.cpus[distance]);
    return part;
}

static int count_within(const struct gl_cpus *cpus, const struct unit *unit,
                        enum gl_distance distance)
{
    struct gl_cpus part = within(cpus, unit, distance);

    return gl_cpus_count(&part);
}

static struct unit *add_unit(struct placing *placing, int task, const struct gl_cpus *cpus,
                             const struct gl_target *target)
{
    struct unit *unit = &placing->units[placing->count];

    *unit = (struct unit){.target = *target, .cpus = *cpus, .size = gl_cpus_count(cpus)};
    placing->unit_of[task] = placing->count++;
    return unit;
}

static void divide_mask(struct placing *placing, const struct gl_cpus *mask, const int *tasks,
                        int count, const struct gl_target *targets)
{
    const struct gl_machine *machine = placing->free_cpus->machine;
    int share = gl_cpus_count(mask) / count;

    for (int i = 0, at = 0; i < count; i++) {
        struct gl_cpus cpus = {0};

        for (int taken = 0; taken < share; at++) {
            if (gl_cpus_has(mask, machine->order[at])) {
                gl_cpus_add(&cpus, machine->order[at]);
                taken++;
            }
        }
        add_unit(placing, tasks[i], &cpus, &targets[tasks[i]])->is_share = true;
    }
    gl_cpus_join(&placing->divided, mask);
}

/* Tasks stay together if the whole mask fits beside the GPUs of all, or cannot be divided. */
static void add_mask(struct placing *placing, const struct gl_cpus *mask, const int *tasks,
                     int count, const struct gl_target *targets, bool pinned)
{
    struct unit all = {.target = targets[tasks[0]], .size = gl_cpus_count(mask)};
    bool alike = true;

    for (int i = 0; i < count; i++) {
        const struct gl_target *target = &targets[tasks[i]];

        alike &= gl_cpus_equal(&target->cpus[GL_NEAREST], &all.target.cpus[GL_NEAREST]);
        pinned |= target->pinned;
        for (enum gl_distance distance = 0; distance < GL_ANYWHERE; distance++)
            gl_cpus_restrict(&all.target.cpus[distance], &target->cpus[distance]);
    }

    bool fits = alike && count_within(&placing->free_cpus->all, &all, GL_NEAREST) >= all.size;

    if (count > 1 && all.size >= count && !fits && !pinned) {
        divide_mask(placing, mask, tasks, count, targets);
        return;
    }
    all.target.pinned = pinned;
    add_unit(placing, tasks[0], mask, &all.target);
    for (int i = 1; i < count; i++)
        placing->unit_of[tasks[i]] = placing->unit_of[tasks[0]];
}

/* Tasks whose masks overlap without being equal keep them. */
static void make_units(struct placing *placing, const struct gl_step *step,
                       const struct gl_target *targets)
{
    struct gl_cpus grouped = {0}; /* of tasks */
    struct gl_cpus taken = {0};
    struct gl_cpus shared = {0};
    int tasks[GL_MAX_TASKS];

    for (int task = 0; task < step->task_count; task++) {
        struct gl_cpus again = step->tasks[task].cpus;

        gl_cpus_restrict(&again, &taken);
        gl_cpus_join(&shared, &again);
        gl_cpus_join(&taken, &step->tasks[task].cpus);
    }
    for (int first = 0; first < step->task_count; first++) {
        const struct gl_cpus *mask = &step->tasks[first].cpus;
        bool shares = gl_cpus_intersect(mask, &shared);
        bool overlaps = false;
        int count = 0;

        if (gl_cpus_has(&grouped, first))
            continue;
        tasks[count++] = first;
        for (int other = 0; shares && other < step->task_count; other++) {
            if (other == first || !gl_cpus_intersect(mask, &step->tasks[other].cpus))
                continue;
            if (gl_cpus_equal(mask, &step->tasks[other].cpus)) {
                gl_cpus_add(&grouped, other);
                tasks[count++] = other;
            } else {
                overlaps = true;
            }
        }
        add_mask(placing, mask, tasks, count, targets, overlaps);
    }
}

static void keep(struct placing *placing, struct unit *unit)
{
    gl_cpus_subtract(&placing->free_cpus->left, &unit->cpus);
    gl_cpus_subtract(&placing->held, &unit->cpus);
    unit->placed = true;
}

/* Not if a nearer CPU is free for it. */
static bool may_stay(const struct placing *placing, const struct unit *unit,
                     enum gl_distance distance)
{
    const struct gl_cpus *free = &placing->free_cpus->left;

    if (!gl_cpus_within(&unit->cpus, free) ||
        count_within(&unit->cpus, unit, distance) < unit->size)
        return false;
    for (enum gl_distance nearer = 0; nearer < distance; nearer++)
        if (count_within(free, unit, nearer) > count_within(&unit->cpus, unit, nearer))
            return false;
    return true;
}

/* Takes these CPUs out of the choice, if enough are left. */
static void avoid(struct gl_cpus *choice, const struct gl_cpus *cpus, int needed)
{
    struct gl_cpus left = *choice;

    gl_cpus_subtract(&left, cpus);
    if (gl_cpus_count(&left) >= needed)
        *choice = left;
}

/* To the nearest free CPUs; where there is a choice, to those that no other unit wants or has. */
static void move(struct placing *placing, struct unit *unit)
{
    int needed = unit->size;

    gl_cpus_subtract(&placing->held, &unit->cpus);
    unit->cpus = (struct gl_cpus){0};
    for (enum gl_distance distance = 0; distance <= GL_ANYWHERE && needed > 0; distance++) {
        struct gl_cpus choice = within(&placing->free_cpus->left, unit, distance);
        int count = gl_cpus_count(&choice) < needed ? gl_cpus_count(&choice) : needed;
        struct gl_cpus picked;

        if (count == 0)
            continue;
        avoid(&choice, &placing->wanted, count);
        avoid(&choice, &placing->held, count);
        gl_pick(placing->free_cpus, &choice, count, &picked);
        gl_cpus_join(&unit->cpus, &picked);
        needed -= count;
    }
    unit->placed = true;
}

static void place_at(struct placing *placing, struct unit **units, int count,
                     enum gl_distance distance)
{
    for (int i = 0; i < count; i++)
        if (!units[i]->placed && may_stay(placing, units[i], distance))
            keep(placing, units[i]);
    for (int i = 0; i < count; i++)
        if (!units[i]->placed &&
            count_within(&placing->free_cpus->left, units[i], distance) >= units[i]->size)
            move(placing, units[i]);
}

static int by_turn(const void *a, const void *b)
{
    const struct unit *left = *(struct unit *const *)a;
    const struct unit *right = *(struct unit *const *)b;

    if (left->size != right->size)
        return left->size - right->size;
    return left->order != right->order ? left->order - right->order : (int)(left - right);
}

static void place_units(struct placing *placing, enum gl_distance local)
{
    struct unit *turns[GL_MAX_TASKS];

    for (int i = 0; i < placing->count; i++) {
        struct unit *unit = turns[i] = &placing->units[i];

        unit->order = gl_cpus_count(&unit->target.cpus[local]);
        gl_cpus_join(&placing->wanted, &unit->target.cpus[GL_NEAREST]);
        gl_cpus_join(&placing->held, &unit->cpus);
        if (unit->target.pinned)
            keep(placing, unit);
    }
    qsort(turns, (size_t)placing->count, sizeof(struct unit *), by_turn);
    for (int first = 0, end = 0; first < placing->count; first = end) {
        while (end < placing->count && turns[end]->size == turns[first]->size)
            end++;
        for (enum gl_distance distance = 0; distance <= local; distance++)
            place_at(placing, turns + first, end - first, distance);
    }
    for (enum gl_distance distance = local + 1; distance <= GL_ANYWHERE; distance++)
        place_at(placing, turns, placing->count, distance);
}

static enum gl_distance distance_of(const struct unit *unit, const struct gl_cpus *cpus)
{
    enum gl_distance distance = 0;

    while (distance < GL_ANYWHERE && !gl_cpus_within(cpus, &unit->target.cpus[distance]))
        distance++;
    return distance;
}

/* Each CPU that a division left over goes to the smallest share that it takes no further away. */
static void give_remainder(struct placing *placing)
{
    gl_cpus_restrict(&placing->divided, &placing->free_cpus->left);
    for (GL_EACH_CPU(cpu, &placing->divided)) {
        struct unit *taker = NULL;
        struct gl_cpus one = {0};

        gl_cpus_add(&one, cpu);
        for (struct unit *unit = placing->units; unit < placing->units + placing->count; unit++)
            if (unit->is_share && (!taker || unit->size < taker->size) &&
                distance_of(unit, &one) <= distance_of(unit, &unit->cpus))
                taker = unit;
        if (taker) {
            gl_cpus_add(&taker->cpus, cpu);
            taker->size++;
        }
    }
}

bool gl_place_tasks(const struct gl_step *step, const struct gl_target *targets,
                    struct gl_free_cpus *free_cpus, struct gl_binding *bindings)
{
    struct placing placing = {free_cpus,
                              .units = calloc((size_t)step->task_count, sizeof(struct unit))};

    if (!placing.units)
        return false;
    make_units(&placing, step, targets);
    place_units(&placing, gl_local_distance(step->level));
    give_remainder(&placing);
    for (int task = 0; task < step->task_count; task++)
        bindings[task].cpus = placing.units[placing.unit_of[task]].cpus;
    free(placing.units);
    return true;
}

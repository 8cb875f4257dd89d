/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/place.h"

#include <string.h>

#include "binding/assembly.h"

/* CPUs in the machine's order, so that those of one part stand together. */
struct row {
    int count;
    int16_t cpus[GL_MAX_CPUS];
};

struct run {
    int start;
    int end;
};

static void line_up(const struct gl_machine *machine, const struct gl_cpus *cpus, struct row *row)
{
    row->count = 0;
    for (int i = 0; i < machine->cpu_count; i++)
        if (gl_cpus_has(cpus, machine->order[i]))
            row->cpus[row->count++] = machine->order[i];
}

/* The CPUs from start on, and before end, that are in one part. */
static struct run run_at(const struct gl_machine *machine, enum gl_part kind, const struct row *row,
                         int start, int end)
{
    int part = gl_machine_part(machine, kind, row->cpus[start]);
    struct run run = {start, start + 1};

    while (run.end < end && gl_machine_part(machine, kind, row->cpus[run.end]) == part)
        run.end++;
    return run;
}

static int length(struct run run)
{
    return run.end - run.start;
}

void gl_free_cpus_of_step(struct gl_free_cpus *free_cpus, const struct gl_machine *machine,
                          const struct gl_cpus *step_cpus, const struct gl_cpus *used)
{
    int16_t of_core[GL_MAX_CPUS] = {0};
    struct gl_cpus idle = *step_cpus;

    *free_cpus = (struct gl_free_cpus){.machine = machine, .threads = 1, .all = *used};
    gl_cpus_restrict(&free_cpus->all, &machine->cpus);
    for (GL_EACH_CPU(cpu, &free_cpus->all))
        if (++of_core[machine->cpu[cpu].core] > free_cpus->threads)
            free_cpus->threads++;
    gl_cpus_restrict(&idle, &machine->cpus);
    gl_cpus_subtract(&idle, used);
    for (GL_EACH_CPU(cpu, &idle))
        if (of_core[machine->cpu[cpu].core]++ < free_cpus->threads)
            gl_cpus_add(&free_cpus->all, cpu);
    free_cpus->left = free_cpus->all;
}

/* Of the parts that hold count CPUs the roomiest or the tightest; if none does, the largest. */
static struct run choose_part(const struct gl_machine *machine, enum gl_part kind,
                              const struct row *row, struct run within, int count, bool roomiest)
{
    struct run best = {0};

    for (int at = within.start; at < within.end;) {
        struct run run = run_at(machine, kind, row, at, within.end);
        bool tighter = length(run) >= count && length(run) < length(best);

        if (roomiest || length(best) < count ? length(run) > length(best) : tighter)
            best = run;
        at = run.end;
    }
    return best;
}

/* Takes up to count CPUs out of the row, from as few parts as it can. Returns how many. */
static int take(struct gl_free_cpus *free_cpus, struct row *row, int count, bool roomiest,
                struct gl_cpus *picked)
{
    struct run within = {0, row->count};
    int taken = count < row->count ? count : row->count;
    int left = taken;

    for (enum gl_part kind = 0; left > 0;) {
        struct run run = choose_part(free_cpus->machine, kind, row, within, left, roomiest);

        if (length(run) > left && kind != GL_PART_CORE) {
            within = run;
            kind++;
            continue;
        }
        for (int i = run.start; i < run.end && left > 0; i++, left--) {
            gl_cpus_add(picked, row->cpus[i]);
            gl_cpus_remove(&free_cpus->left, row->cpus[i]);
        }
        memmove(&row->cpus[run.start], &row->cpus[run.end],
                (size_t)(within.end - run.end) * sizeof(*row->cpus));
        within.end -= length(run);
        roomiest = false;
    }
    return taken;
}

/* Sorts the domain's free CPUs into those of whole cores and those of cores already begun. */
static void sort_cores(const struct gl_free_cpus *free_cpus, const struct gl_cpus *domain,
                       struct row *whole, struct row *begun)
{
    struct gl_cpus cpus = free_cpus->all;
    struct row row;

    gl_cpus_restrict(&cpus, domain);
    line_up(free_cpus->machine, &cpus, &row);
    whole->count = 0;
    begun->count = 0;
    for (int at = 0; at < row.count;) {
        struct run core = run_at(free_cpus->machine, GL_PART_CORE, &row, at, row.count);
        int free_threads = 0;

        for (int i = core.start; i < core.end; i++)
            free_threads += gl_cpus_has(&free_cpus->left, row.cpus[i]);

        struct row *into = free_threads == free_cpus->threads ? whole : begun;

        for (int i = core.start; i < core.end && free_threads > 0; i++)
            if (gl_cpus_has(&free_cpus->left, row.cpus[i]))
                into->cpus[into->count++] = row.cpus[i];
        at = core.end;
    }
}

/* As take, but first from the caches that the task is already in. */
static int take_nearby(struct gl_free_cpus *free_cpus, struct row *row, int count,
                       struct gl_cpus *picked)
{
    struct gl_cpus caches = {0};
    struct row nearby;
    int others = 0;

    for (GL_EACH_CPU(cpu, picked))
        gl_cpus_add(&caches, free_cpus->machine->cpu[cpu].cache);
    nearby.count = 0;
    for (int i = 0; i < row->count; i++) {
        if (gl_cpus_has(&caches, free_cpus->machine->cpu[row->cpus[i]].cache))
            nearby.cpus[nearby.count++] = row->cpus[i];
        else
            row->cpus[others++] = row->cpus[i];
    }
    row->count = others;

    int taken = take(free_cpus, &nearby, count, false, picked);

    return taken + take(free_cpus, row, count - taken, false, picked);
}

void gl_pick(struct gl_free_cpus *free_cpus, const struct gl_cpus *domain, int count,
             struct gl_cpus *picked)
{
    int odd = count % free_cpus->threads;
    struct row whole;
    struct row begun;

    *picked = (struct gl_cpus){0};

    /* Tasks of whole cores spread over the caches; others pack, to share the cores they split. */
    if (count > odd) {
        sort_cores(free_cpus, domain, &whole, &begun);
        count -= take(free_cpus, &whole, count - odd, odd == 0, picked);
    }
    if (count == 0)
        return;
    sort_cores(free_cpus, domain, &whole, &begun);
    count -= take_nearby(free_cpus, &begun, count, picked);
    take_nearby(free_cpus, &whole, count, picked);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/sharing.h"

#include "binding/pick.h"

struct narrowing {
    const struct gl_machine *machine;
    const struct gl_cpus *pool;
    const struct gl_chain *chains;
    struct gl_domains *domains;
    struct gl_binding *bindings;
};

/* Union-find, in which a task points to one with a lower number. */
static int first_of(int16_t *earlier, int task)
{
    while (earlier[task] != task) {
        earlier[task] = earlier[earlier[task]];
        task = earlier[task];
    }
    return task;
}

void gl_chains_find(const struct gl_binding *bindings, int task_count, struct gl_chain *chains)
{
    int16_t earlier[GL_MAX_TASKS];
    int16_t owner[GL_MAX_CPUS];
    struct gl_cpus owned = {0};

    for (int task = 0; task < task_count; task++) {
        earlier[task] = (int16_t)task;
        chains[task] = (struct gl_chain){true, GL_NOWHERE};
        if (task > 0 && !gl_cpus_empty(&bindings[task].cpus) &&
            gl_cpus_equal(&bindings[task].cpus, &bindings[task - 1].cpus)) {
            earlier[task] = (int16_t)(task - 1);
            continue;
        }
        for (GL_EACH_CPU(cpu, &bindings[task].cpus)) {
            if (!gl_cpus_has(&owned, cpu))
                owner[cpu] = (int16_t)task;

            int a = first_of(earlier, owner[cpu]);
            int b = first_of(earlier, task);

            earlier[a > b ? a : b] = (int16_t)(a > b ? b : a);
        }
        gl_cpus_join(&owned, &bindings[task].cpus);
    }
    for (int task = task_count; task-- > 0;) {
        int first = first_of(earlier, task);

        if (first != task) {
            chains[task] = (struct gl_chain){false, chains[first].next};
            chains[first].next = task;
        }
    }
}

/* The best domain for a task that has any of these CPUs. */
static int best_domain(const struct narrowing *narrowing, int task, const struct gl_cpus *cpus)
{
    const struct gl_aim *aim = &narrowing->domains->aims[task];
    const struct gl_domain *domain = narrowing->domains->domain;

    if (aim->pinned)
        return GL_ANYWHERE;
    if (gl_cpus_meet(&domain[aim->near].cpus, cpus))
        return aim->near;
    return gl_cpus_meet(&domain[aim->socket].cpus, cpus) ? aim->socket : GL_ANYWHERE;
}

static void narrow(const struct narrowing *narrowing, int first)
{
    const struct gl_cpus mask = narrowing->bindings[first].cpus;
    int16_t best[GL_MAX_TASKS];

    for (GL_EACH_IN_CHAIN(task, first, narrowing->chains))
        best[task] = (int16_t)best_domain(narrowing, task, &mask);
    for (GL_EACH_IN_CHAIN(task, first, narrowing->chains)) {
        struct gl_cpus part = mask;
        int index = 0;
        int shares = 0;

        narrowing->domains->aims[task].pinned = true;
        gl_cpus_restrict(&part, &narrowing->domains->domain[best[task]].cpus);
        if (gl_cpus_equal(&part, &mask))
            continue;
        for (GL_EACH_IN_CHAIN(other, first, narrowing->chains)) {
            shares += best[other] == best[task];
            index += best[other] == best[task] && other < task;
        }
        gl_pick_share(narrowing->machine, &part, index, shares, &narrowing->bindings[task].cpus);
    }
}

static void divide(const struct narrowing *narrowing, int first, int tasks)
{
    const struct gl_cpus mask = narrowing->bindings[first].cpus;
    int index = 0;

    for (GL_EACH_IN_CHAIN(task, first, narrowing->chains))
        gl_pick_share(narrowing->machine, &mask, index++, tasks, &narrowing->bindings[task].cpus);
}

static void narrow_chain(const struct narrowing *narrowing, int first)
{
    const struct gl_cpus *mask = &narrowing->bindings[first].cpus;
    const struct gl_domains *domains = narrowing->domains;
    int tasks = 0;
    bool one_mask = gl_cpus_within(mask, &narrowing->machine->cpus);
    bool pinned = false;
    bool one_aim = true;
    bool narrower = false;
    bool better_elsewhere = false;

    for (GL_EACH_IN_CHAIN(task, first, narrowing->chains)) {
        int here = best_domain(narrowing, task, mask);

        tasks++;
        one_mask &= gl_cpus_equal(&narrowing->bindings[task].cpus, mask);
        pinned |= domains->aims[task].pinned;
        one_aim &= domains->aims[task].near == domains->aims[first].near;
        narrower |= !gl_cpus_within(mask, &domains->domain[here].cpus);
        better_elsewhere |= here != best_domain(narrowing, task, narrowing->pool);
    }
    if (!one_mask)
        return;
    if (better_elsewhere && !pinned && !one_aim && gl_cpus_count(mask) >= tasks)
        divide(narrowing, first, tasks);
    else if (narrower)
        narrow(narrowing, first);
}

void gl_chains_narrow(const struct gl_machine *machine, const struct gl_cpus *pool,
                      const struct gl_chain *chains, int task_count, struct gl_domains *domains,
                      struct gl_binding *bindings)
{
    const struct narrowing narrowing = {machine, pool, chains, domains, bindings};

    for (int task = 0; task < task_count; task++)
        if (chains[task].first && chains[task].next != GL_NOWHERE)
            narrow_chain(&narrowing, task);
}

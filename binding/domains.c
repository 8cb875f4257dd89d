/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/domains.h"

#include <stdlib.h>
#include <string.h>

static bool same_gpus(const struct gl_visible *a, const struct gl_visible *b)
{
    size_t bytes = (size_t)a->count * sizeof(*a->gpus);

    return a->count == b->count && memcmp(a->gpus, b->gpus, bytes) == 0 &&
           memcmp(a->devices, b->devices, bytes) == 0;
}

/* How many tasks see just these GPUs; it stops counting at one task for each. */
static int count_peers(const struct gl_step *step, const struct gl_visible *visible)
{
    int peers = 0;

    for (int i = 0; i < step->task_count && peers < visible->count; i++)
        peers += same_gpus(&step->tasks[i].visible, visible);
    return peers;
}

/* The part of its visible GPUs that a task uses. */
static int used_gpus(const struct gl_task *task, const struct gl_binding *binding,
                     const int16_t **gpus)
{
    bool all = binding->uses == GL_ALL_VISIBLE;

    *gpus = task->visible.gpus + (all ? 0 : binding->uses);
    return all ? task->visible.count : 1;
}

static enum gl_cause describe_gpus(const struct gl_machine *machine, enum gl_level level,
                                   const int16_t *gpus, int count, struct gl_binding *binding)
{
    enum gl_cause cause = count > 0 ? GL_CAUSE_NONE : GL_CAUSE_NO_GPU;

    for (int i = 0; i < count; i++)
        if (gpus[i] < 0 || gpus[i] >= machine->gpu_count)
            return GL_CAUSE_UNKNOWN_GPU;
    for (int i = 0; i < count; i++) {
        const struct gl_gpu *gpu = &machine->gpus[gpus[i]];
        bool on_any_node =
            gpu->numa == GL_NOWHERE && gl_cpus_equal(&gpu->numa_cpus, &machine->cpus);

        binding->gpu = i == 0 || binding->gpu == gpus[i] ? gpus[i] : GL_NOWHERE;
        binding->socket = i == 0 || binding->socket == gpu->socket ? gpu->socket : GL_NOWHERE;
        binding->numa = i == 0 || binding->numa == gpu->numa ? gpu->numa : GL_NOWHERE;
        if (!gpu->located || (level == GL_LEVEL_NUMA && on_any_node))
            cause = GL_CAUSE_NO_LOCALITY;
    }
    return cause;
}

static void start_binding(const struct gl_machine *machine, const struct gl_step *step, int index,
                          struct gl_binding *binding, struct gl_aim *aim)
{
    const struct gl_task *task = &step->tasks[index];
    int visible = task->visible.count;
    int peers = visible > 1 ? count_peers(step, &task->visible) : visible;
    const int16_t *gpus;

    *binding = (struct gl_binding){
        .cpus = task->cpus,
        .uses = peers < visible || visible == 0 ? GL_ALL_VISIBLE : index % visible,
        .gpu = GL_NOWHERE,
        .socket = GL_NOWHERE,
        .numa = GL_NOWHERE,
    };

    int count = used_gpus(task, binding, &gpus);

    binding->cause = describe_gpus(machine, step->level, gpus, count, binding);

    /* A task with several GPUs of its own, as under --gpus-per-task=2, may still go to them. */
    aim->has_all_gpus = count > 1 && peers == step->task_count;
    aim->pinned = aim->has_all_gpus || binding->cause == GL_CAUSE_UNKNOWN_GPU ||
                  binding->cause == GL_CAUSE_NO_LOCALITY || gl_cpus_empty(&task->cpus) ||
                  !gl_cpus_within(&task->cpus, &machine->cpus);
}

static int domain_of(struct gl_domains *domains, const struct gl_cpus *cpus)
{
    for (int i = 0; i < domains->count; i++)
        if (gl_cpus_equal(&domains->domain[i].cpus, cpus))
            return i;
    domains->domain[domains->count] =
        (struct gl_domain){.cpus = *cpus, .size = gl_cpus_count(cpus)};
    return domains->count++;
}

/* Makes seats of the newest domains, unless that takes too many more. */
static void add_seats(struct gl_domains *domains)
{
    int count = domains->count;

    for (int i = domains->seat_count; i < domains->count && domains->count <= GL_MAX_SEATS; i++) {
        for (int j = 1; j < i && domains->count <= GL_MAX_SEATS; j++) {
            struct gl_cpus either = domains->domain[i].cpus;
            struct gl_cpus both = either;

            if (!gl_cpus_cross(&either, &domains->domain[j].cpus))
                continue;
            domains->crossed = true;
            gl_cpus_join(&either, &domains->domain[j].cpus);
            gl_cpus_restrict(&both, &domains->domain[j].cpus);
            domain_of(domains, &either);
            domain_of(domains, &both);
        }
    }
    if (domains->count <= GL_MAX_SEATS)
        domains->seat_count = domains->count;
    else
        domains->count = count;
}

static int domain_beside(const struct gl_machine *machine, const struct gl_task *task,
                         const struct gl_binding *binding, bool numa, struct gl_domains *domains)
{
    struct gl_cpus beside = {0};
    const int16_t *gpus;
    int count = used_gpus(task, binding, &gpus);

    if (binding->cause != GL_CAUSE_NONE)
        return GL_ANYWHERE;
    for (int i = 0; i < count; i++) {
        const struct gl_gpu *gpu = &machine->gpus[gpus[i]];

        gl_cpus_join(&beside, numa ? &gpu->numa_cpus : &gpu->socket_cpus);
    }

    bool all_are_seats = domains->seat_count == domains->count;
    int domain = domain_of(domains, &beside);

    if (all_are_seats)
        add_seats(domains);
    return domain;
}

static void find_outer_seats(struct gl_domains *domains)
{
    struct gl_domain *all = domains->domain;

    for (int i = 1; i < domains->seat_count; i++)
        for (int j = 1; j < domains->seat_count; j++)
            if (all[j].size >= all[i].size && gl_cpus_within(&all[i].cpus, &all[j].cpus))
                all[i].outer[all[i].outer_count++] = (uint8_t)j;
}

bool gl_domains_find(const struct gl_machine *machine, const struct gl_step *step,
                     struct gl_binding *bindings, struct gl_domains *domains)
{
    size_t tasks = (size_t)step->task_count;

    *domains = (struct gl_domains){
        .domain = malloc((2 * tasks + GL_MAX_SEATS + 3) * sizeof(*domains->domain)),
        .aims = calloc(tasks, sizeof(*domains->aims)),
    };
    if (!domains->domain || !domains->aims)
        return false;
    domain_of(domains, &machine->cpus);
    add_seats(domains);

    /* Sockets first, so that they are seats if not all can be. */
    for (int i = 0; i < step->task_count; i++) {
        struct gl_aim *aim = &domains->aims[i];

        start_binding(machine, step, i, &bindings[i], aim);
        aim->socket = domain_beside(machine, &step->tasks[i], &bindings[i], false, domains);
        aim->near = aim->socket;
    }
    for (int i = 0; i < step->task_count && step->level == GL_LEVEL_NUMA; i++)
        domains->aims[i].near =
            domain_beside(machine, &step->tasks[i], &bindings[i], true, domains);
    find_outer_seats(domains);
    return true;
}

void gl_domains_clear(struct gl_domains *domains)
{
    free(domains->domain);
    free(domains->aims);
}

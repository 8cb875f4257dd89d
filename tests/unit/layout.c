/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit/layout.h"

#include <err.h>

int gl_layout_count(const struct gl_layout *layout, enum gl_part kind)
{
    const int each[GL_PART_COUNT] = {layout->sockets, layout->numas, layout->caches, layout->cores};
    int count = 1;

    for (enum gl_part outer = 0; outer <= kind && outer < GL_PART_COUNT; outer++)
        count *= each[outer];
    return count;
}

static int cpu_of(const struct gl_layout *layout, int core, int thread)
{
    int cores = gl_layout_count(layout, GL_PART_CORE);
    int on_socket = cores / layout->sockets;

    if (layout->numbering == GL_THREADS_TOGETHER)
        return core * layout->threads + thread;
    if (layout->numbering == GL_SOCKETS_IN_TURN)
        core = core % on_socket * layout->sockets + core / on_socket;
    return thread * cores + core;
}

struct gl_cpus gl_layout_part(const struct gl_layout *layout, enum gl_part kind, int index)
{
    int cores = gl_layout_count(layout, GL_PART_CORE) / gl_layout_count(layout, kind);
    struct gl_cpus cpus = {0};

    for (int core = index * cores; core < (index + 1) * cores; core++)
        for (int thread = 0; thread < layout->threads; thread++)
            gl_cpus_add(&cpus, cpu_of(layout, core, thread));
    return cpus;
}

struct gl_cpus gl_layout_cpus(const struct gl_layout *layout)
{
    struct gl_cpus cpus = {0};

    for (int cpu = 0; cpu < gl_layout_count(layout, GL_PART_CORE) * layout->threads; cpu++)
        gl_cpus_add(&cpus, cpu);
    return cpus;
}

struct gl_machine *gl_layout_machine(const struct gl_layout *layout, const char *gpus)
{
    struct gl_cpus cpus = gl_layout_cpus(layout);
    struct gl_message error;
    struct gl_machine *machine = gl_machine_create(&error);

    if (!machine)
        errx(1, "%s", error.text);
    for (int core = 0; core < gl_layout_count(layout, GL_PART_CORE); core++) {
        int cache = core / layout->cores;
        struct gl_cpu place = {
            .socket = (int16_t)(cache / layout->caches / layout->numas),
            .numa = (int16_t)(cache / layout->caches),
            .cache = (int16_t)cpu_of(layout, cache * layout->cores, 0),
            .core = (int16_t)cpu_of(layout, core, 0),
        };

        for (int thread = 0; thread < layout->threads; thread++)
            gl_machine_add_cpu(machine, cpu_of(layout, core, thread), place);
    }
    for (int i = 0; gpus[i]; i++) {
        struct gl_cpus near = gpus[i] == '?' ? cpus
                              : gpus[i] >= 'a'
                                  ? gl_layout_part(layout, GL_PART_CACHE, gpus[i] - 'a')
                                  : gl_layout_part(layout, GL_PART_NUMA, gpus[i] - '0');

        gl_machine_add_gpu(machine, gl_pci_of(0, (unsigned)i, 0, 0), 0);
        gl_machine_place_gpu(machine, i, &near);
    }
    return machine;
}

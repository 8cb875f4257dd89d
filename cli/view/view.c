/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/view/view.h"

#include <stdlib.h>

#include "cli/output.h"

enum gl_mark gl_view_mark(const struct gl_view *view, int task)
{
    static const enum gl_mark marks[] = {
        [GL_LOCALITY_UNKNOWN] = GL_MARK_UNKNOWN, [GL_LOCALITY_FAR] = GL_MARK_FAR,
        [GL_LOCALITY_SOCKET] = GL_MARK_SOCKET,   [GL_LOCALITY_SPREAD] = GL_MARK_SPREAD,
        [GL_LOCALITY_LOCAL] = GL_MARK_LOCAL,
    };

    return marks[view->bindings[task].locality];
}

const char *gl_mark_name(enum gl_mark mark)
{
    static const char *const names[GL_MARK_COUNT] = {"local", "spread", "unknown", "socket", "far"};

    return names[mark];
}

char gl_mark_sign(enum gl_mark mark)
{
    static const char signs[GL_MARK_COUNT] = {' ', ' ', ' ', '~', '!'};

    return signs[mark];
}

void gl_view_plan(struct gl_view *view)
{
    const struct gl_step *step = &view->step;
    struct gl_message error;

    view->bindings = gl_need(calloc((size_t)step->task_count, sizeof(*view->bindings)));
    if (!gl_plan(view->machine, step, view->bindings, &error))
        exit(gl_fail(GL_EXIT_TROUBLE, "%s", error.text));
    for (int cpu = 0; cpu < GL_MAX_CPUS; cpu++)
        view->owner[cpu] = gl_cpus_has(&step->cpus, cpu) ? GL_CPU_IDLE : GL_CPU_FOREIGN;

    struct gl_cpus taken = {0};

    for (int task = 0; task < step->task_count; task++) {
        enum gl_mark mark = gl_view_mark(view, task);

        view->marked[mark] += view->ranks[task] != GL_ABSENT;
        for (GL_EACH_CPU(cpu, &view->bindings[task].cpus)) {
            view->owner[cpu] = gl_cpus_has(&taken, cpu) ? GL_CPU_SHARED : task;
            view->worst[cpu] = mark > view->worst[cpu] ? mark : view->worst[cpu];
            gl_cpus_add(&taken, cpu);
        }
    }
}

struct gl_cpus gl_view_gpus(const struct gl_view *view, int task)
{
    const struct gl_visible *visible = &view->step.tasks[task].visible;
    int uses = view->bindings[task].uses;
    struct gl_cpus gpus = {0};

    for (int i = 0; i < visible->count; i++)
        if ((uses == GL_ALL_VISIBLE || uses == i) && visible->gpus[i] != GL_NOWHERE)
            gl_cpus_add(&gpus, visible->gpus[i]);
    return gpus;
}

static bool is_at(int own_socket, int own_numa, int socket, int numa)
{
    return own_socket == socket && (socket == GL_NOWHERE || own_numa == numa);
}

struct gl_cpus gl_devices_at(const struct gl_machine *machine, int socket, int numa)
{
    struct gl_cpus devices = {0};

    for (int i = 0; i < machine->gpu_count; i++)
        if (is_at(machine->gpus[i].socket, machine->gpus[i].numa, socket, numa))
            gl_cpus_add(&devices, i);
    for (int i = 0; i < machine->nic_count && machine->gpu_count > 0; i++)
        if (is_at(machine->nics[i].socket, machine->nics[i].numa, socket, numa))
            gl_cpus_add(&devices, GL_FIRST_NIC + i);
    return devices;
}

bool gl_grid_next(const struct gl_machine *machine, struct gl_grid *grid)
{
    int at = grid->starts[grid->cores];

    if (at == machine->cpu_count)
        return false;

    const struct gl_cpu *first = &machine->cpu[machine->order[at]];

    *grid = (struct gl_grid){
        .socket = first->socket,
        .numa = first->numa,
        .opens_socket = at == 0 || first->socket != grid->socket,
    };
    for (int core = GL_NOWHERE; at < machine->cpu_count; at++) {
        const struct gl_cpu *cpu = &machine->cpu[machine->order[at]];

        if (cpu->socket != grid->socket || cpu->numa != grid->numa)
            break;
        if (cpu->core != core)
            grid->starts[grid->cores++] = (int16_t)at;
        core = cpu->core;
        grid->threads += at - grid->starts[grid->cores - 1] == grid->threads;
    }
    grid->starts[grid->cores] = (int16_t)at;
    return true;
}

int gl_grid_cpu(const struct gl_machine *machine, const struct gl_grid *grid, int core, int thread)
{
    int at = grid->starts[core] + thread;

    return at < grid->starts[core + 1] ? machine->order[at] : GL_NOWHERE;
}

bool gl_grid_opens_cache(const struct gl_machine *machine, const struct gl_grid *grid, int core)
{
    return core > 0 && machine->cpu[gl_grid_cpu(machine, grid, core, 0)].cache !=
                           machine->cpu[gl_grid_cpu(machine, grid, core - 1, 0)].cache;
}

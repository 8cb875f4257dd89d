/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/plan/step.h"

#include <stdlib.h>

#include "cli/output.h"

static bool choose_cpus(const struct gl_machine *machine, const struct gl_supposed *supposed,
                        struct gl_cpus *cpus, struct gl_message *error)
{
    char list[GL_CPUS_TEXT_MAX];
    int16_t of_core[GL_MAX_CPUS] = {0};

    *cpus = gl_cpus_empty(&supposed->cpus) ? machine->cpus : supposed->cpus;
    if (!gl_cpus_within(cpus, &machine->cpus))
        return gl_message_set(error, "--step-cpus: the machine has only CPUs %s",
                              gl_cpus_format(&machine->cpus, list));
    for (GL_EACH_CPU(cpu, cpus))
        if (supposed->threads_per_core &&
            ++of_core[machine->cpu[cpu].core] > supposed->threads_per_core)
            gl_cpus_remove(cpus, cpu);
    return true;
}

/* A program sees one vendor's GPUs, and so not the processor's own beside NVIDIA's or AMD's. */
static bool choose_gpus(const struct gl_machine *machine, const struct gl_supposed *supposed,
                        struct gl_visible *visible, struct gl_message *error)
{
    enum gl_vendor vendor = GL_VENDOR_OTHER;
    bool all = gl_cpus_empty(&supposed->gpus);

    if (gl_cpus_next(&supposed->gpus, machine->gpu_count - 1) >= 0)
        return gl_message_set(error, "--step-gpus: the machine has %d GPUs, numbered from 0",
                              machine->gpu_count);
    for (int i = 0; i < machine->gpu_count; i++)
        vendor = machine->gpus[i].vendor < vendor ? machine->gpus[i].vendor : vendor;
    for (int i = 0; i < machine->gpu_count; i++)
        if (all ? machine->gpus[i].vendor == vendor : gl_cpus_has(&supposed->gpus, i))
            visible->gpus[visible->count++] = (int16_t)i;
    if (supposed->gpu_count > visible->count)
        return gl_message_set(error, "--gpus: there are only %d", visible->count);
    if (supposed->gpu_count)
        visible->count = supposed->gpu_count;
    return true;
}

/* Slurm's default, block:cyclic: each task begins on the next socket, and fills core after core. */
static void deal_cpus(const struct gl_machine *machine, const struct gl_step *step, int each,
                      struct gl_task *tasks)
{
    struct gl_cpus left = step->cpus;
    int socket = 0;

    for (int task = 0; task < step->task_count; task++) {
        for (int wanted = each; wanted > 0; socket = (socket + 1) % machine->socket_count) {
            for (int i = 0; i < machine->cpu_count && wanted > 0; i++) {
                int cpu = machine->order[i];

                if (machine->cpu[cpu].socket != socket || !gl_cpus_has(&left, cpu))
                    continue;
                gl_cpus_remove(&left, cpu);
                gl_cpus_add(&tasks[task].cpus, cpu);
                wanted--;
            }
        }
    }
}

static bool fits(int tasks, int each, const char *things, int there, struct gl_message *error)
{
    return tasks * each <= there ||
           gl_message_set(error, "%d tasks of %d %s need %d, and there are %d", tasks, each, things,
                          tasks * each, there);
}

static int threads_per_core(const struct gl_machine *machine, const struct gl_cpus *cpus)
{
    struct gl_cpus cores = {0};

    for (GL_EACH_CPU(cpu, cpus))
        gl_cpus_add(&cores, machine->cpu[cpu].core);
    return gl_cpus_count(cpus) / gl_cpus_count(&cores);
}

/* The most CPUs, in whole cores, with which each task fits nearest its one GPU; or 0. */
static int widest_task(const struct gl_machine *machine, const struct gl_step *step)
{
    struct gl_binding *bindings = gl_need(calloc((size_t)step->task_count, sizeof(*bindings)));
    int widest = gl_plan(machine, step, bindings, &(struct gl_message){""}) ? GL_MAX_CPUS : 0;
    int threads = threads_per_core(machine, &step->cpus);
    int users[GL_MAX_GPUS] = {0};

    for (int task = 0; task < step->task_count && widest > 0; task++) {
        if (bindings[task].gpu != GL_NOWHERE && machine->gpus[bindings[task].gpu].located)
            users[bindings[task].gpu]++;
        else
            widest = 0;
    }
    free(bindings);
    for (int gpu = 0; gpu < machine->gpu_count; gpu++) {
        struct gl_cpus nearest = machine->gpus[gpu].near_cpus;
        int tasks = 0;

        for (int other = 0; other < machine->gpu_count; other++)
            tasks += gl_cpus_within(&machine->gpus[other].near_cpus, &nearest) ? users[other] : 0;
        gl_cpus_restrict(&nearest, &step->cpus);
        if (tasks > 0 && gl_cpus_count(&nearest) / tasks < widest)
            widest = gl_cpus_count(&nearest) / tasks;
    }
    return widest > threads ? widest - widest % threads : widest;
}

struct gl_task *gl_suppose_step(const struct gl_machine *machine, struct gl_supposed *supposed,
                                struct gl_step *step, struct gl_message *error)
{
    struct gl_visible gpus = {0};
    int own = supposed->gpus_per_task;

    if (!choose_cpus(machine, supposed, &step->cpus, error) ||
        !choose_gpus(machine, supposed, &gpus, error))
        return NULL;

    int count = supposed->tasks ? supposed->tasks : gpus.count / (own ? own : 1);

    count = count ? count : 1;
    if (!fits(count, supposed->cpus_per_task, "CPUs", gl_cpus_count(&step->cpus), error) ||
        !fits(count, own, "GPUs", gpus.count, error))
        return NULL;

    struct gl_task *tasks = gl_need(calloc((size_t)count, sizeof(*tasks)));

    for (int task = 0; task < count; task++) {
        struct gl_visible *visible = &tasks[task].visible;

        for (; visible->count < (own ? own : gpus.count); visible->count++)
            visible->gpus[visible->count] = gpus.gpus[task * own + visible->count];
    }
    step->all_threads = true;
    step->task_count = count;
    step->tasks = tasks;
    if (!supposed->cpus_per_task && !supposed->exclusive && gl_cpus_empty(&supposed->cpus) &&
        step->level >= GL_LEVEL_SOCKET) {
        int widest = widest_task(machine, step);

        supposed->cpus_per_task = widest < gl_cpus_count(&step->cpus) / count ? widest : 0;
    }
    for (int task = 0; task < count && !supposed->cpus_per_task; task++)
        tasks[task].cpus = step->cpus;
    deal_cpus(machine, step, supposed->cpus_per_task, tasks);
    return tasks;
}

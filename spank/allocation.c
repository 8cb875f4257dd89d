/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/allocation.h"

#include <sched.h>

#include "spank/environment.h"

/* Slurm counts cores in the order of the topology, not by the kernel's numbers. */
static struct gl_cpus cpus_of_cores(const struct gl_machine *machine, const struct gl_cpus *cores)
{
    struct gl_cpus cpus = {0};
    int core = -1;

    for (int i = 0; i < machine->cpu_count; i++) {
        int cpu = machine->order[i];

        if (i == 0 || machine->cpu[cpu].core != machine->cpu[machine->order[i - 1]].core)
            core++;
        if (gl_cpus_has(cores, core))
            gl_cpus_add(&cpus, cpu);
    }
    return cpus;
}

/* The kernel grants of a mask what lies in the cpuset, under either version of cgroups. */
static struct gl_cpus granted_of(const struct gl_cpus *asked)
{
    struct gl_cpus granted = {0};
    struct gl_cpus before;

    if (sched_getaffinity(0, sizeof before, (cpu_set_t *)&before) == 0 &&
        sched_setaffinity(0, sizeof *asked, (const cpu_set_t *)asked) == 0) {
        (void)sched_getaffinity(0, sizeof granted, (cpu_set_t *)&granted);
        (void)sched_setaffinity(0, sizeof before, (cpu_set_t *)&before);
    }
    return granted;
}

void gl_allocation_find(spank_t spank, const struct gl_machine *machine, struct gl_step *step)
{
    struct gl_cpus cores;
    char *list = NULL;

    step->cpus = (struct gl_cpus){0};
    for (int i = 0; i < step->task_count; i++)
        gl_cpus_join(&step->cpus, &step->tasks[i].cpus);
    if (spank_get_item(spank, S_STEP_ALLOC_CORES, &list) != ESPANK_SUCCESS ||
        !gl_cpus_parse(gl_span_of(list), &cores))
        return;

    /* Cores that do not hold the tasks were counted on a node that slurm.conf made up. */
    struct gl_cpus owned = cpus_of_cores(machine, &cores);
    if (gl_cpus_within(&step->cpus, &owned) && !gl_cpus_equal(&step->cpus, &owned)) {
        struct gl_cpus granted = granted_of(&owned);

        gl_cpus_join(&step->cpus, &granted);
    }
}

bool gl_allocation_is_whole(spank_t spank, const struct gl_machine *machine)
{
    struct gl_cpus numbers;
    char *list = NULL;

    /* Where cores are reserved for the system, no job has them all. */
    if (gl_cpus_parse(gl_span_of(gl_environment_get(spank, "SLURM_JOB_GPUS")), &numbers) &&
        gl_cpus_count(&numbers) >= machine->gpu_count)
        return true;
    if (spank_get_item(spank, S_JOB_ALLOC_CORES, &list) != ESPANK_SUCCESS ||
        !gl_cpus_parse(gl_span_of(list), &numbers))
        return false;

    struct gl_cpus owned = cpus_of_cores(machine, &numbers);

    return gl_cpus_equal(&owned, &machine->cpus);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/allocation.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "binding/sysfs.h"
#include "spank/environment.h"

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
    struct gl_cpus owned = gl_machine_cpus_of_cores(machine, &cores);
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

    struct gl_cpus owned = gl_machine_cpus_of_cores(machine, &numbers);

    return gl_cpus_equal(&owned, &machine->cpus);
}

bool gl_allocation_may_be_whole(spank_t spank)
{
    struct gl_sysfs sysfs = {.root = AT_FDCWD};
    struct gl_cpus threads;
    struct gl_cpus cores;
    char *list = NULL;

    (void)spank_get_item(spank, S_JOB_ALLOC_CORES, &list);
    gl_cpus_parse(gl_span_of(list), &cores);
    gl_cpus_parse(
        gl_sysfs_read(&sysfs, "/sys/devices/system/cpu/cpu0/topology/thread_siblings_list"),
        &threads);

    long cpus =
        (long)gl_cpus_count(&cores) * (gl_cpus_empty(&threads) ? 1 : gl_cpus_count(&threads));

    return (cpus >= sysconf(_SC_NPROCESSORS_ONLN) || gl_environment_get(spank, "SLURM_JOB_GPUS")) &&
           gl_machine_has_gpus("/");
}

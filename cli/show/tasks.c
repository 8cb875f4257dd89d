/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/show/show.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/sysfs.h"
#include "cli/output.h"
#include "workers/process.h"

static int number_of(char *const *environment, const char *name, int most, int absent)
{
    uint64_t number;

    return gl_span_number(gl_span_of(gl_variable_in(environment, name)), (uint64_t)most, &number)
               ? (int)number
               : absent;
}

uint32_t gl_job_of(char *const *environment)
{
    uint64_t job = 0;

    gl_span_number(gl_span_of(gl_variable_in(environment, "SLURM_JOB_ID")), UINT32_MAX, &job);
    return (uint32_t)job;
}

uint32_t gl_own_job(void)
{
    return getenv("SLURMD_NODENAME") ? gl_job_of(environ) : 0;
}

/* Slurm's own steps, such as the interactive one, have numbers past INT_MAX. */
int gl_step_of(char *const *environment)
{
    return number_of(environment, "SLURM_STEP_ID", INT_MAX, GL_NO_STEP);
}

static void identify(char *const *environment, struct gl_running_task *entry)
{
    struct gl_span ranks = gl_span_of(gl_variable_in(environment, "SLURM_GTIDS"));

    *entry = (struct gl_running_task){
        .step = gl_step_of(environment),
        .local_id = number_of(environment, "SLURM_LOCALID", GL_MAX_TASKS - 1, 0),
        .rank = number_of(environment, "SLURM_PROCID", INT_MAX, 0),
        .uses = number_of(environment, "GPU_LOCALITY_GPU", GL_MAX_DEVICES, GL_ALL_VISIBLE),
    };
    while (entry->local_count < GL_MAX_TASKS &&
           (gl_span_cut(&ranks, ',').start || entry->local_count <= entry->local_id))
        entry->local_count++;
}

static const char *gres_of(char *const *environment)
{
    bool is_step = gl_step_of(environment) != GL_NO_STEP;

    return gl_variable_in(environment, is_step ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS");
}

/* Right only for a process that may open the same devices as this one. */
static void read_variables(const struct gl_machine *machine, char *const *environment,
                           struct gl_visible *visible)
{
    const struct gl_gpu_variables variables = gl_gpu_variables_of(environment);

    if (variables.cuda || variables.rocr || variables.ze || variables.hip || gres_of(environment))
        gl_visible_find(machine, "/", &variables, visible);
}

void gl_read_own_task(const struct gl_machine *machine, struct gl_running_task *entry)
{
    identify(environ, entry);
    sched_getaffinity(0, sizeof entry->task.cpus, (cpu_set_t *)&entry->task.cpus);
    read_variables(machine, environ, &entry->task.visible);
}

/* A task that is bound to some of its step's GPUs has them numbered from 0 in SLURM_STEP_GPUS. */
static bool has_whole_step(char *const *environment)
{
    static const char *const bindings[] = {"SLURM_GPUS_PER_TASK", "SLURM_NTASKS_PER_GPU",
                                           "SLURM_GPU_BIND", "SLURM_TRES_BIND"};
    const char *per_task = gl_variable_in(environment, "SLURM_TRES_PER_TASK");

    for (size_t i = 0; i < sizeof bindings / sizeof *bindings; i++)
        if (gl_variable_in(environment, bindings[i]))
            return false;
    return !per_task || !strstr(per_task, "gres");
}

bool gl_has_own_devices(char *const *environment)
{
    const char *gres = gres_of(environment);

    return gres && gl_span_is(gl_span_of(gres_of(environ)), gres) &&
           gl_job_of(environment) == gl_own_job() && has_whole_step(environment) &&
           has_whole_step(environ);
}

/*
 * A GPU variable counts the devices that the task's cgroup lets through, and the kernel tells those
 * to no other process. Unless they are ours too, only the plugin has seen them.
 */
static void find_gpus(const struct gl_machine *machine, char *const *environment,
                      struct gl_visible *visible)
{
    const char *gres = gres_of(environment);
    struct gl_span address = gl_span_of(gl_variable_in(environment, "GPU_LOCALITY_PCI"));

    if (gl_has_own_devices(environment)) {
        read_variables(machine, environment, visible);
    } else if (gres || address.start) {
        *visible = (struct gl_visible){.count = 1, .gpus = {GL_NOWHERE}};
        for (int i = 0; i < machine->gpu_count; i++)
            if (gl_span_is(address, machine->gpus[i].address))
                visible->gpus[0] = (int16_t)i;
    }
}

/* OpenMP pins each thread, the first too, to a part of the task's CPUs. */
static void add_thread(const char *name, void *cpus)
{
    struct gl_cpus own;
    uint64_t thread;

    if (gl_span_number(gl_span_of(name), INT_MAX, &thread) &&
        sched_getaffinity((pid_t)thread, sizeof own, (cpu_set_t *)&own) == 0)
        gl_cpus_join(cpus, &own);
}

struct gl_cpus gl_process_cpus(pid_t pid)
{
    struct gl_sysfs files = {.root = AT_FDCWD};
    struct gl_cpus cpus = {0};
    char *threads = gl_format("/proc/%d/task", (int)pid);

    gl_sysfs_list(&files, threads, add_thread, &cpus);
    free(threads);
    return cpus;
}

struct search {
    const struct gl_machine *machine;
    uint32_t job;
    struct gl_running_tasks *running;
    struct gl_sysfs files;
};

/* A task's children inherit SLURM_TASK_PID, and so differ from it. */
static void look_at_process(const char *name, void *context)
{
    struct search *search = context;
    struct gl_running_task entry;
    uint64_t pid;

    if (!gl_span_number(gl_span_of(name), INT_MAX, &pid))
        return;

    char **environment = gl_process_strings((pid_t)pid, "environ");

    identify(environment, &entry);
    if (gl_job_of(environment) == search->job && entry.step != GL_NO_STEP &&
        number_of(environment, "SLURM_TASK_PID", INT_MAX, 0) == (int)pid) {
        entry.task.cpus = gl_process_cpus((pid_t)pid);
        find_gpus(search->machine, environment, &entry.task.visible);
        if (!gl_cpus_empty(&entry.task.cpus))
            gl_running_tasks_add(search->running, &entry);
    }
    free(environment);
}

void gl_read_job_tasks(const struct gl_machine *machine, uint32_t job,
                       struct gl_running_tasks *running)
{
    struct search search = {machine, job, running, .files.root = AT_FDCWD};

    gl_sysfs_list(&search.files, "/proc", look_at_process, &search);
}

void gl_running_tasks_add(struct gl_running_tasks *running, const struct gl_running_task *entry)
{
    int at = 0;

    for (; at < running->count; at++) {
        const struct gl_running_task *other = &running->list[at];

        if (other->step == entry->step && other->local_id == entry->local_id)
            return;
        if (other->step == entry->step ? other->local_id > entry->local_id
                                       : other->step > entry->step)
            break;
    }

    struct gl_running_task *list =
        gl_need(reallocarray(running->list, (size_t)running->count + 1, sizeof *list));

    memmove(&list[at + 1], &list[at], (size_t)(running->count++ - at) * sizeof *list);
    list[at] = *entry;
    running->list = list;
}

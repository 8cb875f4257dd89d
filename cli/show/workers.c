/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/show/show.h"

#include <fcntl.h>
#include <stdlib.h>

#include "binding/sysfs.h"
#include "cli/output.h"
#include "cli/view/view.h"
#include "workers/process.h"
#include "workers/rank.h"

struct search {
    const struct gl_machine *machine;
    uint32_t job;
    enum gl_map map;
    struct gl_running_workers *workers;
};

/* A container may have dropped Slurm's variables; a process above it has them. */
static char **slurm_environment(pid_t pid)
{
    for (struct gl_process process = {.parent = pid}; gl_process_read(process.parent, &process);) {
        char **environment = gl_process_strings(process.pid, "environ");

        if (gl_job_of(environment))
            return environment;
        free(environment);
    }
    return NULL;
}

/* Wrappers and children have a worker's rank too. The busiest stands for them all. */
static void add(struct gl_running_workers *workers, const struct gl_running_worker *worker)
{
    struct gl_running_worker *list =
        gl_need(reallocarray(workers->list, (size_t)workers->count + 1, sizeof *list));
    struct gl_running_worker *end = list + workers->count;
    struct gl_running_worker *at = list;

    workers->list = list;
    while (at < end && (at->launcher == worker->launcher ? at->rank < worker->rank
                                                         : at->launcher < worker->launcher))
        at++;
    if (at == end || at->launcher != worker->launcher || at->rank != worker->rank) {
        memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
        workers->count++;
        *at = *worker;
    } else if (worker->cpu_time > at->cpu_time) {
        *at = *worker;
    }
}

static void read_worker(const struct search *search, const struct gl_process *process,
                        char *const *environment, const struct gl_rank *rank)
{
    char **slurm = slurm_environment(process->pid);
    struct gl_running_worker worker = {
        .launcher = gl_launcher_of(process->pid, rank),
        .pid = process->pid,
        .cpu_time = process->cpu_time,
        .step = gl_step_of(slurm),
        .rank = rank->number,
        .task = {gl_process_cpus(process->pid), {.count = 1, .gpus = {GL_NOWHERE}}},
    };
    struct gl_visible *visible = &worker.task.visible;

    if (gl_has_own_devices(slurm))
        gl_visible_in(search->machine, environment, visible);

    int uses = gl_gpu_of_rank(search->map, rank->number, rank->count, visible->count);

    if (uses != GL_ALL_VISIBLE)
        *visible = (struct gl_visible){.count = 1, .gpus = {visible->gpus[uses]}};
    if (gl_job_of(slurm) == search->job && !gl_cpus_empty(&worker.task.cpus))
        add(search->workers, &worker);
    free(slurm);
}

static void look_at_process(const char *name, void *search)
{
    struct gl_process process;
    struct gl_rank rank;
    uint64_t pid;

    if (!gl_span_number(gl_span_of(name), INT_MAX, &pid))
        return;

    char **environment = gl_process_strings((pid_t)pid, "environ");

    if (gl_rank_of(environment, NULL, &rank) && gl_process_read((pid_t)pid, &process))
        read_worker(search, &process, environment, &rank);
    free(environment);
}

void gl_read_job_workers(const struct gl_machine *machine, uint32_t job, enum gl_map map,
                         struct gl_running_workers *workers)
{
    struct search search = {machine, job, map, workers};
    struct gl_sysfs files = {.root = AT_FDCWD};

    gl_sysfs_list(&files, "/proc", look_at_process, &search);
}

static void print_row(const struct gl_view *view, const struct gl_running_worker *worker)
{
    struct gl_cpus gpus = gl_view_gpus(view, 0);
    enum gl_mark mark = gl_view_mark(view, 0);
    char list[GL_CPUS_TEXT_MAX];
    int column =
        printf("%c%6d  %8d  %-8s%-10s", gl_mark_sign(mark), worker->rank, (int)worker->pid,
               gl_cpus_empty(&gpus) ? "-" : gl_cpus_format(&gpus, list), gl_mark_name(mark));

    gl_write_wrapped(stdout, gl_cpus_format(&worker->task.cpus, list), column, column);
}

/* An entry is a task's, under another name. */
static void add_json(const struct gl_view *view, const char *step,
                     const struct gl_running_worker *worker, struct json_object *list)
{
    struct json_object *entry = gl_task_json(view, 0, step);

    json_object_object_del(entry, "task");
    json_object_object_add(entry, "worker", gl_need(json_object_new_int(worker->rank)));
    json_object_object_add(entry, "pid", gl_need(json_object_new_int(worker->pid)));
    json_object_array_add(list, entry);
}

void gl_show_workers(const struct gl_machine *machine, enum gl_level level, uint32_t job,
                     const struct gl_running_workers *workers, struct json_object *json)
{
    struct json_object *list = json ? gl_need(json_object_new_array()) : NULL;

    if (json)
        json_object_object_add(json, "workers", list);
    for (int i = 0; i < workers->count; i++) {
        const struct gl_running_worker *worker = &workers->list[i];
        struct gl_view view = {
            .machine = machine,
            .step = {.level = level, .keep_cpus = true, .task_count = 1, .tasks = &worker->task},
        };
        struct gl_message step;

        gl_view_plan(&view);
        gl_message_set(&step, worker->step == GL_NO_STEP ? "%u" : "%u.%d", job, worker->step);
        if (!json && (i == 0 || worker[-1].launcher != worker->launcher))
            printf("\nworkers in %s %s\n worker   process  GPU     locality  CPUs\n",
                   worker->step == GL_NO_STEP ? "job" : "step", step.text);
        if (json)
            add_json(&view, step.text, worker, list);
        else
            print_row(&view, worker);
        free(view.bindings);
    }
}

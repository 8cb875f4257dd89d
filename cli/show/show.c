/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gpu-locality show: inside a job, where are my tasks and my GPUs? */
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/show/show.h"
#include "cli/view/view.h"
#include "spank/hardware.h"

struct query {
    uint32_t job;
    struct gl_option option;
    bool level_typed;
    bool json;
};

static enum gl_exit read_query(int argc, char **argv, struct query *query)
{
    static const struct option options[] = {
        {"job", required_argument, NULL, 'J'},
        {"gpu-locality", required_argument, NULL, 'l'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    const char *level = getenv("GPU_LOCALITY_LEVEL");
    struct gl_message error;
    uint64_t job = gl_own_job();

    for (int letter; (letter = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (letter == '?')
            return GL_EXIT_USAGE;
        if (letter == 'J' && (!gl_span_number(gl_span_of(optarg), UINT32_MAX, &job) || !job))
            return gl_fail(GL_EXIT_USAGE, "--job takes the number of a job, not \"%s\"", optarg);
        if (letter == 'l' && !gl_option_parse(optarg, &query->option, &error))
            return gl_fail(GL_EXIT_USAGE, "%s", error.text);
        query->json |= letter == 'j';
    }
    if (optind < argc)
        return gl_fail(GL_EXIT_USAGE, "unexpected \"%s\"; name a job with --job", argv[optind]);
    if (!job)
        return gl_fail(GL_EXIT_TROUBLE, "not in a job on one of its nodes; run \"srun gpu-locality "
                                        "show\", or on the node name the job with --job");
    query->job = (uint32_t)job;
    query->level_typed = query->option.level != GL_LEVEL_UNSET;
    if (!query->level_typed) {
        struct gl_option bound = {.level = GL_LEVEL_SOCKET};

        gl_option_parse_with_level(level ? level : "", &bound, &error);
        query->option.level = bound.level;
    }
    return GL_EXIT_OK;
}

/* The plugin knew the step's map. */
static void keep_bound_gpu(int uses, struct gl_visible *visible)
{
    if (uses != GL_ALL_VISIBLE && uses < visible->count)
        *visible = (struct gl_visible){.count = 1, .gpus = {visible->gpus[uses]}};
}

/* Draws one step; or, given json, adds it there. */
static void show_step(const struct query *query, const struct gl_machine *machine,
                      const struct gl_running_task *seen, int count, struct json_object *json)
{
    struct gl_view view = {.machine = machine};
    int task_count = seen[count - 1].local_count;
    struct gl_task *tasks = gl_need(calloc((size_t)task_count, sizeof *tasks));
    char node[HOST_NAME_MAX + 1] = "";
    struct gl_message step;

    /* A task that has ended still counts for which GPU the others use. */
    for (int task = 0; task < task_count; task++) {
        view.ranks[task] = GL_ABSENT;
        tasks[task].visible = seen->task.visible;
    }
    for (int i = 0; i < count; i++) {
        view.ranks[seen[i].local_id] = seen[i].rank;
        tasks[seen[i].local_id] = seen[i].task;
        if (query->option.map == GL_MAP_UNSET)
            keep_bound_gpu(seen[i].uses, &tasks[seen[i].local_id].visible);
    }
    view.step = (struct gl_step){
        .level = query->option.level,
        .map = gl_map_for(&query->option, query->level_typed),
        .keep_cpus = true,
        .all_threads = true,
        .cpus = machine->cpus,
        .task_count = task_count,
        .tasks = tasks,
    };
    gl_view_plan(&view);
    gethostname(node, sizeof node - 1);
    gl_message_set(&step, seen->step == GL_NO_STEP ? "%u" : "%u.%d", query->job, seen->step);
    gl_message_set(&view.title, "%s %s on %s", seen->step == GL_NO_STEP ? "job" : "step", step.text,
                   node);
    if (count < task_count)
        gl_message_append(&view.title, ": %d of its %d tasks here are running", count, task_count);
    if (json) {
        json_object_object_add(json, "node", gl_json_text(node));
        gl_view_add_json(&view, step.text, json);
    } else {
        gl_view_print(&view);
    }
    free(view.bindings);
    free(tasks);
}

static void show_steps(const struct query *query, const struct gl_machine *machine,
                       const struct gl_running_tasks *running,
                       const struct gl_running_workers *workers, int left_out)
{
    struct json_object *json = query->json ? gl_machine_json(machine) : NULL;
    bool first = true;

    for (int start = 0, end = 0; start < running->count; start = end) {
        const struct gl_running_task *seen = &running->list[start];

        while (end < running->count && running->list[end].step == seen->step)
            end++;
        if (seen->step == left_out && end - start < running->count)
            continue;
        if (!json && !first)
            putchar('\n');
        show_step(query, machine, seen, end - start, json);
        first = false;
    }
    gl_show_workers(machine, query->option.level, query->job, workers, json);
    if (json)
        gl_print_json(json);
}

/* A script, a shell or a lone task is only there to look, unless the job runs nothing else. */
static enum gl_exit show(const struct query *query, const struct gl_machine *machine)
{
    struct gl_running_tasks running = {0};
    struct gl_running_workers workers = {0};
    struct gl_running_task self = {.step = GL_NO_STEP};
    bool draws = true;

    if (query->job == gl_own_job())
        gl_read_own_task(machine, &self);
    if (self.local_count > 1 && self.step != GL_NO_STEP)
        draws = gl_gather_tasks(query->job, &self, &running);
    else if (self.local_count > 0)
        gl_running_tasks_add(&running, &self);
    if (draws) {
        gl_read_job_tasks(machine, query->job, &running);
        gl_read_job_workers(machine, query->job, gl_map_for(&query->option, query->level_typed),
                            &workers);
        if (running.count == 0 && workers.count == 0)
            return gl_fail(GL_EXIT_TROUBLE, "job %u runs no task of yours on this machine",
                           query->job);
        show_steps(query, machine, &running, &workers,
                   self.local_count > 1 ? GL_NO_STEP : self.step);
    }
    free(workers.list);
    free(running.list);
    return GL_EXIT_OK;
}

static enum gl_exit run(int argc, char **argv)
{
    static char buffer[1 << 16];
    struct query query = {0};
    enum gl_exit status = read_query(argc, argv, &query);
    struct gl_message error;

    if (status != GL_EXIT_OK)
        return status;

    struct gl_machine *machine = gl_hardware_read(&error);

    if (!machine)
        return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
    /* In one write, a node's picture is the least likely to be mixed with another's. */
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    status = show(&query, machine);
    gl_machine_destroy(machine);
    return status;
}

const struct gl_command gl_show_command = {
    .name = "show",
    .summary = "inside a job: where are my tasks and my GPUs?",
    .help = "Usage: gpu-locality show [--job=ID] [--gpu-locality=LEVEL] [--json]\n"
            "Draw the job's running steps on this node, as the kernel has them bound.\n"
            "Started by srun, it draws its own tasks, once for each node. With no step\n"
            "running, it draws the CPUs and GPUs of the batch script or shell. The\n"
            "workers of torchrun, DeepSpeed or mpirun are listed below.\n"
            "\n"
            "      --job=ID              a job of yours on this node (default: its own)\n"
            "      --gpu-locality=LEVEL  judge by socket or numa (default: as it was bound);\n"
            "                            ,map=block or ,map=cyclic where they share GPUs\n"
            "      --json                print JSON in place of the picture\n"
            "\n"
            "Examples:\n"
            "  srun -n4 -c2 --gpus=4 --gpu-locality=socket gpu-locality show\n"
            "  srun --jobid=1234 --overlap -N1 -n1 gpu-locality show\n"
            "\n"
            "Exit status: 0 drawn, 2 wrong command line, 3 no such job runs here.\n",
    .run = run,
};

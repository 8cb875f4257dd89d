/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gpu-locality plan: how would tasks be bound on this machine? */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output.h"
#include "cli/plan/step.h"
#include "cli/view/view.h"
#include "spank/hardware.h"

struct query {
    const char *topology;
    const char *svg;
    bool json;
    struct gl_option option;
    struct gl_supposed supposed;
};

static bool read_count(const char *name, int most, int *count, struct gl_message *error)
{
    uint64_t value;

    if (!gl_span_number(gl_span_of(optarg), (uint64_t)most, &value) || value == 0)
        return gl_message_set(error, "--%s takes a number from 1 to %d, not \"%s\"", name, most,
                              optarg);
    *count = (int)value;
    return true;
}

static bool read_list(const char *name, struct gl_cpus *numbers, struct gl_message *error)
{
    return (gl_cpus_parse(gl_span_of(optarg), numbers) && !gl_cpus_empty(numbers)) ||
           gl_message_set(error, "--%s takes a list such as 0-3,8, not \"%s\"", name, optarg);
}

static bool read_option(int letter, struct query *query, struct gl_message *error)
{
    struct gl_supposed *supposed = &query->supposed;

    switch (letter) {
    case 'n':
        return read_count("ntasks", GL_MAX_TASKS, &supposed->tasks, error);
    case 'c':
        return read_count("cpus-per-task", GL_MAX_CPUS, &supposed->cpus_per_task, error);
    case 'g':
        return read_count("gpus-per-task", GL_MAX_GPUS, &supposed->gpus_per_task, error);
    case 'T':
        return read_count("threads-per-core", GL_MAX_CPUS, &supposed->threads_per_core, error);
    case 'C':
        return read_list("step-cpus", &supposed->cpus, error);
    case 'G':
        return read_count("gpus", GL_MAX_GPUS, &supposed->gpu_count, error);
    case 'S':
        return read_list("step-gpus", &supposed->gpus, error);
    case 'l':
        return gl_option_parse(optarg, &query->option, error);
    case 'x':
        supposed->exclusive = true;
        return true;
    case 't':
        query->topology = optarg;
        return true;
    case 's':
        query->svg = optarg;
        return true;
    default:
        query->json = true;
        return true;
    }
}

static enum gl_exit read_query(int argc, char **argv, struct query *query)
{
    static const struct option options[] = {
        {"topology", required_argument, NULL, 't'},
        {"ntasks", required_argument, NULL, 'n'},
        {"cpus-per-task", required_argument, NULL, 'c'},
        {"gpus", required_argument, NULL, 'G'},
        {"gpus-per-task", required_argument, NULL, 'g'},
        {"threads-per-core", required_argument, NULL, 'T'},
        {"exclusive", no_argument, NULL, 'x'},
        {"step-cpus", required_argument, NULL, 'C'},
        {"step-gpus", required_argument, NULL, 'S'},
        {"gpu-locality", required_argument, NULL, 'l'},
        {"svg", required_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    struct gl_message error;

    for (int letter; (letter = getopt_long(argc, argv, "n:c:G:", options, NULL)) != -1;) {
        if (letter == '?')
            return GL_EXIT_USAGE;
        if (!read_option(letter, query, &error))
            return gl_fail(GL_EXIT_USAGE, "%s", error.text);
    }
    if (optind < argc)
        return gl_fail(GL_EXIT_USAGE, "unexpected \"%s\"; name a file with --topology",
                       argv[optind]);
    if (query->json && query->svg && strcmp(query->svg, "-") == 0)
        return gl_fail(GL_EXIT_USAGE, "--json and --svg=- both want stdout; give --svg a file");
    if (query->option.level == GL_LEVEL_UNSET)
        query->option.level = GL_LEVEL_SOCKET;
    return GL_EXIT_OK;
}

static bool save_svg(const struct gl_view *view, const char *path)
{
    FILE *file = fopen(path, "w");

    if (!file)
        return false;
    gl_view_write_svg(view, file);

    bool written = !ferror(file);

    return fclose(file) == 0 && written;
}

static enum gl_exit answer(const struct query *query, const struct gl_view *view)
{
    int astray = view->marked[GL_MARK_FAR] + view->marked[GL_MARK_UNKNOWN];

    if (query->svg && strcmp(query->svg, "-") == 0) {
        gl_view_write_svg(view, stdout);
    } else if (query->svg && !save_svg(view, query->svg)) {
        return gl_fail(GL_EXIT_TROUBLE, "cannot write %s: %s", query->svg, strerror(errno));
    } else if (query->json) {
        struct json_object *json = gl_machine_json(view->machine);

        gl_view_add_json(view, NULL, json);
        gl_print_json(json);
    } else {
        gl_view_print(view);
    }
    if (query->option.strict && query->option.level >= GL_LEVEL_SOCKET && astray)
        return gl_fail(GL_EXIT_FOUND, "strict would end the step: %d of %d tasks beside no GPU",
                       astray, view->step.task_count);
    return GL_EXIT_OK;
}

static enum gl_exit plan(struct query *query, const struct gl_machine *machine)
{
    struct gl_view view = {
        .machine = machine,
        .step = {query->option.level, .map = gl_map_for(&query->option, true),
                 .narrow = query->option.narrow},
    };
    struct gl_message error;
    struct gl_task *tasks = gl_suppose_step(machine, &query->supposed, &view.step, &error);

    if (!tasks)
        return gl_fail(GL_EXIT_FOUND, "%s", error.text);
    for (int task = 0; task < view.step.task_count; task++)
        view.ranks[task] = task;
    gl_message_set(&view.title, "%s: -n%d",
                   query->topology ? basename(query->topology) : "this machine",
                   view.step.task_count);
    if (query->supposed.cpus_per_task)
        gl_message_append(&view.title, " -c%d", query->supposed.cpus_per_task);
    if (query->supposed.exclusive)
        gl_message_append(&view.title, " --exclusive");
    if (query->supposed.gpus_per_task)
        gl_message_append(&view.title, " --gpus-per-task=%d", query->supposed.gpus_per_task);
    gl_message_append(&view.title, " --gpu-locality=%s", gl_level_name(query->option.level));
    gl_view_plan(&view);

    enum gl_exit status = answer(query, &view);

    free(view.bindings);
    free(tasks);
    return status;
}

static enum gl_exit run(int argc, char **argv)
{
    struct query query = {0};
    enum gl_exit status = read_query(argc, argv, &query);
    struct gl_message error;

    if (status != GL_EXIT_OK)
        return status;

    struct gl_machine *machine =
        query.topology ? gl_machine_load_xml(query.topology, &error) : gl_hardware_read(&error);

    if (!machine)
        return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
    status = plan(&query, machine);
    gl_machine_destroy(machine);
    return status;
}

const struct gl_command gl_plan_command = {
    .name = "plan",
    .summary = "how would tasks be bound on this machine, or on one described in XML?",
    .help = "Usage: gpu-locality plan [--topology FILE.xml] [-n N] [-c C] [OPTION...]\n"
            "Draw how the plugin would bind a step on an idle node. It needs no Slurm.\n"
            "\n"
            "      --topology=FILE       from \"lstopo FILE.xml\" (default: this machine)\n"
            "  -n, --ntasks=N            tasks on the node (default: one for each GPU)\n"
            "  -c, --cpus-per-task=C     default: the most that fit nearest each task's GPU\n"
            "      --exclusive           without -c, they get even shares of the node\n"
            "  -G, --gpus=G              the step has only the first G GPUs\n"
            "      --gpus-per-task=G     without it, every task sees every GPU\n"
            "      --threads-per-core=T  use no more threads of a core\n"
            "      --gpu-locality=LEVEL  socket (the default), numa, or none to move nothing;\n"
            "                            add ,map=block if neighbouring tasks share a GPU\n"
            "      --step-cpus=LIST      the step has only these CPUs; without -c, shared\n"
            "      --step-gpus=LIST      and only these GPUs, numbered in PCI order\n"
            "      --svg=FILE            also write the picture as SVG; - is stdout\n"
            "      --json                print JSON in place of the picture\n"
            "\n"
            "Examples:\n"
            "  gpu-locality plan\n"
            "  gpu-locality plan --topology node.xml -n8 -c2 --gpu-locality=numa\n"
            "  gpu-locality plan --topology node.xml -n2 -c2 --step-cpus=0-3 --step-gpus=0,3\n"
            "  gpu-locality plan --topology node.xml -n4 --svg=node.svg\n"
            "\n"
            "Exit status: 0 planned, 1 the step does not fit or LEVEL,strict would end it,\n"
            "2 wrong command line, 3 a file cannot be read or written.\n",
    .run = run,
};

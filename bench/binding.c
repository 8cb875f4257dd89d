/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The planner, discovery and `gpu-locality plan`, each beside hwloc:  binding COMMAND
 *
 * The two sides of a ratio take turns, and are charged processor time, so a busy machine slows
 * both alike. In this process hwloc runs without its plugins, which only makes it faster.
 */
#include <err.h>
#include <fcntl.h>
#include <hwloc.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "binding/plan.h"
#include "tests/unit/sysfs_tree.h"

#define XML "machine.xml"

enum {
    ROUNDS = 51,
    MOST_TASKS = 256,
};

struct work {
    void (*run)(const struct work *work);
    const char *root;
    const struct gl_machine *machine;
    struct gl_step step;
    char **command;
};

static struct gl_task tasks[MOST_TASKS];
static struct gl_message error;

static double microseconds(void)
{
    struct timespec own;
    struct rusage children;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return (double)(own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1e6 +
           (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec) +
           (double)own.tv_nsec / 1e3;
}

static double time_of(const struct work *work)
{
    double start = microseconds();

    work->run(work);
    return microseconds() - start;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void compare(const char *name, struct work ours, struct work theirs)
{
    double rows[3][ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        rows[0][round] = time_of(&ours);
        rows[1][round] = time_of(&theirs);
        rows[2][round] = rows[0][round] / rows[1][round];
    }
    for (int row = 0; row < 3; row++)
        qsort(rows[row], ROUNDS, sizeof(double), by_value);
    printf("  %-38s %.3f (%.3f to %.3f) %7.0f us / %.0f us\n", name, rows[2][ROUNDS / 2],
           rows[2][ROUNDS / 10], rows[2][ROUNDS - 1 - ROUNDS / 10], rows[0][ROUNDS / 2],
           rows[1][ROUNDS / 2]);
}

static struct gl_machine *discover(const char *root)
{
    struct gl_machine *machine = gl_machine_discover(root, &error);

    if (!machine)
        errx(1, "%s", error.text);
    return machine;
}

static void plan(const struct work *work)
{
    static struct gl_binding bindings[MOST_TASKS];

    if (!gl_plan(work->machine, &work->step, bindings, &error))
        errx(1, "%s", error.text);
}

/* Each task finds its own GPUs while the others do, so that counts once. */
static void launch(const struct work *work)
{
    struct gl_machine *machine = discover(work->root);
    struct gl_visible visible;

    gl_visible_find(machine, work->root, &(struct gl_gpu_variables){0}, &visible);
    plan(&(struct work){.machine = machine, .step = work->step});
    gl_machine_destroy(machine);
}

/* With no root, from the XML. */
static hwloc_topology_t load(const char *root)
{
    hwloc_topology_t topology;

    if (root)
        setenv("HWLOC_FSROOT", root, 1);
    if (hwloc_topology_init(&topology) != 0 ||
        hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) != 0 ||
        (!root && hwloc_topology_set_xml(topology, XML) != 0) || hwloc_topology_load(topology) != 0)
        err(1, "hwloc");
    unsetenv("HWLOC_FSROOT");
    return topology;
}

static void run_hwloc(const struct work *work)
{
    hwloc_topology_destroy(load(work->root));
}

static void run_command(const struct work *work)
{
    posix_spawn_file_actions_t files;
    pid_t child;
    int status;

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawnp(&child, work->command[0], &files, NULL, work->command, (char *[]){NULL}) ||
        waitpid(child, &status, 0) < 0 || status != 0)
        errx(1, "%s failed", work->command[0]);
    posix_spawn_file_actions_destroy(&files);
}

/* Tasks of so many CPUs in a row, or with 0 of one mask. All see all GPUs. */
static struct gl_step step_of(const struct gl_machine *machine, enum gl_level level, int count,
                              int size)
{
    for (int task = 0; task < count; task++) {
        struct gl_visible *visible = &tasks[task].visible;

        tasks[task] = (struct gl_task){0};
        if (size == 0)
            tasks[task].cpus = machine->cpus;
        for (int i = 0; i < size; i++)
            gl_cpus_add(&tasks[task].cpus, machine->order[task * size + i]);
        for (; visible->count < machine->gpu_count; visible->count++)
            visible->gpus[visible->count] = (int16_t)visible->count;
    }
    return (struct gl_step){level, .map = GL_MAP_CYCLIC, .cpus = machine->cpus, .task_count = count,
                            .tasks = tasks};
}

/* Two GPUs on each NUMA node, with the nodes in reverse. */
static struct gl_machine *make_up(const struct gl_layout *layout)
{
    int nodes = gl_layout_count(layout, GL_PART_NUMA);

    gl_tree_enter(layout);
    for (int gpu = 0; gpu < 2 * nodes; gpu++) {
        gl_message_set(&error, "0000:%02x:00.0", gpu + 1);
        gl_tree_add_nvidia(error.text, nodes - 1 - gpu / 2, gpu);
    }

    hwloc_topology_t topology = load(".");

    if (hwloc_topology_export_xml(topology, XML, 0) != 0)
        err(1, XML);
    hwloc_topology_destroy(topology);
    return discover(".");
}

static void compare_commands(const char *name, char *command)
{
    compare(
        name,
        (struct work){run_command, .command = (char *[]){command, "plan", "--topology", XML, NULL}},
        (struct work){run_command, .command = (char *[]){"lstopo-no-graphics", "-i", XML, NULL}});
}

static void on_large_machine(char *command)
{
    struct gl_machine *machine = make_up(&(struct gl_layout){2, 4, 4, 8, 2, GL_THREADS_LAST});
    struct work ours = {plan, .machine = machine};
    struct work theirs = {.run = run_hwloc};

    puts("planning 256 tasks on 512 CPUs and 16 GPUs / hwloc loading its XML; target below 1");
    ours.step = step_of(machine, GL_LEVEL_SOCKET, 256, 2);
    compare("-c2, socket", ours, theirs);
    ours.step = step_of(machine, GL_LEVEL_NUMA, 256, 2);
    compare("-c2, numa", ours, theirs);
    ours.step = step_of(machine, GL_LEVEL_NUMA, 256, 0);
    compare("one mask, numa", ours, theirs);
    ours.step = step_of(machine, GL_LEVEL_NUMA, 256, 1);
    for (int i = 320; i < machine->cpu_count; i++)
        gl_cpus_remove(&ours.step.cpus, machine->order[i]);
    compare("-c1 on 320 of the CPUs, numa", ours, theirs);
    puts("gpu-locality plan / lstopo, on the same XML; target 2");
    compare_commands("512 CPUs, 16 GPUs", command);
    gl_machine_destroy(machine);
    gl_tree_leave();
}

static void on_usual_machine(char *command)
{
    struct gl_machine *machine = make_up(&(struct gl_layout){2, 2, 2, 8, 2, GL_THREADS_LAST});
    struct work many = {launch, ".", .step = step_of(machine, GL_LEVEL_NUMA, 64, 2)};
    struct work one = many;

    one.step.task_count = 1;
    compare_commands("128 CPUs, 8 GPUs", command);
    puts("discovery and plan for 64 tasks / for 1; target 2");
    compare("a sysfs tree of 128 CPUs and 8 GPUs", many, one);
    puts("discovery and plan / hwloc's own discovery with I/O");
    compare("that tree, 64 tasks", many, (struct work){run_hwloc, .root = "."});
    gl_machine_destroy(machine);
    gl_tree_leave();
}

static void on_this_machine(void)
{
    struct gl_machine *machine = discover("/");
    int count = machine->cpu_count < MOST_TASKS ? machine->cpu_count : MOST_TASKS;
    struct gl_message name;

    gl_message_set(&name, "this machine, %d tasks and %d GPUs", count, machine->gpu_count);
    compare(name.text,
            (struct work){launch, "/", .step = step_of(machine, GL_LEVEL_NUMA, count, 1)},
            (struct work){run_hwloc, .root = "/"});
    gl_machine_destroy(machine);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "give the absolute path of gpu-locality");
    setlinebuf(stdout);
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    setenv("HWLOC_COMPONENTS", "linux,stop", 1);
    printf("The median ratio of %d rounds, its 10th to 90th percentile, and both times\n", ROUNDS);
    on_large_machine(argv[1]);
    on_usual_machine(argv[1]);
    on_this_machine();
    return 0;
}

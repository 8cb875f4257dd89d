/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gpu-locality exec: run a command beside its GPU, or its workers beside theirs. */
#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "spank/hardware.h"
#include "spank/variables.h"
#include "workers/follower.h"

/* As a shell has them. */
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

struct query {
    int gpu; /* among the visible ones, or GL_ALL_VISIBLE */
    enum gl_map map;
    bool verbose;
};

static enum gl_exit read_query(int argc, char **argv, struct query *query)
{
    static const struct option options[] = {
        {"gpu", required_argument, NULL, 'g'},
        {"map", required_argument, NULL, 'm'},
        {"verbose", no_argument, NULL, 'v'},
        {0},
    };
    uint64_t gpu;

    for (int letter; (letter = getopt_long(argc, argv, "+v", options, NULL)) != -1;) {
        if (letter == '?')
            return GL_EXIT_USAGE;
        if (letter == 'v')
            query->verbose = true;
        else if (letter == 'm' && gl_span_is_nocase(gl_span_of(optarg), "block"))
            query->map = GL_MAP_BLOCK;
        else if (letter == 'm' && gl_span_is_nocase(gl_span_of(optarg), "cyclic"))
            query->map = GL_MAP_CYCLIC;
        else if (letter == 'm')
            return gl_fail(GL_EXIT_USAGE, "--map takes block or cyclic, not \"%s\"", optarg);
        else if (gl_span_number(gl_span_of(optarg), INT_MAX, &gpu))
            query->gpu = (int)gpu;
        else
            return gl_fail(GL_EXIT_USAGE, "--gpu takes a number from 0, not \"%s\"", optarg);
    }
    if (optind == argc)
        return gl_fail(GL_EXIT_USAGE, "no command; give one after --");
    return GL_EXIT_OK;
}

static void set_number(const char *name, int number)
{
    struct gl_message value;

    gl_message_set(&value, "%d", number);
    if (number != GL_NOWHERE)
        setenv(name, value.text, true);
}

/* What the plugin said of a task need not hold for a command that is bound anew. */
static void forget_task(void)
{
    static const char *const names[] = {GL_TASK_GPU,  GL_TASK_PCI,   GL_TASK_SOCKET,
                                        GL_TASK_NUMA, GL_TASK_LOCAL, GL_TASK_NIC};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        unsetenv(names[i]);
}

static void apply(const struct query *query, const struct gl_machine *machine,
                  const struct gl_binding *binding)
{
    struct gl_message place;

    if (binding->locality != GL_LOCALITY_LOCAL) {
        gl_warn("not bound beside GPU %d: %s", query->gpu, gl_cause_text(binding->cause));
        return;
    }
    if (sched_setaffinity(0, sizeof binding->cpus, (const cpu_set_t *)&binding->cpus) != 0) {
        gl_warn("not bound beside GPU %d: %s", query->gpu, strerror(errno));
        return;
    }
    forget_task();
    set_number(GL_TASK_GPU, query->gpu);
    set_number(GL_TASK_SOCKET, binding->socket);
    set_number(GL_TASK_NUMA, binding->numa);
    setenv(GL_TASK_PCI, machine->gpus[binding->gpu].address, true);
    setenv(GL_TASK_LOCAL, "yes", true);
    if (machine->gpus[binding->gpu].nic != GL_NOWHERE)
        setenv(GL_TASK_NIC, machine->nics[machine->gpus[binding->gpu].nic].name, true);
    gl_describe_place(machine, binding, &place);
    if (query->verbose)
        gl_warn("%s", place.text);
}

/* One of several processes that share these CPUs gets its even share. */
static void bind_worker(const struct query *query, const struct gl_machine *machine,
                        const struct gl_task *launcher, const struct gl_rank *rank)
{
    const struct gl_worker_group group = {GL_LEVEL_SOCKET, query->map, rank->count, *launcher};
    struct gl_binding binding;
    struct gl_message error;

    if (gl_plan_worker(machine, &group, rank->number, &binding, &error))
        apply(query, machine, &binding);
    else
        gl_warn("not bound beside GPU %d: %s", query->gpu, error.text);
}

/* Any other command gets all its CPUs that are nearest. */
static void bind_alone(const struct query *query, const struct gl_machine *machine,
                       const struct gl_task *task)
{
    struct gl_binding binding = {.gpu = task->visible.gpus[query->gpu], .cpus = task->cpus};
    const struct gl_gpu *gpu = binding.gpu == GL_NOWHERE ? NULL : &machine->gpus[binding.gpu];

    if (!gpu || !gpu->located) {
        binding.cause = gpu ? GL_CAUSE_NO_LOCALITY : GL_CAUSE_UNKNOWN_GPU;
    } else if (!gl_cpus_intersect(&task->cpus, &gpu->socket_cpus)) {
        binding.cause = GL_CAUSE_NO_CPUS;
    } else {
        gl_cpus_restrict(&binding.cpus, &gpu->socket_cpus);
        if (gl_cpus_intersect(&binding.cpus, &gpu->numa_cpus))
            gl_cpus_restrict(&binding.cpus, &gpu->numa_cpus);
        if (gl_cpus_intersect(&binding.cpus, &gpu->near_cpus))
            gl_cpus_restrict(&binding.cpus, &gpu->near_cpus);
        binding.locality = GL_LOCALITY_LOCAL;
        binding.socket = gpu->socket;
        binding.numa = gpu->numa;
    }
    apply(query, machine, &binding);
}

static void say(const char *line, void *context)
{
    (void)context;
    gl_warn("%s", line);
}

static void follow_workers(const struct query *query, const struct gl_machine *machine)
{
    struct gl_message error;

    forget_task();

    const struct gl_follower follower = {
        .machine = machine,
        .level = GL_LEVEL_SOCKET,
        .map = query->map,
        .environment = environ,
        .verbose = query->verbose,
        .say = say,
    };

    if (!gl_follower_start(&follower, &error))
        gl_warn("workers will not be bound: %s", error.text);
}

/* Returns false unless the command is one of several tasks on this node that see the same GPUs. */
static bool rank_of_task(struct gl_rank *rank)
{
    struct gl_span tasks = gl_span_of(getenv("SLURM_GTIDS"));
    uint64_t id;

    *rank = (struct gl_rank){0};
    while (gl_span_cut(&tasks, ',').start)
        rank->count++;
    if (rank->count < 2 || getenv("SLURM_GPUS_PER_TASK") ||
        !gl_span_number(gl_span_of(getenv("SLURM_LOCALID")), (uint64_t)rank->count - 1, &id))
        return false;
    rank->number = (int)id;
    return true;
}

static bool has_all_cpus_of_step(const struct gl_task *task)
{
    uint64_t count;

    return gl_span_number(gl_span_of(getenv("SLURM_CPUS_ON_NODE")), GL_MAX_CPUS, &count) &&
           (uint64_t)gl_cpus_count(&task->cpus) >= count;
}

static enum gl_exit prepare(struct query *query, const struct gl_machine *machine)
{
    struct gl_task task;
    struct gl_rank rank;
    bool is_worker = gl_rank_of(environ, NULL, &rank);

    gl_visible_in(machine, environ, &task.visible);
    if (task.visible.count == 0) {
        gl_warn("not bound: no GPU is visible here");
        return GL_EXIT_OK;
    }
    if (query->gpu >= task.visible.count)
        return gl_fail(GL_EXIT_USAGE, "there is no GPU %d; those visible here are 0 to %d",
                       query->gpu, task.visible.count - 1);
    /* mpirun, or a follower, may have narrowed a worker already, and for another GPU. */
    if (!is_worker || !gl_thread_cpus(gl_launcher_of(getpid(), &rank), &task.cpus))
        gl_thread_cpus(0, &task.cpus);

    bool by_rank = query->gpu == GL_ALL_VISIBLE && task.visible.count > 1 &&
                   (is_worker || rank_of_task(&rank));

    if (by_rank)
        query->gpu = gl_gpu_of_rank(query->map, rank.number, rank.count, task.visible.count);
    else if (task.visible.count == 1)
        query->gpu = 0;
    if (query->gpu == GL_ALL_VISIBLE && by_rank && (is_worker || rank.count > task.visible.count))
        gl_warn("not bound: there are %d %s for %d GPUs; name this one's with --gpu%s", rank.count,
                is_worker ? "workers" : "tasks", task.visible.count,
                rank.count > task.visible.count ? ", or give --map" : "");
    else if (query->gpu == GL_ALL_VISIBLE)
        follow_workers(query, machine);
    else if (by_rank && (is_worker || has_all_cpus_of_step(&task)))
        bind_worker(query, machine, &task, &rank);
    else
        bind_alone(query, machine, &task);
    return GL_EXIT_OK;
}

static enum gl_exit run(int argc, char **argv)
{
    struct query query = {.gpu = GL_ALL_VISIBLE};
    enum gl_exit status = read_query(argc, argv, &query);
    struct gl_message error;

    if (status != GL_EXIT_OK)
        return status;

    struct gl_machine *machine = gl_hardware_read(&error);
    char **given = gl_process_strings(getpid(), "environ");

    /* The command is not to inherit what we set for hwloc. */
    if (given)
        environ = given;
    if (machine) {
        status = prepare(&query, machine);
        gl_machine_destroy(machine);
    } else {
        gl_warn("not bound: %s", error.text);
    }
    if (status != GL_EXIT_OK)
        return status;
    execvp(argv[optind], argv + optind);

    int cause = errno;

    gl_warn("cannot run \"%s\": %s", argv[optind], strerror(cause));
    exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

const struct gl_command gl_exec_command = {
    .name = "exec",
    .summary = "run a command beside its GPU, or its workers beside theirs",
    .help = "Usage: gpu-locality exec [--gpu=N | --map=MAP] [-v] -- COMMAND [ARGUMENT...]\n"
            "Run the command on the CPUs beside its GPU. It needs neither the plugins nor\n"
            "Slurm. Without --gpu, the GPU is the only visible one, or that of the command's\n"
            "rank under torchrun, DeepSpeed, mpirun or srun. A command with several GPUs\n"
            "keeps its CPUs, and the workers that it starts are bound.\n"
            "\n"
            "      --gpu=N    the GPU, numbered from 0 as the command numbers them\n"
            "      --map=MAP  for more ranks than GPUs: block, if neighbours share a GPU,\n"
            "                 or cyclic\n"
            "  -v, --verbose  say where the command, or each worker, runs\n"
            "\n"
            "Examples:\n"
            "  gpu-locality exec -- torchrun --nproc-per-node=4 train.py\n"
            "  gpu-locality exec --gpu=2 -- python serve.py --device=cuda:2\n"
            "\n"
            "Exit status: the command's, also if it could not be bound; 2 wrong command line,\n"
            "126 the command cannot be run, 127 it was not found.\n",
    .run = run,
};

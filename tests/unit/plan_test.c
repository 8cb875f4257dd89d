/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the exhaustive search does not judge: shared masks, cores and caches, causes and limits. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "binding/plan.h"
#include "tests/unit/failing_allocation.h"
#include "tests/unit/layout.h"

/* Sockets 0-3 and 4-7. */
static const struct gl_layout plain = {2, 1, 1, 4, 1, GL_THREADS_LAST};
/* The same, and CPU n + 8 is the other thread of CPU n. */
static const struct gl_layout smt = {2, 1, 1, 4, 2, GL_THREADS_LAST};
/* Sockets 0-7 and 8-15, each of two NUMA nodes, or of two caches. */
static const struct gl_layout numas = {2, 2, 1, 4, 1, GL_THREADS_LAST};
static const struct gl_layout caches = {2, 1, 2, 4, 1, GL_THREADS_LAST};

/* Sockets 0-15 and 16-31. */
static const struct gl_layout wide = {2, 1, 1, 16, 1, GL_THREADS_LAST};

struct row {
    const char *name;
    const struct gl_layout *layout;
    const char *gpus;   /* as gl_layout_machine takes them */
    const char *before; /* each task's CPUs; after a '/' the GPUs that it sees, if not all */
    const char *after;
    const char *idle;    /* the step's CPUs that have no task */
    enum gl_cause cause; /* of the first task that has one */
    struct gl_step step; /* at GL_LEVEL_SOCKET unless it says otherwise */
};

static struct row rows[] = {
    {"one mask is divided beside the GPUs", &plain, "0011", "0-7 0-7 0-7 0-7",
     .after = "0-1 2-3 4-5 6-7"},
    {"in whole cores", &smt, "1100", "0-15 0-15 0-15 0-15",
     .after = "4-5,12-13 6-7,14-15 0-1,8-9 2-3,10-11"},
    {"in threads if cores are too few", &smt, "001", "0,4,8,12 0,4,8,12 0,4,8,12",
     .after = "0 8 4,12"},
    {"but never into less than an even share", &plain, "0001", "0,4 0,4 0,4 0,4", "0,4 0,4 0,4 0,4",
     .cause = GL_CAUSE_TOO_FEW_CPUS},
    {"so four tasks do not crowd onto the one core beside their GPU", &wide, "0",
     "15-30 15-30 15-30 15-30", "15-30 15-30 15-30 15-30", .cause = GL_CAUSE_TOO_FEW_CPUS},
    {"what a division leaves over is given out too", &plain, "01", "0-6 0-6", .after = "0-3 4-6"},
    {"a share that is wider than its GPU's NUMA node has all of that", &numas, "31", "0-15 0-15",
     .after = "8-15 0-7"},
    {"a mask that is local stays whole", &plain, "00", "0-3 0-3", .after = "0-3 0-3"},
    {"a task with no local part keeps the mask", &plain, "01", "0-3 0-3", "0-3 0-3",
     .cause = GL_CAUSE_NO_CPUS},
    {"tasks on one core part, to reach their GPUs", &smt, "01", "0,8 0,8 4,12 4,12",
     .step.map = GL_MAP_CYCLIC, .after = "0 4 8 12"},
    {"at numa a task gets the socket for want of nearer CPUs", &numas, "03", "12-15 4-7",
     "4-7 12-15", .cause = GL_CAUSE_NO_CPUS, .step.level = GL_LEVEL_NUMA},
    {"tasks on one core move together", &smt, "1", "0,8 0,8", "4,12 4,12", .idle = "4,12"},
    {"tasks whose masks overlap in part stay", &plain, "11", "0-1 1-2", "0-1 1-2", .idle = "4-7",
     .cause = GL_CAUSE_SHARED_CPUS},
    {"tasks on one CPU cannot both be served", &plain, "01", "0 0 4 4", "0 0 4 4",
     .step.map = GL_MAP_CYCLIC, .cause = GL_CAUSE_TOO_FEW_CPUS},
    {"one thread a core stays one thread a core", &smt, "1", "0-1 2-3", "4-5 2-3", "4-5,12-13",
     .cause = GL_CAUSE_TOO_FEW_CPUS},
    {"unless all threads may be used", &smt, "1", "0-1 2-3", "4,12 5,13", "4-5,12-13",
     .step.all_threads = true},
    {"single threads fill a core before they begin the next", &smt, "1", "0 8", "4 12",
     .idle = "4-7,12-15"},
    {"a task is kept within one cache", &caches, "1", "0-2", "12-14", .idle = "8-9,12-14"},
    {"and tasks spread over caches", &caches, "1", "0-1 2-3", "8-9 12-13", .idle = "8-15"},
    {"at socket a task goes to its GPU's NUMA node", &numas, "10", "0-1 4-5", .after = "4-5 0-1"},
    {"and to its GPU's cache group", &caches, "badc", "0-3 4-7 8-11 12-15",
     .after = "4-7 0-3 12-15 8-11"},
    {"but stays where nothing is nearer", &numas, "00", "0-3 4-7", .after = "0-3 4-7"},
    {"tasks that share GPUs take them in turn", &plain, "01", "0 1 4 5", "0 4 1 5",
     .step.map = GL_MAP_CYCLIC},
    {"or in blocks", &plain, "01", "0 4 1 5", "0 1 4 5", .step.map = GL_MAP_BLOCK},
    {"and without a map they stay, and are not called local", &plain, "01", "0 1 4 5", "0 1 4 5",
     .cause = GL_CAUSE_NO_MAP},
    {"with narrow, tasks that see the same GPUs get one each", &numas, "0123",
     "0-1/0-1 8-9/2-3 2-3/0-1 10-11/2-3", "0-1 8-9 4-5 12-13", "0-15", .step.narrow = true},
    {"a task goes to several GPUs of its own", &plain, "0011", "0-1/2-3 4-5/0-1",
     .after = "4-5 0-1"},
    {"also where their NUMA nodes overlap", &numas, "001122", "12-15/0-2 0-3/3-5", "0-3 8-11",
     "8-11", .cause = GL_CAUSE_SEVERAL_GPUS, .step.level = GL_LEVEL_NUMA},
    {"one task with all GPUs keeps its CPUs", &plain, "0011", "0-7", "0-7",
     .cause = GL_CAUSE_SEVERAL_GPUS},
    {"even where it could be nearer", &plain, "11", "0-1", "0-1", "4-7",
     .cause = GL_CAUSE_SEVERAL_GPUS},
    {"a task wider than a socket gets all of that", &plain, "1", "0-4", "0,4-7", "5-7",
     .cause = GL_CAUSE_TOO_WIDE},
    {"a task without a GPU makes room", &plain, "1", "0/0 4/", "4 0", .cause = GL_CAUSE_NO_GPU},
    {"one with an unknown GPU does not", &plain, "1", "4/9 0/0", "4 0",
     .cause = GL_CAUSE_UNKNOWN_GPU},
    {"where no locality is told nothing moves", &plain, "??", "0-7 0-7", "0-7 0-7",
     .cause = GL_CAUSE_NO_LOCALITY},
    {"a step that is only judged stays", &plain, "10", "0 4", "0 4", .cause = GL_CAUSE_KEPT,
     .step.keep_cpus = true},
    {"as does one at level node", &plain, "10", "0 4", "0 4", .cause = GL_CAUSE_KEPT,
     .step.level = GL_LEVEL_NODE},
};

static struct gl_task tasks[GL_MAX_TASKS];
static struct gl_binding bindings[GL_MAX_TASKS];
static struct gl_message error;

static void see(struct gl_visible *visible, struct gl_span list)
{
    struct gl_cpus gpus;

    assert_true(gl_cpus_parse(list, &gpus));
    *visible = (struct gl_visible){0};
    for (GL_EACH_CPU(gpu, &gpus))
        visible->gpus[visible->count++] = (int16_t)gpu;
}

static struct gl_step step_of(const struct row *row)
{
    struct gl_step step = row->step;
    struct gl_message all;

    gl_message_set(&all, "0-%zu", strlen(row->gpus) - 1);
    step.level = step.level ? step.level : GL_LEVEL_SOCKET;
    step.tasks = tasks;
    assert_true(gl_cpus_parse(gl_span_of(row->idle), &step.cpus));
    for (struct gl_span rest = gl_span_of(row->before); rest.start; step.task_count++) {
        struct gl_span word = gl_span_cut(&rest, ' ');

        assert_true(gl_cpus_parse(gl_span_cut(&word, '/'), &tasks[step.task_count].cpus));
        see(&tasks[step.task_count].visible, word.start ? word : gl_span_of(all.text));
    }
    return step;
}

struct attempt {
    const struct row *row;
    struct gl_machine *machine;
};

static void try_plan(void *context)
{
    const struct attempt *attempt = context;
    struct gl_step step = step_of(attempt->row);
    struct gl_message after = {""};
    enum gl_cause cause = GL_CAUSE_NONE;
    char list[GL_CPUS_TEXT_MAX];
    bool planned = gl_plan(attempt->machine, &step, bindings, &error);

    assert_int_equal(planned, !gl_allocation_failed());
    if (!planned) {
        assert_string_equal(error.text, "out of memory");
        return;
    }
    for (int i = 0; i < step.task_count; i++) {
        gl_message_append(&after, i ? " %s" : "%s", gl_cpus_format(&bindings[i].cpus, list));
        cause = cause ? cause : bindings[i].cause;
    }
    assert_string_equal(after.text, attempt->row->after);
    assert_string_equal(gl_cause_text(cause), gl_cause_text(attempt->row->cause));
}

/* Each row also fails each of its allocations in turn. */
static void try_row(void **state)
{
    const struct row *row = *state;
    struct attempt attempt = {row, gl_layout_machine(row->layout, row->gpus)};

    gl_fail_each_allocation(try_plan, &attempt);
    gl_machine_destroy(attempt.machine);
}

static void too_many_tasks_are_refused(void **state)
{
    (void)state;
    assert_false(gl_plan(NULL, &(struct gl_step){.task_count = GL_MAX_TASKS + 1}, NULL, &error));
    assert_string_equal(error.text,
                        "4097 tasks on one node are more than the 4096 that can be bound");
}

/* Each task has one CPU, and sees one GPU in turn or several at random. */
static int plan_largest_step(int gpus_each)
{
    static const struct gl_layout layout = {8, 2, 8, 16, 2, GL_THREADS_TOGETHER};
    struct gl_machine *machine = gl_layout_machine(&layout, "0123456789:;<=>");
    struct gl_step step = {.level = GL_LEVEL_NUMA, .task_count = GL_MAX_TASKS, .tasks = tasks};
    unsigned short seed[3] = {0};
    struct gl_cpus taken = {0};
    int local = 0;

    for (int i = 0; i < GL_MAX_TASKS; i++) {
        tasks[i] = (struct gl_task){.visible.count = gpus_each};
        gl_cpus_add(&tasks[i].cpus, i);
        for (int j = 0; j < gpus_each; j++)
            tasks[i].visible.gpus[j] = (int16_t)(gpus_each == 1 ? 7 - i % 8 : nrand48(seed) % 15);
    }
    assert_true(gl_plan(machine, &step, bindings, &error));
    for (int i = 0; i < GL_MAX_TASKS; i++) {
        assert_int_equal(gl_cpus_count(&bindings[i].cpus), 1);
        gl_cpus_join(&taken, &bindings[i].cpus);
        local += bindings[i].locality == GL_LOCALITY_LOCAL;
    }
    assert_true(gl_cpus_equal(&taken, &machine->cpus));
    gl_machine_destroy(machine);
    return local;
}

static void the_largest_step_fills_the_numa_nodes_of_its_gpus(void **state)
{
    (void)state;
    assert_int_equal(plan_largest_step(1), GL_MAX_CPUS / 2);
}

static void where_tasks_want_cpus_that_overlap_no_cpu_is_shared_or_lost(void **state)
{
    (void)state;
    assert_int_not_equal(plan_largest_step(4), 0);
}

int main(void)
{
    struct CMUnitTest tests[3 + sizeof rows / sizeof *rows] = {
        cmocka_unit_test(too_many_tasks_are_refused),
        cmocka_unit_test(the_largest_step_fills_the_numa_nodes_of_its_gpus),
        cmocka_unit_test(where_tasks_want_cpus_that_overlap_no_cpu_is_shared_or_lost),
    };

    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        tests[3 + i] = (struct CMUnitTest){rows[i].name, try_row, .initial_state = &rows[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

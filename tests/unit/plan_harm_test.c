/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A level from the site against Slurm's own binding, on seeded random steps. A program may take its
 * GPUs in turn or in blocks, and neither kind may lose. GL_PLAN_CASES sets how many steps are
 * tried. Sets of CPUs are masks here, and come from the layout, so that nothing of ours is trusted.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "binding/plan.h"
#include "tests/unit/layout.h"
#include "tests/unit/masks.h"

enum {
    MOST_TASKS = 12,
    MOST_GPUS = 8,
};

enum masks {
    OWN_CPUS,    /* -c */
    ONE_MASK,    /* no -c */
    BY_SOCKET,   /* --cpu-bind=sockets, or Slurm's choice of it */
    BY_CORE,     /* more tasks than cores */
    OVERLAPPING, /* anything */
    MASK_KINDS,
};

enum sight {
    ALL_GPUS,
    ONE_GPU,          /* --gpus-per-task=1 */
    HALF_OF_THE_GPUS, /* --gpu-bind=closest */
    SIGHT_KINDS,
};

struct trial {
    struct gl_layout layout;
    char gpus[MOST_GPUS + 1];
    struct gl_step step;
    struct gl_task tasks[MOST_TASKS];
    struct gl_binding bindings[MOST_TASKS];
};

static uint64_t part_of(const struct trial *trial, enum gl_part kind, int index)
{
    return gl_layout_part(&trial->layout, kind, index % gl_layout_count(&trial->layout, kind))
        .words[0];
}

static uint64_t some_of(uint64_t from, int count)
{
    while (count_of(from) > count)
        from &= ~(UINT64_C(1) << below(64));
    return from;
}

static void deal_cpus(struct trial *trial)
{
    uint64_t all = gl_layout_cpus(&trial->layout).words[0];
    uint64_t step_cpus = below(2) ? all : some_of(all, 1 + below(count_of(all)));
    enum masks kind = (enum masks)below(MASK_KINDS);
    int size = 1 + below(6);
    uint64_t left = step_cpus;

    trial->step.cpus.words[0] = step_cpus;
    for (int task = 0; task < trial->step.task_count; task++) {
        uint64_t masks[MASK_KINDS] = {
            [OWN_CPUS] = some_of(left, size),
            [ONE_MASK] = step_cpus,
            [BY_SOCKET] = step_cpus & part_of(trial, GL_PART_SOCKET, task),
            [BY_CORE] = step_cpus & part_of(trial, GL_PART_CORE, task / 2),
            [OVERLAPPING] = some_of(step_cpus, 1 + below(size)),
        };

        trial->tasks[task].cpus.words[0] = masks[kind] ? masks[kind] : some_of(step_cpus, 1);
        left &= ~masks[kind];
    }
}

static void deal_gpus(struct trial *trial)
{
    enum sight sight = (enum sight)below(SIGHT_KINDS);
    int gpus = (int)strlen(trial->gpus);

    for (int task = 0; task < trial->step.task_count; task++) {
        struct gl_visible *visible = &trial->tasks[task].visible;
        int first = sight == ONE_GPU ? below(gpus) : sight == ALL_GPUS ? 0 : task % 2 * (gpus / 2);
        int count = sight == ONE_GPU ? 1 : sight == ALL_GPUS ? gpus : (gpus + 1) / 2;

        for (; visible->count < count; visible->count++)
            visible->gpus[visible->count] = (int16_t)(first + visible->count);
    }
}

static void make_trial(struct trial *trial)
{
    *trial = (struct trial){.layout = {1 + below(2), 1 + below(2), 1 + below(2), 1 + below(4),
                                       1 + below(2), (enum gl_numbering)below(GL_NUMBERING_COUNT)}};
    for (int i = below(MOST_GPUS); i >= 0; i--)
        trial->gpus[i] = (char)('a' + below(gl_layout_count(&trial->layout, GL_PART_CACHE)));
    trial->step = (struct gl_step){
        .level = below(2) ? GL_LEVEL_SOCKET : GL_LEVEL_NUMA,
        .map = gl_map_for(&(struct gl_option){0}, false),
        .task_count = below(2) ? (int)strlen(trial->gpus) : 1 + below(MOST_TASKS),
        .tasks = trial->tasks,
    };
    deal_cpus(trial);
    deal_gpus(trial);
}

static bool is_local(const struct trial *trial, int task, enum gl_map map, uint64_t cpus)
{
    const struct gl_visible *visible = &trial->tasks[task].visible;
    int gpus = visible->count > 1 ? visible->count : 1;
    int index = map == GL_MAP_BLOCK ? task * gpus / trial->step.task_count : task % gpus;
    int numa = (trial->gpus[visible->gpus[index]] - 'a') / trial->layout.caches;

    return !(cpus & ~(trial->step.level == GL_LEVEL_NUMA
                          ? part_of(trial, GL_PART_NUMA, numa)
                          : part_of(trial, GL_PART_SOCKET, numa / trial->layout.numas)));
}

/* The CPUs of a mask over the tasks that have a part in it. */
static double share_of(const uint64_t *masks, int count, int task)
{
    int sharing = 0;

    for (int other = 0; other < count; other++)
        sharing += (masks[other] & masks[task]) != 0;
    return (double)count_of(masks[task]) / sharing;
}

/* Returns whether a task became local. */
static bool check_trial(const struct trial *trial, int number)
{
    int count = trial->step.task_count;
    uint64_t before[MOST_TASKS];
    uint64_t after[MOST_TASKS];
    bool gained = false;

    for (int task = 0; task < count; task++) {
        before[task] = trial->tasks[task].cpus.words[0];
        after[task] = trial->bindings[task].cpus.words[0];
    }
    for (int task = 0; task < count; task++) {
        double even = share_of(before, count, task);

        assert_int_equal(after[task] & ~trial->step.cpus.words[0], 0);
        if (share_of(after, count, task) < (even < 1 ? even : (int)even))
            fail_msg("case %d: task %d has less than its even share", number, task);
    }
    for (enum gl_map map = GL_MAP_CYCLIC; map <= GL_MAP_BLOCK; map++) {
        int gain = 0;

        for (int task = 0; task < count; task++) {
            bool local = is_local(trial, task, map, after[task]);

            gain += local - is_local(trial, task, map, before[task]);
            if (!local && trial->bindings[task].locality == GL_LOCALITY_LOCAL)
                fail_msg("case %d: task %d is called local, and is not", number, task);
        }
        if (gain < 0)
            fail_msg("case %d: %d fewer local tasks with map %d", number, -gain, map);
        gained |= gain > 0;
    }
    return gained;
}

static void a_sites_level_costs_no_step_a_local_task_or_a_cpu(void **state)
{
    static struct trial trial;
    uint64_t gained = 0;
    uint64_t cases;

    (void)state;
    srand48(1);
    if (!gl_span_number(gl_span_of(getenv("GL_PLAN_CASES")), INT_MAX, &cases))
        cases = 10000;
    for (int number = 0; number < (int)cases; number++) {
        make_trial(&trial);

        struct gl_machine *machine = gl_layout_machine(&trial.layout, trial.gpus);

        assert_true(gl_plan(machine, &trial.step, trial.bindings, &(struct gl_message){""}));
        gl_machine_destroy(machine);
        gained += check_trial(&trial, number);
    }
    print_message("%d of %d steps gained a local task\n", (int)gained, (int)cases);
    assert_true(gained > cases / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sites_level_costs_no_step_a_local_task_or_a_cpu),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

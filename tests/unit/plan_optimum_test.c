/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The planner against a search that tries every way to give the step's CPUs to its tasks, for the
 * count of local tasks on seeded random machines. GL_PLAN_CASES sets how many steps each test
 * tries.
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
    MOST_CPUS = 12, /* of a step; a machine has up to 64 */
    MOST_TASKS = MOST_CPUS,
    MOST_GPUS = 8,
};

struct variety {
    bool uneven;      /* tasks differ in their CPU count */
    bool whole_cores; /* the step and each task have only those */
    bool own_gpus;    /* each task sees its own one, or none */
};

/* Sets of CPUs are masks here, and come from the layout, so that nothing of ours is trusted. */
struct trial {
    struct variety variety;
    struct gl_layout layout;
    char gpus[MOST_GPUS + 1];
    struct gl_step step;
    uint64_t step_cpus;
    struct gl_task tasks[MOST_TASKS];
    uint64_t near[MOST_TASKS];
    bool pinned[MOST_TASKS];
};

static uint64_t part_of(const struct trial *trial, enum gl_part kind, int index)
{
    return gl_layout_part(&trial->layout, kind, index).words[0];
}

/* Takes so many CPUs, or cores, at random out of *from, as far as it has them. */
static uint64_t draw(const struct trial *trial, uint64_t *from, int count)
{
    int cores = gl_layout_count(&trial->layout, GL_PART_CORE);
    uint64_t drawn = 0;

    while (count > 0 && *from) {
        uint64_t piece = trial->variety.whole_cores
                             ? part_of(trial, GL_PART_CORE, below(cores))
                             : UINT64_C(1) << below(cores * trial->layout.threads);

        count -= (*from & piece) != 0;
        drawn |= *from & piece;
        *from &= ~piece;
    }
    return drawn;
}

static void make_machine(struct trial *trial)
{
    static const int shapes[][2] = {{1, 2}, {1, 4}, {2, 1}, {2, 1}, {2, 2}, {3, 1}, {4, 1}, {4, 2}};
    const int *shape = shapes[below(8)];

    trial->layout = (struct gl_layout){shape[0], shape[1], 1, 1, 1, GL_THREADS_LAST};
    trial->layout.caches += below(2);
    trial->layout.cores += below(2);
    trial->layout.threads += below(2);
    trial->layout.numbering = (enum gl_numbering)below(GL_NUMBERING_COUNT);
    for (int i = below(MOST_GPUS); i >= 0; i--)
        trial->gpus[i] = (char)(below(20) ? '0' + below(shape[0] * shape[1]) : '?');
}

static void make_tasks(struct trial *trial)
{
    const struct variety *variety = &trial->variety;
    int unit = variety->whole_cores ? trial->layout.threads : 1;
    uint64_t others = gl_layout_cpus(&trial->layout).words[0];
    int size = 1 + below(3);
    int count = 0;

    trial->step_cpus = draw(trial, &others, MOST_CPUS / unit - below(MOST_CPUS / unit / 2));
    for (uint64_t left = trial->step_cpus; left && (count < 2 || below(8));) {
        trial->tasks[count++].cpus.words[0] =
            draw(trial, &left, variety->uneven ? 1 + below(3) : size);
    }
    trial->step = (struct gl_step){
        .level = below(2) ? GL_LEVEL_SOCKET : GL_LEVEL_NUMA,
        .all_threads = true,
        .map = below(2) ? GL_MAP_CYCLIC : GL_MAP_BLOCK,
        .cpus.words = {trial->step_cpus},
        .task_count = count,
        .tasks = trial->tasks,
    };
}

static void give_gpus(struct trial *trial)
{
    int gpus = (int)strlen(trial->gpus);

    for (int task = 0; task < trial->step.task_count; task++) {
        struct gl_visible *visible = &trial->tasks[task].visible;

        visible->count = !trial->variety.own_gpus ? gpus : below(10) != 0;
        for (int i = 0; i < visible->count; i++)
            visible->gpus[i] = (int16_t)(trial->variety.own_gpus ? below(gpus) : i);
    }
}

/* near is what lies beside every GPU that the task may use. */
static void find_wishes(struct trial *trial, int task)
{
    const struct gl_visible *visible = &trial->tasks[task].visible;
    bool at_numa = trial->step.level == GL_LEVEL_NUMA;
    int tasks = trial->step.task_count;
    int gpus = visible->count;

    trial->pinned[task] = tasks < gpus;
    trial->near[task] = gpus ? UINT64_MAX : 0;
    for (int i = 0; i < gpus; i++) {
        char place = trial->gpus[visible->gpus[i]];

        if (tasks >= gpus &&
            i != (trial->step.map == GL_MAP_BLOCK ? task * gpus / tasks : task % gpus))
            continue;
        if (place == '?' && (at_numa || trial->layout.sockets > 1)) {
            trial->pinned[task] = true;
            trial->near[task] = 0;
            return;
        }

        int numa = place == '?' ? 0 : place - '0';

        trial->near[task] &= at_numa ? part_of(trial, GL_PART_NUMA, numa)
                                     : part_of(trial, GL_PART_SOCKET, numa / trial->layout.numas);
    }
}

static int score_of(const struct trial *trial, int task, uint64_t cpus)
{
    return !(cpus & ~trial->near[task]);
}

/* best[taken] is the highest score of the tasks so far, with just those of the step's CPUs. */
static int optimum_of(const struct trial *trial)
{
    static uint64_t cpus[1 << MOST_CPUS];
    static int best[1 << MOST_CPUS];
    int all = 0;
    int used = 0;
    int optimum = 0;

    for (uint64_t subset = trial->step_cpus & -trial->step_cpus; subset;
         subset = (subset - trial->step_cpus) & trial->step_cpus) {
        cpus[++all] = subset;
        best[all] = -1;
    }
    for (int task = 0; task < trial->step.task_count; task++) {
        uint64_t old = trial->tasks[task].cpus.words[0];

        optimum = 0;
        for (int mine = 1; mine <= all; mine++) {
            if (trial->pinned[task] ? cpus[mine] != old : count_of(cpus[mine]) != count_of(old))
                continue;

            int score = score_of(trial, task, cpus[mine]);

            for (int both = mine; both <= all; both = (both + 1) | mine) {
                int taken = both ^ mine;

                if (best[taken] < 0 || count_of(cpus[taken]) != used)
                    continue;
                best[both] = best[taken] + score > best[both] ? best[taken] + score : best[both];
                optimum = best[both] > optimum ? best[both] : optimum;
            }
        }
        used += count_of(old);
    }
    return optimum;
}

static void check_task(const struct trial *trial, const struct gl_binding *bindings, int task)
{
    uint64_t old = trial->tasks[task].cpus.words[0];
    uint64_t now = bindings[task].cpus.words[0];

    assert_true(gl_cpus_within(&bindings[task].cpus, &trial->step.cpus));
    assert_int_equal(count_of(now), count_of(old));
    assert_int_equal(bindings[task].moved, now != old);
    assert_true(!trial->pinned[task] || now == old);
    assert_int_equal(bindings[task].locality == GL_LOCALITY_LOCAL, !(now & ~trial->near[task]));
    assert_int_equal(bindings[task].cause == GL_CAUSE_NONE, !(now & ~trial->near[task]));
    for (int other = 0; other < task; other++)
        assert_true(!(now & bindings[other].cpus.words[0]));
    for (int i = 0; trial->variety.whole_cores && i < gl_layout_count(&trial->layout, GL_PART_CORE);
         i++) {
        uint64_t core = part_of(trial, GL_PART_CORE, i);

        assert_true((now & core) == 0 || (now & core) == core);
    }
}

static void print_trial(const struct trial *trial, const struct gl_binding *bindings)
{
    print_error("GPUs on NUMA nodes %s, step's CPUs %lx\n", trial->gpus, trial->step_cpus);
    for (int task = 0; task < trial->step.task_count; task++)
        print_error("%lx -> %lx, wants %lx\n", trial->tasks[task].cpus.words[0],
                    bindings[task].cpus.words[0], trial->near[task]);
}

/* Returns whether the plan took a move. */
static bool try_case(const struct variety *variety, int number)
{
    static struct trial trial;
    static struct gl_binding bindings[MOST_TASKS];
    struct gl_message error;
    bool moved = false;
    int score = 0;

    trial = (struct trial){.variety = *variety};
    make_machine(&trial);
    make_tasks(&trial);
    give_gpus(&trial);

    struct gl_machine *machine = gl_layout_machine(&trial.layout, trial.gpus);

    assert_true(gl_plan(machine, &trial.step, bindings, &error));
    gl_machine_destroy(machine);
    for (int task = 0; task < trial.step.task_count; task++) {
        find_wishes(&trial, task);
        check_task(&trial, bindings, task);
        score += score_of(&trial, task, bindings[task].cpus.words[0]);
        moved |= bindings[task].moved;
    }

    int optimum = optimum_of(&trial);

    if (score != optimum) {
        print_trial(&trial, bindings);
        fail_msg("case %d scores %d, and the optimum is %d", number, score, optimum);
    }
    return moved;
}

static void try_cases(void **state)
{
    uint64_t with_moves = 0;
    uint64_t cases;

    if (!gl_span_number(gl_span_of(getenv("GL_PLAN_CASES")), INT_MAX, &cases))
        cases = 2000;
    srand48(1);
    for (int number = 0; number < (int)cases; number++)
        with_moves += try_case(*state, number);
    assert_true(with_moves > cases / 8);
}

#define VARIETY(what, ...)                                                          \
    {                                                                               \
        .name = "as many tasks as can be are local: " what, .test_func = try_cases, \
        .initial_state = &(struct variety){__VA_ARGS__},                            \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        VARIETY("equal tasks that see all GPUs", .uneven = false),
        VARIETY("tasks of different sizes", .uneven = true),
        VARIETY("whole cores, and keeps them whole", .uneven = true, .whole_cores = true),
        VARIETY("tasks with GPUs of their own", .own_gpus = true),
        VARIETY("their own GPUs and whole cores", .own_gpus = true, .whole_cores = true),
        VARIETY("their own GPUs and different sizes", .uneven = true, .own_gpus = true),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

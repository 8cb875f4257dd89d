/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/plugin.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spank/allocation.h"
#include "spank/compat.h"
#include "spank/environment.h"
#include "spank/hardware.h"
#include "spank/report.h"
#include "spank/task.h"

/* A slurmstepd serves one step, and its tasks inherit this. */
static struct {
    bool wanted;
    struct gl_choice choice;
    int task_count;
    struct gl_machine *machine;
    struct gl_barrier *barrier; /* NULL after a fault */
    struct gl_message fault;
} here;

void gl_step_choose(spank_t spank, const struct gl_arguments *arguments)
{
    here.wanted = gl_choose(spank, arguments, &here.choice);
}

/*
 * Slurm gives no GPU to a step of a whole-node job that asked for none. Unless a cgroup hides
 * them, its tasks use them all the same.
 */
static bool may_use_gpus(spank_t spank)
{
    return here.choice.got_gpus || (here.machine && here.machine->gpu_count > 0 &&
                                    gl_allocation_is_whole(spank, here.machine));
}

void gl_step_prepare(spank_t spank)
{
    uint32_t task_count = 0;

    /* Only from here on do errors reach the user. */
    if (here.choice.warning.text[0])
        slurm_error("gpu-locality: %s", here.choice.warning.text);
    here.wanted = here.wanted && (here.choice.got_gpus || gl_allocation_may_be_whole(spank));
    if (!here.wanted)
        return;
    (void)spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &task_count);
    here.task_count = (int)task_count;
    here.machine = gl_hardware_read(&here.fault);
    here.wanted = may_use_gpus(spank);
    if (!here.wanted || !here.machine)
        return;
    if (task_count > GL_MAX_TASKS)
        gl_message_set(&here.fault, "there are over %d on the node", GL_MAX_TASKS);
    else if (!(here.barrier = gl_barrier_create(here.task_count)))
        gl_message_set(&here.fault, "no shared memory: %s", strerror(errno));
}

/* Tasks that went on elsewhere would wait for the ended ones for ever. */
static void end_step_everywhere(spank_t spank)
{
    const struct gl_choice *choice = &here.choice;
    uint64_t leader;

    /* In a heterogeneous job this is the first part's id, which stands for all parts. */
    if (!gl_span_number(gl_span_of(gl_environment_get(spank, "SLURM_JOB_ID")), UINT32_MAX, &leader))
        leader = choice->job_id;
    if (!gl_kill_step((uint32_t)leader, choice->step_id) && errno != ESLURM_ALREADY_DONE &&
        errno != ESLURM_INVALID_JOB_ID)
        gl_report_line(spank, "cannot end the step on its other nodes: %s", slurm_strerror(errno));
}

/* A wrapper may pick one of several GPUs by the CPUs that --cpu-bind gave it. */
static void yield_unless_gpus_are_own(void)
{
    const struct gl_task *tasks = gl_barrier_tasks(here.barrier);

    for (int i = 0; i < here.task_count; i++)
        if (tasks[i].visible.count > 1)
            gl_choice_yield(&here.choice);
}

/* An audit plans twice: to count what would move, and to judge the tasks where they are. */
static bool plan(spank_t spank, struct gl_summary *summary, struct gl_message *error)
{
    const struct gl_choice *choice = &here.choice;
    struct gl_binding *bindings = gl_barrier_bindings(here.barrier);
    bool audits = choice->action == GL_STEP_TELL || choice->action == GL_STEP_LOG;
    struct gl_step step = {
        .level = choice->option.level,
        .map = gl_map_for(&choice->option, choice->chooser == GL_BY_USER),
        .narrow = choice->option.narrow && choice->action <= GL_STEP_KEEP,
        .task_count = here.task_count,
        .tasks = gl_barrier_tasks(here.barrier),
    };
    int movable = 0;

    gl_allocation_find(spank, here.machine, &step);
    if (audits && !choice->is_script) {
        if (!gl_plan(here.machine, &step, bindings, error))
            return false;
        for (int i = 0; i < step.task_count; i++)
            movable += bindings[i].moved;
    }
    step.keep_cpus = choice->action != GL_STEP_BIND;
    if (!gl_plan(here.machine, &step, bindings, error))
        return false;
    gl_summary_of_plan(choice, here.machine, &step, bindings, summary);
    summary->movable = movable;
    return true;
}

/* Whoever settles the barrier speaks, and does so before any other task can run or end. */
static enum gl_outcome conclude(spank_t spank, const struct gl_summary *summary,
                                enum gl_outcome outcome)
{
    if (summary->fails)
        outcome = GL_OUTCOME_FAILED;
    if (here.barrier && !gl_barrier_settle(here.barrier, &outcome))
        return outcome;
    gl_report_step(spank, &here.choice, summary);
    if (summary->fails && here.choice.has_others)
        end_step_everywhere(spank);
    if (here.barrier)
        gl_barrier_release(here.barrier);
    return outcome;
}

static enum gl_outcome give_up(spank_t spank, int id, const char *fault)
{
    struct gl_summary summary;

    gl_choice_yield(&here.choice);
    gl_summary_of_fault(&here.choice, here.task_count, fault, &summary);
    /* Without a barrier each task comes to this on its own, and only the first says it. */
    if (!here.barrier && id != 0)
        return summary.fails ? GL_OUTCOME_FAILED : GL_OUTCOME_UNPLANNED;
    return conclude(spank, &summary, GL_OUTCOME_UNPLANNED);
}

/* Task 0, once all have arrived. */
static enum gl_outcome decide(spank_t spank)
{
    enum gl_outcome outcome = GL_OUTCOME_UNPLANNED;
    struct gl_summary summary;
    struct gl_message fault;

    if (!here.choice.got_gpus && !gl_sees_gpus(gl_barrier_tasks(here.barrier), here.task_count)) {
        if (gl_barrier_settle(here.barrier, &outcome))
            gl_barrier_release(here.barrier);
        return outcome;
    }
    yield_unless_gpus_are_own();
    if (!plan(spank, &summary, &fault))
        return give_up(spank, 0, fault.text);
    return conclude(spank, &summary, GL_OUTCOME_PLANNED);
}

static enum gl_outcome pass_barrier(spank_t spank, int id)
{
    enum gl_outcome outcome = GL_OUTCOME_OPEN;
    struct gl_message fault;

    if (!here.barrier)
        return give_up(spank, id, here.fault.text);
    gl_task_observe(spank, here.machine, &gl_barrier_tasks(here.barrier)[id]);
    if (id != 0)
        outcome = gl_barrier_wait(here.barrier);
    else if (gl_barrier_gather(here.barrier))
        outcome = decide(spank);
    if (outcome != GL_OUTCOME_OPEN)
        return outcome;
    gl_message_set(&fault, "not all had started after %d seconds", GL_BARRIER_SECONDS);
    return give_up(spank, id, fault.text);
}

/* Returns whether the task may run. */
static bool follow_plan(spank_t spank, int id)
{
    const struct gl_choice *choice = &here.choice;
    const struct gl_task *task = &gl_barrier_tasks(here.barrier)[id];
    const struct gl_binding *binding = &gl_barrier_bindings(here.barrier)[id];
    struct gl_message error;

    yield_unless_gpus_are_own();
    if (choice->action > GL_STEP_TELL)
        return true;
    if (gl_task_apply(spank, choice, here.machine, task, binding, &error)) {
        if (choice->option.verbose)
            gl_report_task(spank, choice, here.machine, task, binding);
        gl_task_follow_workers(spank, choice, here.machine, task, binding);
        return true;
    }
    gl_report_line(spank, "%s", error.text);
    if (choice->option.strict && !choice->is_script)
        end_step_everywhere(spank);
    return !choice->option.strict;
}

void gl_step_bind_task(spank_t spank)
{
    int id = 0;

    if (here.choice.task_per_node)
        gl_task_count_one_per_node(spank);
    if (!here.wanted || spank_get_item(spank, S_TASK_ID, &id) != ESPANK_SUCCESS)
        return;
    enum gl_outcome outcome = pass_barrier(spank, id);

    /* Slurm would ignore a failure of an "optional" plugin, and tell of any other three times. */
    if (outcome == GL_OUTCOME_FAILED || (outcome == GL_OUTCOME_PLANNED && !follow_plan(spank, id)))
        _exit(EXIT_FAILURE);
}

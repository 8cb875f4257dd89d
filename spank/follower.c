/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/task.h"

#include <slurm/slurm.h>
#include <unistd.h>

#include "spank/report.h"
#include "workers/follower.h"

struct task {
    spank_t spank;
    const struct gl_choice *choice;
};

static void say(const char *line, void *context)
{
    const struct task *task = context;

    gl_report_line(task->spank, "%s", line);
}

static void log_workers(const struct gl_worker_report *report, void *context)
{
    const struct gl_choice *choice = ((const struct task *)context)->choice;
    struct gl_message step;

    slurm_info("gpu-locality: workers=%d job=%u step=%s uid=%u level=%s local=%d moved=%d kept=%d "
               "unmatched=%d socket=%d unknown=%d far=%d",
               report->count, choice->job_id, gl_step_name(choice, &step), (unsigned)getuid(),
               gl_level_name(choice->option.level), report->local, report->moved, report->kept,
               report->unmatched, report->socket, report->unknown, report->far);
}

/* A script is never moved itself, so its action says nothing of its workers. */
static bool binds_workers(const struct gl_choice *choice)
{
    return choice->action == GL_STEP_BIND || (choice->is_script && choice->action == GL_STEP_KEEP &&
                                              choice->option.level >= GL_LEVEL_SOCKET);
}

static bool has_located_gpu(const struct gl_machine *machine, const struct gl_visible *visible)
{
    for (int i = 0; i < visible->count; i++) {
        if (visible->gpus[i] != GL_NOWHERE && machine->gpus[visible->gpus[i]].located)
            return true;
    }
    return false;
}

void gl_task_follow_workers(spank_t spank, const struct gl_choice *choice,
                            const struct gl_machine *machine, const struct gl_task *task,
                            const struct gl_binding *binding)
{
    struct task context = {spank, choice};
    struct gl_message error;
    char **environment = NULL;

    if (!binds_workers(choice) || binding->uses != GL_ALL_VISIBLE || binding->mapped ||
        task->visible.count < 2 || !has_located_gpu(machine, &task->visible))
        return;
    (void)spank_get_item(spank, S_JOB_ENV, &environment);

    const struct gl_follower follower = {
        .machine = machine,
        .level = choice->option.level,
        .map = gl_map_for(&choice->option, choice->chooser == GL_BY_USER),
        .map_is_guess = choice->option.map == GL_MAP_UNSET,
        .environment = environment,
        .verbose = choice->option.verbose,
        .say = say,
        .log = log_workers,
        .context = &context,
    };

    if (!gl_follower_start(&follower, &error))
        gl_report_line(spank, "workers will not be bound: %s", error.text);
}

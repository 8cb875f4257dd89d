/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/report.h"

#include <slurm/slurm.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "spank/environment.h"

void gl_report_line(spank_t spank, const char *format, ...)
{
    const char *node = gl_environment_get(spank, "SLURMD_NODENAME");
    char text[2 * GL_MESSAGE_MAX];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    /* Slurm's logging would also copy each line to the slurmd log, and call it an error. */
    (void)dprintf(STDERR_FILENO, "gpu-locality: %s: %s\n", node ? node : "?", text);
}

const char *gl_step_name(const struct gl_choice *choice, struct gl_message *name)
{
    if (choice->is_script)
        gl_message_set(name, choice->step_id == SLURM_BATCH_SCRIPT ? "batch" : "interactive");
    else
        gl_message_set(name, "%u", choice->step_id);
    return name->text;
}

static void log_step(const struct gl_choice *choice, const struct gl_summary *summary)
{
    static const char *const choosers[] = {"nobody", "user", "rules", "plugstack"};
    static const char *const actions[] = {"bind", "keep", "audit", "yield", "audit"};
    const int *count = summary->count;
    struct gl_message step;

    slurm_info("gpu-locality: job=%u step=%s uid=%u level=%s from=%s action=%s tasks=%d local=%d "
               "moved=%d spread=%d nogpu=%d socket=%d unknown=%d far=%d movable=%d cause=%s "
               "result=%s",
               choice->job_id, gl_step_name(choice, &step), (unsigned)getuid(),
               gl_level_name(choice->option.level), choosers[choice->chooser],
               actions[choice->action], summary->task_count, count[GL_STATE_LOCAL],
               count[GL_STATE_MOVED], count[GL_STATE_SPREAD], count[GL_STATE_IDLE],
               count[GL_STATE_SOCKET], count[GL_STATE_UNKNOWN], count[GL_STATE_FAR],
               summary->movable, summary->cause, summary->fails ? "ended" : "ran");
}

void gl_report_step(spank_t spank, const struct gl_choice *choice, const struct gl_summary *summary)
{
    log_step(choice, summary);
    if (summary->trouble.text[0] && choice->action <= GL_STEP_TELL)
        gl_report_line(spank, "%s%s", summary->fails ? "strict ends the step: " : "",
                       summary->trouble.text);
    if (summary->guessed && !summary->fails)
        gl_report_line(
            spank,
            "tasks that share GPUs were bound as if the program takes GPUs in turn (0 1 0 1); add "
            "map=block to --gpu-locality if it takes them as 0 0 1 1, or map=cyclic to confirm");
}

static const char *state_of(const struct gl_binding *binding)
{
    switch (binding->locality) {
    case GL_LOCALITY_LOCAL:
        return binding->moved ? "moved" : "already local";
    case GL_LOCALITY_SOCKET:
        return binding->moved ? "moved, to the socket only" : "on the socket only";
    case GL_LOCALITY_SPREAD:
        if (binding->cause == GL_CAUSE_NO_MAP)
            return "kept, since without map= its GPU is not known";
        return binding->moved ? "moved, and spread over several GPUs" : "kept, for several GPUs";
    case GL_LOCALITY_FAR:
        return binding->reaches_a_gpu ? "partly far" : "far";
    default:
        return "locality unknown";
    }
}

void gl_report_task(spank_t spank, const struct gl_choice *choice, const struct gl_machine *machine,
                    const struct gl_task *task, const struct gl_binding *binding)
{
    char cpus[GL_CPUS_TEXT_MAX];
    struct gl_message place;
    uint32_t rank = 0;

    if (binding->gpu != GL_NOWHERE)
        gl_message_set(&place, "GPU %d (%s)", binding->gpu, machine->gpus[binding->gpu].address);
    else
        gl_message_set(&place, "%d GPUs", task->visible.count);
    if (binding->socket != GL_NOWHERE)
        gl_message_append(&place, ", socket %d", binding->socket);
    if (binding->numa != GL_NOWHERE)
        gl_message_append(&place, ", NUMA node %d", binding->numa);
    if (choice->option.nic && binding->nic != GL_NOWHERE)
        gl_message_append(&place, ", card %s", machine->nics[binding->nic].name);
    (void)spank_get_item(spank, S_TASK_GLOBAL_ID, &rank);
    gl_report_line(spank, "task %u: CPUs %.*s, %s: %s", rank, GL_MESSAGE_MAX,
                   gl_cpus_format(&binding->cpus, cpus), place.text, state_of(binding));
}

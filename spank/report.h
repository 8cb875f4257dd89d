/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a plan comes to for a step on one node, and what the user and the slurmd log are told. */
#ifndef GL_SPANK_REPORT_H
#define GL_SPANK_REPORT_H

#include <slurm/spank.h>

#include "binding/plan.h"
#include "spank/choice.h"

/* Each task is counted once, from the best to the worst. */
enum gl_task_state {
    GL_STATE_LOCAL,
    GL_STATE_MOVED,
    GL_STATE_SPREAD, /* it has CPUs beside its GPUs, and no one GPU to be bound to */
    GL_STATE_IDLE,   /* it has no GPU, while others have */
    GL_STATE_SOCKET,
    GL_STATE_UNKNOWN,
    GL_STATE_FAR,
    GL_STATE_COUNT,
};

struct gl_summary {
    int task_count;
    int count[GL_STATE_COUNT];
    int movable;               /* tasks that an audit held back from moving */
    const char *cause;         /* one word for the log */
    struct gl_message trouble; /* for the user: what fell short, why, and what to ask for */
    bool guessed;              /* a task was moved to a GPU that no map= has named */
    bool fails;
};

bool gl_sees_gpus(const struct gl_task *tasks, int count);

void gl_summary_of_plan(const struct gl_choice *choice, const struct gl_machine *machine,
                        const struct gl_step *step, const struct gl_binding *bindings,
                        struct gl_summary *summary);

/* For a step that could not be planned. */
void gl_summary_of_fault(const struct gl_choice *choice, int task_count, const char *fault,
                         struct gl_summary *summary);

/* report.c. Call these in a task, whose stderr is the user's. */

/* One line for the user, which names the node. */
void gl_report_line(spank_t spank, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The step as the log names it. Returns the text of *name. */
const char *gl_step_name(const struct gl_choice *choice, struct gl_message *name);

/* Once on a node: the log's line, and the user's if something fell short. */
void gl_report_step(spank_t spank, const struct gl_choice *choice,
                    const struct gl_summary *summary);

/* The line of "verbose". */
void gl_report_task(spank_t spank, const struct gl_choice *choice, const struct gl_machine *machine,
                    const struct gl_task *task, const struct gl_binding *binding);

#endif

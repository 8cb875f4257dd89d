/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user and the slurmd log are told. Call these in a task, whose stderr is the user's. */
#ifndef GL_SPANK_REPORT_H
#define GL_SPANK_REPORT_H

#include <slurm/spank.h>

#include "spank/summary.h"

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

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a hook tells the user and the log. message is Slurm's, or NULL where it has none. */
#ifndef GL_JOB_SUBMIT_ANSWER_H
#define GL_JOB_SUBMIT_ANSWER_H

#include "rules/rewrite/decision.h"

/* Adds a line, after what earlier plugins had to say. */
void gl_answer_tell(char **message, const char *lead, const char *text);

/* Returns what the hook is to return. */
int gl_answer(const struct gl_request *request, const struct gl_decision *decision, char **message);

#endif

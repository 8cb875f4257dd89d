/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How often a costly question may be put to the controller. */
#ifndef GL_JOB_SUBMIT_PACE_H
#define GL_JOB_SUBMIT_PACE_H

#include <stdbool.h>

/* All zero means that it may be put now. */
struct gl_pace {
    double next;
    double cpu_at_start;
};

/* Whether the time has come. If so, call gl_pace_done after the work, in the same thread. */
bool gl_pace_begin(struct gl_pace *pace);

/* Rests at least so many seconds, and longer where the work was large. */
void gl_pace_done(struct gl_pace *pace, double least_rest);

#endif

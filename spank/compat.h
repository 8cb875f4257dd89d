/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls to the controller, whose form differs between Slurm's releases. */
#ifndef GL_SPANK_COMPAT_H
#define GL_SPANK_COMPAT_H

#include <stdbool.h>
#include <stdint.h>

#include "common/message.h"

/*
 * The tag in a job's AdminComment; "" if there is none.
 * On failure, *text has the cause.
 */
bool gl_load_tag(uint32_t job_id, struct gl_message *text);

/* Ends a step on all its nodes. On failure, errno has Slurm's code. */
bool gl_kill_step(uint32_t job_id, uint32_t step_id);

#endif

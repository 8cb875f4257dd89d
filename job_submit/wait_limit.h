/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lets a job go of its socket: when it has waited its limit, or can no longer run at all. */
#ifndef GL_JOB_SUBMIT_WAIT_LIMIT_H
#define GL_JOB_SUBMIT_WAIT_LIMIT_H

#include <stdint.h>

#include "common/option.h"

/* Some job's limit may pass in so many seconds. Any thread may call it; it never blocks. */
void gl_wait_limit_expect(uint32_t seconds);

/* For the hooks, and as quick: a job was held to its sockets; some job was updated. */
void gl_wait_limit_note_held(const struct gl_option *option);
void gl_wait_limit_note_update(void);

/* Looks at the queue if a limit may have passed. Sends RPCs. */
void gl_wait_limit_poll(void);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* socket@TIME: lets a job go of its socket once it has waited so long. */
#ifndef GL_JOB_SUBMIT_WAIT_LIMIT_H
#define GL_JOB_SUBMIT_WAIT_LIMIT_H

#include <stdint.h>

/* Some job's limit may pass in so many seconds. Any thread may call it; it never blocks. */
void gl_wait_limit_expect(uint32_t seconds);

/* Looks at the queue if a limit may have passed. Sends RPCs. */
void gl_wait_limit_poll(void);

#endif

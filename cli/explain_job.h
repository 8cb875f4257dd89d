/* SPDX-License-Identifier: GPL-2.0-or-later */
/* explain --job: what was done to a job, why it waits, and what it got. */
#ifndef GL_CLI_EXPLAIN_JOB_H
#define GL_CLI_EXPLAIN_JOB_H

#include <stdbool.h>

#include "cli/command.h"

/* id is "12", which covers a whole array or heterogeneous job, "12_3" or "12+1". */
enum gl_exit gl_explain_job(const char *id, bool json);

#endif

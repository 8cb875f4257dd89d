/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What accounting has of a job that the controller has forgotten. */
#ifndef GL_CLI_EXPLAIN_ACCOUNTING_H
#define GL_CLI_EXPLAIN_ACCOUNTING_H

#include "cli/command.h"

struct gl_accounted_job {
    const char *id;
    const char *nodes;
    const char *tres; /* as allocated; empty if it never started */
    const char *admin_comment;
};

/* Runs sacct, and calls each() for every record, or tells the user what went wrong. */
enum gl_exit gl_accounting_visit(const char *id,
                                 void (*each)(const struct gl_accounted_job *job, void *context),
                                 void *context);

#endif

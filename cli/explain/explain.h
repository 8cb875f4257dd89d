/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of "explain". */
#ifndef GL_CLI_EXPLAIN_EXPLAIN_H
#define GL_CLI_EXPLAIN_EXPLAIN_H

#include <json.h>
#include <stdbool.h>

#include "cli/command.h"
#include "cli/queue/tag.h"
#include "rules/rewrite/decision.h"

/* print.c: a request and the decision on it, for people and as JSON. */

void gl_explain_print(const struct gl_request *request, const struct gl_decision *decision);

struct json_object *gl_explain_json(const struct gl_request *request,
                                    const struct gl_decision *decision);

/* job.c: explain --job: what was done to a job, why it waits, and what it got. */

/* id is "12", which covers a whole array or heterogeneous job, "12_3" or "12+1". */
enum gl_exit gl_explain_job(const char *id, bool json);

/* accounting.c: what accounting has of a job that the controller has forgotten. */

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

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A request and the decision on it, for people and as JSON. */
#ifndef GL_CLI_EXPLAIN_PRINT_H
#define GL_CLI_EXPLAIN_PRINT_H

#include <json.h>

#include "rules/rewrite/decision.h"

void gl_explain_print(const struct gl_request *request, const struct gl_decision *decision);

struct json_object *gl_explain_json(const struct gl_request *request,
                                    const struct gl_decision *decision);

#endif

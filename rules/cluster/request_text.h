/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A request as sbatch's options, for a log. */
#ifndef GL_RULES_CLUSTER_REQUEST_TEXT_H
#define GL_RULES_CLUSTER_REQUEST_TEXT_H

#include "common/message.h"
#include "rules/cluster/request.h"

/* It has what the client derived, too: the controller cannot tell that from what was typed. */
struct gl_message gl_request_text(const struct gl_request *request);

#endif

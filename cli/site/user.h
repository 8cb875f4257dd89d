/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who a job is for, and what the accounting database would fill in for that user. */
#ifndef GL_CLI_SITE_USER_H
#define GL_CLI_SITE_USER_H

#include "common/message.h"
#include "common/pool.h"
#include "rules/cluster/limits.h"
#include "rules/cluster/request.h"

/* name may be a number. */
bool gl_user_id(const char *name, uint32_t *uid, struct gl_message *error);

/* Fills in the name and the group of the request's uid, with a string from the pool. */
void gl_user_identify(struct gl_request *request, struct gl_pool *pool);

/*
 * Fills in an account or a QOS that was left out, with strings from the pool. It asks for the
 * controller's own copy of the database, so call gl_connect first.
 */
bool gl_user_defaults(struct gl_request *request, struct gl_pool *pool, struct gl_message *error);

/* From the same copy. It warns if that is not to be had. */
gl_limits_fn gl_user_limits;

#endif

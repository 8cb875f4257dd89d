/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The members of a group after Group=, looked up when the rules are read. */
#ifndef GL_RULES_CONF_GROUP_H
#define GL_RULES_CONF_GROUP_H

#include "rules/conf/rule.h"

/*
 * Asks the name service, which may be slow, and mixes the answer into *digest. Returns whether
 * there is such a group.
 */
bool gl_item_look_up_group(struct gl_item *item, struct gl_pool *pool, uint64_t *digest);

/* Whether the job runs under one of the groups, or its user is listed in one. */
bool gl_selection_has_member(const struct gl_selection *groups, const struct gl_request *request);

#endif

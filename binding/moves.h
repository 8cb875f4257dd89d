/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves tasks, each with as many CPUs as it has, to where the search seats them. */
#ifndef GL_BINDING_MOVES_H
#define GL_BINDING_MOVES_H

#include "binding/pick.h"
#include "binding/sharing.h"

/* Changes the CPUs of the bindings. Returns false without memory. */
bool gl_move_tasks(const struct gl_domains *domains, const struct gl_chain *chains, int task_count,
                   struct gl_pool *pool, struct gl_binding *bindings);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules and node shapes in force. The hooks read them; the plugin's threads replace them. */
#ifndef GL_JOB_SUBMIT_SITE_H
#define GL_JOB_SUBMIT_SITE_H

#include "rules/rewrite/decision.h"

/* One hook at a time, as a Lua state needs. A thread holds this lock only to swap a pointer. */
const struct gl_site *gl_site_lock(void);
void gl_site_unlock(void);

/* Takes the rules, which may be NULL, and frees those before. */
void gl_site_set_rules(struct gl_rules *rules);

/* Goes up with each gl_site_set_rules. */
unsigned gl_site_rules_edition(void);

/*
 * Puts the text of a shapes file in force, with the rules' corrections, and returns it parsed; that
 * lives until the next call that succeeds. Returns NULL with the cause.
 */
const struct gl_cluster *gl_site_set_shapes(struct gl_span text, struct gl_message *error);

#endif

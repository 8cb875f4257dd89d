/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows edits of the rules file, and keeps the last good rules in the state folder. */
#ifndef GL_JOB_SUBMIT_RULES_WATCH_H
#define GL_JOB_SUBMIT_RULES_WATCH_H

#include "rules/conf/rules.h"

#define GL_SAVED_RULES_FILE_NAME "gpu_locality.rules"

struct gl_rules_watch;

/*
 * *rules gets those to start with, for the caller to destroy: the file's, or the saved ones if the
 * file is broken or may be in mid-save, or NULL. It writes nothing. Without memory it returns NULL,
 * which the other two accept.
 */
struct gl_rules_watch *gl_rules_watch_start(const char *rules_path, const char *state_folder,
                                            struct gl_rules **rules);

/*
 * To be called about twice a second, with no lock held. Returns new rules, for the caller to
 * destroy, once an edit has stood still; else NULL. A standby backup is not in charge, and
 * writes nothing. While its file is broken it follows the saved rules, to have them for its first
 * job.
 */
struct gl_rules *gl_rules_watch_poll(struct gl_rules_watch *watch, bool in_charge);

void gl_rules_watch_stop(struct gl_rules_watch *watch);

#endif

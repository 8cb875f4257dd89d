/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rules files in a scratch folder, which is the current one while a group of tests runs. */
#ifndef GL_TESTS_UNIT_RULES_FOLDER_H
#define GL_TESTS_UNIT_RULES_FOLDER_H

#include "rules/conf/rules.h"

/* A group's setup and teardown. */
int gl_folder_enter(void **state);
int gl_folder_leave(void **state);

void gl_folder_write(const char *path, struct gl_span bytes);

/* A gl_report_fn that keeps errors, a line each, for gl_folder_errors. */
void gl_folder_report(const char *error, void *context);

/* Those since the last call. The text lasts until the next error. */
const char *gl_folder_errors(void);

/* Writes the text as "conf", and loads that. */
struct gl_rules *gl_folder_load(const char *text);

/* Fail the test unless the rules load, or unless they do not and the errors contain the text. */
struct gl_rules *gl_folder_load_valid(const char *text);
void gl_folder_expect_error(const struct gl_rules *rules, const char *expected);

/* Those that have an origin: "SingleNode=yes CpusPerGpu=4". The text lasts until the next call. */
const char *gl_settings_text(const struct gl_settings *settings);

/* The same, of the rules for a job of user 1000 with two A100s in partition "gpu". */
const char *gl_plain_job_settings(struct gl_rules *rules);
struct gl_subject gl_plain_job(void);

#endif

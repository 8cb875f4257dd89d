/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our files in StateSaveLocation. */
#ifndef GL_JOB_SUBMIT_STATE_FILE_H
#define GL_JOB_SUBMIT_STATE_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "common/span.h"

/* The text, with a NUL after it, for the caller to free. NULL, with errno set, if there is none. */
char *gl_state_read(const char *folder, const char *name, size_t *length);

/* Replaces the file in one step. After a failure errno is set, and the old file stands. */
bool gl_state_write(const char *folder, const char *name, struct gl_span text);

#endif

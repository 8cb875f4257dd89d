/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job description's arrays of NAME=value. They come from the user: an entry may be NULL. */
#ifndef GL_JOB_SUBMIT_ENVIRONMENT_H
#define GL_JOB_SUBMIT_ENVIRONMENT_H

#include <stdint.h>

const char *gl_environment_get(char *const *entries, uint32_t count, const char *name);
void gl_environment_set(char ***entries, uint32_t *count, const char *name, const char *value);
void gl_environment_unset(char **entries, uint32_t *count, const char *name);

#endif

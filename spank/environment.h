/* SPDX-License-Identifier: GPL-2.0-or-later */
/* On a node: the environment of a step or a task, which is the user's and is not trusted. */
#ifndef GL_SPANK_ENVIRONMENT_H
#define GL_SPANK_ENVIRONMENT_H

#include <slurm/spank.h>

/* NULL if it is not set. The value lasts until the environment is changed. */
const char *gl_environment_get(spank_t spank, const char *name);

/* A value that is NULL or empty unsets it. */
void gl_environment_set(spank_t spank, const char *name, const char *value);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The Slurm that a plugin was built for, read from its file. dlopen would run the plugin's code,
 * and fail for want of the daemon's symbols.
 */
#ifndef GL_CLI_PLUGIN_VERSION_H
#define GL_CLI_PLUGIN_VERSION_H

#include <stdint.h>
#include <stdio.h>

#include "common/message.h"

/* Its plugin_version: a SLURM_VERSION_NUMBER. The error does not name the file. */
bool gl_plugin_version(FILE *file, uint32_t *version, struct gl_message *error);

#endif

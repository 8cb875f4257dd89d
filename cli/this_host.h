/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a host that Slurm's configuration names is this one. No name is looked up. */
#ifndef GL_CLI_THIS_HOST_H
#define GL_CLI_THIS_HOST_H

#include "cli/conf_file.h"

/* Without its domain. */
const char *gl_host_name(void);

/* By name, as Slurm's daemons decide it; or as localhost or a loopback address. */
bool gl_is_this_host(struct gl_span name);

/* Whether slurm.conf puts a controller here, be it a backup. */
bool gl_controller_is_here(const struct gl_conf *slurm_conf);

/* The primary and its backups. */
int gl_controller_count(const struct gl_conf *slurm_conf);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where Slurm's files are on this host. Nothing here uses libslurm or the network. */
#ifndef GL_CLI_CONFIG_PATH_H
#define GL_CLI_CONFIG_PATH_H

#include <stdbool.h>

/* SLURM_CONF, else the installed slurm.conf, else slurmd's cached one. It need not exist. */
const char *gl_slurm_conf_path(void);

/* The path of a file beside slurm.conf, such as GL_RULES_FILE_NAME. The caller frees it. */
char *gl_config_path(const char *name);

/* Whether this host gets its configuration from the controller, which does not send the rules. */
bool gl_configless(void);

#endif

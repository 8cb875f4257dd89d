/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's configuration as this host has it on disk. Nothing here uses libslurm or the network. */
#ifndef GL_CLI_SITE_FILES_H
#define GL_CLI_SITE_FILES_H

#include <stdbool.h>

#include "common/message.h"
#include "common/span.h"
#include "rules/conf/slurm_file.h"

/* config_path.c: where the files are. */

/* SLURM_CONF, else the installed slurm.conf, else slurmd's cached one. It need not exist. */
const char *gl_slurm_conf_path(void);

/* The path of a file beside slurm.conf, such as GL_RULES_FILE_NAME. The caller frees it. */
char *gl_config_path(const char *name);

/* Whether this host gets its configuration from the controller, which does not send the rules. */
bool gl_configless(void);

/* text_file.c: reads a whole text file, within the limits that a rules file has. */

/* The text has no NUL byte, and lasts as long as the command. An error names the file. */
bool gl_read_text(const char *path, struct gl_span *text, struct gl_message *error);

/* The same for stdin, which may be a pipe. Call it once. */
bool gl_read_stdin(struct gl_span *text, struct gl_message *error);

/* Whether it is certain that there is no such file, as opposed to one that is out of reach. */
bool gl_file_is_absent(const char *path);

/* A path as an Include line of the given file means it. The caller frees it. */
char *gl_path_beside(const char *file, const char *path);

/* conf_file.c: slurm.conf or gres.conf as the next restart will read it. */

/* All zero is an empty file. */
struct gl_conf {
    struct gl_pool pool;
    size_t line_count;
    struct gl_conf_line *lines; /* with those of included files in their places */
};

/* Clear it also after a failure. */
bool gl_conf_load(struct gl_conf *conf, const char *path, struct gl_message *error);
void gl_conf_clear(struct gl_conf *conf);

/* The last line, other than a node's or a partition's, that has the key; or NULL. */
const struct gl_conf_line *gl_conf_find(const struct gl_conf *conf, const char *key);

/* The key's value on that line, or NULL. */
const char *gl_conf_value(const struct gl_conf *conf, const char *key);

/* this_host.c: whether a host that they name is this one. No name is looked up. */

/* Without its domain. */
const char *gl_host_name(void);

/* By name, as Slurm's daemons decide it; or as localhost or a loopback address. */
bool gl_is_this_host(struct gl_span name);

/* Whether slurm.conf puts a controller here, be it a backup. */
bool gl_controller_is_here(const struct gl_conf *slurm_conf);

/* The primary and its backups. */
int gl_controller_count(const struct gl_conf *slurm_conf);

#endif

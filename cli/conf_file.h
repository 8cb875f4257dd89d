/* SPDX-License-Identifier: GPL-2.0-or-later */
/* slurm.conf or gres.conf as it is on disk, which is what the next restart will read. */
#ifndef GL_CLI_CONF_FILE_H
#define GL_CLI_CONF_FILE_H

#include "rules/conf/slurm_file.h"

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

#endif

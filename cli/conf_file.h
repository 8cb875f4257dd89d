/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * slurm.conf or gres.conf as it is on disk, which is what the next restart will read. libslurm
 * would tell neither the file and line of a value, nor anything without loading plugins.
 */
#ifndef GL_CLI_CONF_FILE_H
#define GL_CLI_CONF_FILE_H

#include "common/pool.h"
#include "rules/conf/scanner.h"
#include "rules/conf/settings.h"

struct gl_conf_line {
    struct gl_origin origin;
    size_t pair_count; /* at least 1 */
    struct gl_pair *pairs;
};

/* All zero is an empty file. */
struct gl_conf {
    struct gl_pool pool;
    size_t line_count;
    struct gl_conf_line *lines; /* with those of included files in their places */
};

/* Words that are not Key=Value are left to Slurm to judge. Clear it also after a failure. */
bool gl_conf_load(struct gl_conf *conf, const char *path, struct gl_message *error);
void gl_conf_clear(struct gl_conf *conf);

/* NULL if the line, which may be NULL, lacks the key. */
const char *gl_conf_line_value(const struct gl_conf_line *line, const char *key);

/* The last line, other than a node's or a partition's, that has the key; or NULL. */
const struct gl_conf_line *gl_conf_find(const struct gl_conf *conf, const char *key);

/* The key's value on that line, or NULL. */
const char *gl_conf_value(const struct gl_conf *conf, const char *key);

#endif

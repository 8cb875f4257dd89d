/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * slurm.conf or gres.conf as it is on disk, a line at a time. libslurm would tell neither the file
 * and line of a value, nor anything without loading plugins.
 */
#ifndef GL_RULES_CONF_SLURM_FILE_H
#define GL_RULES_CONF_SLURM_FILE_H

#include "common/pool.h"
#include "rules/conf/scanner.h"
#include "rules/conf/settings.h"

struct gl_conf_line {
    struct gl_origin origin;
    size_t pair_count; /* at least 1 */
    struct gl_pair *pairs;
};

/* The line lasts until it returns. Returns false if memory runs out. */
typedef bool gl_conf_line_fn(const struct gl_conf_line *line, void *context);

/*
 * Calls each() for every line, with those of included files in their places. Words that are not
 * Key=Value are left to Slurm to judge. cluster_name, which may be NULL, is what %c stands for
 * until a line gives ClusterName.
 */
bool gl_slurm_file_read(const char *path, const char *cluster_name, gl_conf_line_fn *each,
                        void *context, struct gl_message *error);

/* NULL if the line, which may be NULL, lacks the key. */
const char *gl_conf_line_value(const struct gl_conf_line *line, const char *key);

/* Copies the pairs into the pool. Returns false if memory runs out. */
bool gl_conf_line_append(struct gl_conf_line *line, const struct gl_pair *pairs, size_t count,
                         struct gl_pool *pool);

#endif

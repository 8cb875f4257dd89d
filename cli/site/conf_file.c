/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/site/files.h"

#include <string.h>

static bool keep_line(const struct gl_conf_line *line, void *context)
{
    struct gl_conf *conf = context;
    const char *file = conf->line_count ? conf->lines[conf->line_count - 1].origin.file : NULL;
    struct gl_conf_line kept = {.origin = {file, line->origin.line}};
    struct gl_conf_line *lines =
        gl_pool_grow(&conf->pool, conf->lines, conf->line_count, sizeof kept);

    if (!file || strcmp(file, line->origin.file) != 0)
        kept.origin.file = gl_pool_string(&conf->pool, gl_span_of(line->origin.file));
    if (!gl_conf_line_append(&kept, line->pairs, line->pair_count, &conf->pool))
        return false;
    conf->lines = lines;
    conf->lines[conf->line_count++] = kept;
    return true;
}

bool gl_conf_load(struct gl_conf *conf, const char *path, struct gl_message *error)
{
    *conf = (struct gl_conf){0};
    return gl_slurm_file_read(path, NULL, keep_line, conf, error);
}

void gl_conf_clear(struct gl_conf *conf)
{
    gl_pool_free(&conf->pool);
    *conf = (struct gl_conf){0};
}

const struct gl_conf_line *gl_conf_find(const struct gl_conf *conf, const char *key)
{
    for (size_t i = conf->line_count; i > 0; i--) {
        const struct gl_conf_line *line = &conf->lines[i - 1];

        if (gl_conf_line_value(line, key) && !gl_conf_line_value(line, "NodeName") &&
            !gl_conf_line_value(line, "PartitionName"))
            return line;
    }
    return NULL;
}

const char *gl_conf_value(const struct gl_conf *conf, const char *key)
{
    return gl_conf_line_value(gl_conf_find(conf, key), key);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/conf_file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/output.h"
#include "cli/text_file.h"

enum {
    MAX_FILES = 1000,
    MAX_DEPTH = 16
};

struct open_file {
    const char *path;
    struct gl_scanner scanner;
};

static const char *keep(struct gl_conf *conf, const char *text)
{
    return gl_need(gl_pool_string(&conf->pool, gl_span_of(text)));
}

static bool open_file(struct gl_conf *conf, const char *path, struct open_file *file,
                      struct gl_message *error)
{
    *file = (struct open_file){.path = keep(conf, path)};
    if (!gl_read_text(path, &file->scanner.unread, error))
        return false;
    file->scanner.buffer = gl_need(gl_pool_alloc(&conf->pool, file->scanner.unread.length + 2, 1));
    return true;
}

static struct gl_conf_line read_line(struct gl_conf *conf, struct open_file *file)
{
    struct gl_conf_line line = {.origin = {file->path, file->scanner.line}};
    struct gl_message ignored;
    struct gl_pair pair;
    enum gl_scanned scanned = GL_SCANNED_END;

    while ((scanned = gl_scan_pair(&file->scanner, &pair, &ignored)) != GL_SCANNED_END) {
        if (scanned == GL_SCANNED_ERROR)
            continue;
        line.pairs = gl_need(gl_pool_grow(&conf->pool, line.pairs, line.pair_count, sizeof pair));
        line.pairs[line.pair_count++] =
            (struct gl_pair){pair.line, keep(conf, pair.key), keep(conf, pair.value)};
    }
    return line;
}

static bool open_included(struct gl_conf *conf, const char *from, const char *name,
                          struct open_file *file, struct gl_message *error)
{
    const char *cluster = gl_conf_value(conf, "ClusterName");
    const char *mark = cluster ? strstr(name, "%c") : NULL;
    char *expanded = mark ? gl_format("%.*s%s%s", (int)(mark - name), name, cluster, mark + 2)
                          : gl_format("%s", name);
    char *path = gl_path_beside(from, expanded);
    bool opened = open_file(conf, path, file, error);

    free(path);
    free(expanded);
    return opened;
}

bool gl_conf_load(struct gl_conf *conf, const char *path, struct gl_message *error)
{
    struct open_file stack[MAX_DEPTH];
    size_t depth = 1;
    size_t files = 1;

    *conf = (struct gl_conf){0};
    if (!open_file(conf, path, &stack[0], error))
        return false;
    while (depth) {
        struct open_file *file = &stack[depth - 1];

        if (!gl_scan_line(&file->scanner)) {
            depth--;
            continue;
        }

        struct gl_conf_line line = read_line(conf, file);
        const char *included = gl_conf_line_value(&line, "Include");

        /* Slurm knows no wildcards, and passes over such a line. */
        if (included && strchr(included, '*'))
            continue;

        if (included && (depth == MAX_DEPTH || files++ == MAX_FILES))
            return gl_message_set(error, "%s:%u: over %d nested Include lines, or %d in all",
                                  file->path, line.origin.line, MAX_DEPTH - 1, MAX_FILES);
        if (included && !open_included(conf, path, included, &stack[depth++], error))
            return false;
        if (!included && line.pair_count) {
            conf->lines =
                gl_need(gl_pool_grow(&conf->pool, conf->lines, conf->line_count, sizeof line));
            conf->lines[conf->line_count++] = line;
        }
    }
    return true;
}

void gl_conf_clear(struct gl_conf *conf)
{
    gl_pool_free(&conf->pool);
    *conf = (struct gl_conf){0};
}

const char *gl_conf_line_value(const struct gl_conf_line *line, const char *key)
{
    for (size_t i = line ? line->pair_count : 0; i > 0; i--) {
        if (strcasecmp(line->pairs[i - 1].key, key) == 0)
            return line->pairs[i - 1].value;
    }
    return NULL;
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

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/conf/slurm_file.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "rules/conf/sources.h"

enum {
    MAX_FILES = 1000,
    MAX_DEPTH = 16
};

struct open_file {
    const char *path;
    struct gl_scanner scanner;
};

struct reader {
    struct gl_pool pool;
    struct gl_sources sources;
    const char *cluster_name;
    struct open_file stack[MAX_DEPTH];
    size_t depth;
    size_t files;
    struct gl_message *error;
};

static bool open_file(struct reader *reader, const char *path)
{
    struct gl_source source = {0};
    struct gl_message cause;

    if (!gl_sources_read(&reader->sources, path, false, &source, &cause))
        return gl_message_set(reader->error, "%s: %s", path, cause.text);

    char *buffer = gl_pool_alloc(&reader->pool, source.text.length + 2, 1);
    reader->stack[reader->depth++] =
        (struct open_file){source.path, {.unread = source.text, .buffer = buffer}};
    return buffer || gl_message_set(reader->error, "out of memory");
}

/* A relative name starts at the main file's folder, whichever file has it. */
static bool include(struct reader *reader, struct gl_origin origin, const char *name)
{
    const char *main_file = reader->stack[0].path;
    const char *slash = name[0] == '/' ? NULL : strrchr(main_file, '/');
    const char *mark = reader->cluster_name ? strstr(name, "%c") : NULL;
    char path[PATH_MAX];

    /* Slurm knows no wildcards, and passes over such a line. */
    if (strchr(name, '*'))
        return true;
    if (reader->depth == MAX_DEPTH || ++reader->files == MAX_FILES)
        return gl_message_set(reader->error, "%s:%u: over %d nested Include lines, or %d in all",
                              origin.file, origin.line, MAX_DEPTH - 1, MAX_FILES);
    if (snprintf(path, sizeof path, "%.*s%.*s%s%s", slash ? (int)(slash + 1 - main_file) : 0,
                 main_file, mark ? (int)(mark - name) : PATH_MAX, name,
                 mark ? reader->cluster_name : "", mark ? mark + 2 : "") >= PATH_MAX)
        return gl_message_set(reader->error, "%s:%u: the path is over %d characters", origin.file,
                              origin.line, PATH_MAX - 1);
    return open_file(reader, path);
}

static bool read_line(struct reader *reader, gl_conf_line_fn *each, void *context)
{
    struct open_file *file = &reader->stack[reader->depth - 1];
    struct gl_conf_line line = {.origin = {file->path, file->scanner.line}};
    struct gl_pool pool = {0};
    struct gl_message ignored;
    struct gl_pair pair;
    enum gl_scanned scanned = GL_SCANNED_END;
    bool read = true;

    while (read && (scanned = gl_scan_pair(&file->scanner, &pair, &ignored)) != GL_SCANNED_END)
        read = scanned == GL_SCANNED_ERROR || gl_conf_line_append(&line, &pair, 1, &pool);

    const char *included = read ? gl_conf_line_value(&line, "Include") : NULL;
    const char *cluster_name = read ? gl_conf_line_value(&line, "ClusterName") : NULL;
    if (cluster_name)
        reader->cluster_name = gl_pool_string(&reader->pool, gl_span_of(cluster_name));
    if (included)
        read = include(reader, line.origin, included);
    else if (!read || reader->pool.exhausted || (line.pair_count && !each(&line, context)))
        read = gl_message_set(reader->error, "out of memory");
    gl_pool_free(&pool);
    return read;
}

bool gl_slurm_file_read(const char *path, const char *cluster_name, gl_conf_line_fn *each,
                        void *context, struct gl_message *error)
{
    struct reader reader = {
        .sources.pool = &reader.pool, .cluster_name = cluster_name, .error = error};
    bool read = open_file(&reader, path);

    while (read && reader.depth) {
        if (gl_scan_line(&reader.stack[reader.depth - 1].scanner))
            read = read_line(&reader, each, context);
        else
            reader.depth--;
    }
    gl_pool_free(&reader.pool);
    return read;
}

const char *gl_conf_line_value(const struct gl_conf_line *line, const char *key)
{
    for (size_t i = line ? line->pair_count : 0; i > 0; i--) {
        if (strcasecmp(line->pairs[i - 1].key, key) == 0)
            return line->pairs[i - 1].value;
    }
    return NULL;
}

bool gl_conf_line_append(struct gl_conf_line *line, const struct gl_pair *pairs, size_t count,
                         struct gl_pool *pool)
{
    for (const struct gl_pair *pair = pairs; pair < pairs + count; pair++) {
        struct gl_pair copy = {pair->line, gl_pool_string(pool, gl_span_of(pair->key)),
                               gl_pool_string(pool, gl_span_of(pair->value))};
        struct gl_pair *grown = gl_pool_grow(pool, line->pairs, line->pair_count, sizeof copy);

        if (pool->exhausted)
            return false;
        line->pairs = grown;
        line->pairs[line->pair_count++] = copy;
    }
    return true;
}

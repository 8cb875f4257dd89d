/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/text_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "rules/sources.h"

bool gl_read_text(const char *path, struct gl_span *text, struct gl_message *error)
{
    static struct gl_pool pool;
    static struct gl_sources sources = {.pool = &pool};
    struct gl_source source;
    struct gl_message cause;

    if (!gl_sources_read(&sources, path, false, &source, &cause))
        return gl_message_set(error, "%s: %s", path, cause.text);
    *text = source.text;
    return true;
}

bool gl_file_is_absent(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

char *gl_path_beside(const char *file, const char *path)
{
    const char *slash = path[0] == '/' ? NULL : strrchr(file, '/');

    return gl_format("%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, path);
}

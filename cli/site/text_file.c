/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/site/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "rules/conf/sources.h"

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

bool gl_read_stdin(struct gl_span *text, struct gl_message *error)
{
    static char bytes[GL_RULES_MAX_BYTES + 1];

    *text = (struct gl_span){bytes, fread(bytes, 1, sizeof bytes, stdin)};
    if (ferror(stdin))
        return gl_message_set(error, "stdin: %s", strerror(errno));
    if (text->length == sizeof bytes)
        return gl_message_set(error, "stdin: too large: the limit is %d MiB", GL_RULES_MAX_MIB);
    return !memchr(bytes, '\0', text->length) ||
           gl_message_set(error, "stdin: it has NUL bytes, so it is UTF-16 or not text");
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

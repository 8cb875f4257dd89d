/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/conf/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * The packed text is stored across restarts and upgrades:
 *
 *     gpu-locality rules 1
 *     LENGTH            \
 *     PATH               | for each file
 *     LENGTH             |
 *     TEXT              /
 *     CHECKSUM of all that stands before it
 */
#define MAGIC "gpu-locality rules "
#define FORMAT "1"

enum {
    FIELD_OVERHEAD = sizeof "18446744073709551615\n\n" - 1
};

static bool check_encoding(struct gl_span text, struct gl_message *error)
{
    struct gl_span rest = text;

    if (gl_span_skip(&rest, "\xff\xfe") || gl_span_skip(&rest, "\xfe\xff"))
        return gl_message_set(error, "the file is UTF-16 or UTF-32; save it as UTF-8");
    if (memchr(text.start, '\0', text.length))
        return gl_message_set(error, "the file has NUL bytes, so it is UTF-16, damaged or not "
                                     "text; save it as UTF-8");
    return true;
}

static bool add(struct gl_sources *sources, struct gl_span path, struct gl_span text,
                struct gl_message *error)
{
    struct gl_source source = {gl_pool_string(sources->pool, path), text};
    struct gl_source *files =
        gl_pool_grow(sources->pool, sources->files, sources->count, sizeof *files);

    if (!source.path || !text.start || !files)
        return gl_message_set(error, "out of memory");
    if (!check_encoding(text, error))
        return false;
    sources->files = files;
    files[sources->count++] = source;
    return true;
}

static bool read_open_file(struct gl_pool *pool, int file, struct gl_span *text,
                           struct gl_message *error)
{
    struct stat status;

    if (fstat(file, &status) != 0)
        return gl_message_set(error, "cannot read the file: %m");
    if (!S_ISREG(status.st_mode))
        return gl_message_set(error, "%s, not a regular file",
                              S_ISDIR(status.st_mode) ? "a directory" : "a pipe or a device");
    if (status.st_size > GL_RULES_MAX_BYTES)
        return gl_message_set(error, "the file is too large: the limit is %d MiB",
                              GL_RULES_MAX_MIB);

    size_t room = (size_t)status.st_size + 1;
    char *bytes = gl_pool_alloc(pool, room, 1);
    if (!bytes)
        return gl_message_set(error, "out of memory");
    *text = (struct gl_span){bytes, 0};
    for (ssize_t got = 1; got != 0 && text->length < room; text->length += (size_t)got) {
        got = TEMP_FAILURE_RETRY(read(file, bytes + text->length, room - text->length));
        if (got < 0)
            return gl_message_set(error, "cannot read the file: %m");
    }
    return text->length == (size_t)status.st_size ||
           gl_message_set(error, "the file changed while it was read");
}

static bool read_file(struct gl_pool *pool, const char *path, bool optional, struct gl_span *text,
                      struct gl_message *error)
{
    /* Without O_NONBLOCK, opening a FIFO waits for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat link;

    if (file < 0 && errno == ENOENT && lstat(path, &link) == 0)
        return gl_message_set(error, "a link to a file that does not exist");
    if (file < 0 && errno == ENOENT && optional) {
        *text = gl_span_of("");
        return true;
    }
    if (file < 0)
        return gl_message_set(error, "cannot read the file: %m");
    bool is_read = read_open_file(pool, file, text, error);
    close(file);
    return is_read;
}

bool gl_sources_read(struct gl_sources *sources, const char *path, bool optional,
                     struct gl_source *source, struct gl_message *error)
{
    struct gl_span text = {0};

    for (size_t i = 0; i < sources->count; i++) {
        if (strcmp(sources->files[i].path, path) == 0) {
            *source = sources->files[i];
            return true;
        }
    }
    if (sources->is_unpacked)
        return gl_message_set(error, "the file is not among the saved rules");
    if (sources->opening)
        sources->opening(path, sources->context);
    if (!read_file(sources->pool, path, optional, &text, error) ||
        !add(sources, gl_span_of(path), text, error))
        return false;
    *source = sources->files[sources->count - 1];
    return true;
}

/* FNV-1a: it guards against damage, not against whoever can write the state folder. */
static void format_checksum(struct gl_span text, char line[GL_CHECKSUM_LINE + 1])
{
    static const uint64_t basis = 0xcbf29ce484222325;
    static const uint64_t prime = 0x100000001b3;
    uint64_t sum = basis;

    for (size_t i = 0; i < text.length; i++)
        sum = (sum ^ (unsigned char)text.start[i]) * prime;
    (void)snprintf(line, GL_CHECKSUM_LINE + 1, "%016" PRIx64 "\n", sum);
}

void gl_sources_seal(char *packed, size_t length)
{
    format_checksum((struct gl_span){packed, length}, packed + length);
}

static char *put_field(char *at, struct gl_span field)
{
    at += snprintf(at, FIELD_OVERHEAD, "%zu\n", field.length);
    return stpcpy(mempcpy(at, field.start, field.length), "\n");
}

struct gl_span gl_sources_pack(const struct gl_sources *sources)
{
    size_t room = sizeof MAGIC FORMAT "\n" + GL_CHECKSUM_LINE;

    for (size_t i = 0; i < sources->count; i++) {
        room += strlen(sources->files[i].path) + FIELD_OVERHEAD;
        room += sources->files[i].text.length + FIELD_OVERHEAD;
    }
    char *packed = gl_pool_alloc(sources->pool, room, 1);
    if (!packed)
        return (struct gl_span){0};

    char *at = stpcpy(packed, MAGIC FORMAT "\n");
    for (size_t i = 0; i < sources->count; i++)
        at = put_field(put_field(at, gl_span_of(sources->files[i].path)), sources->files[i].text);
    gl_sources_seal(packed, (size_t)(at - packed));
    return (struct gl_span){packed, (size_t)(at - packed) + GL_CHECKSUM_LINE};
}

static bool take_field(struct gl_span *rest, struct gl_span *field)
{
    uint64_t length = 0;

    if (!gl_span_number(gl_span_cut(rest, '\n'), GL_RULES_MAX_BYTES, &length) ||
        length >= rest->length)
        return false;
    *field = (struct gl_span){rest->start, length};
    *rest = (struct gl_span){rest->start + length, rest->length - length};
    return gl_span_skip(rest, "\n");
}

bool gl_sources_unpack(struct gl_sources *sources, struct gl_span packed, struct gl_message *error)
{
    static const char damaged[] = "truncated or damaged";
    struct gl_span rest = packed;
    char checksum[GL_CHECKSUM_LINE + 1];

    sources->is_unpacked = true;
    if (!gl_span_skip(&rest, MAGIC) || rest.length <= sizeof FORMAT + GL_CHECKSUM_LINE)
        return gl_message_set(error, damaged);
    if (!gl_span_skip(&rest, FORMAT "\n"))
        return gl_message_set(error, "in the format of another version of gpu-locality");
    rest.length -= GL_CHECKSUM_LINE;
    format_checksum((struct gl_span){packed.start, packed.length - GL_CHECKSUM_LINE}, checksum);
    if (memcmp(rest.start + rest.length, checksum, GL_CHECKSUM_LINE) != 0)
        return gl_message_set(error, damaged);

    while (rest.length) {
        struct gl_span path;
        struct gl_span text;

        if (sources->count > GL_RULES_MAX_FILES || !take_field(&rest, &path) ||
            !take_field(&rest, &text))
            return gl_message_set(error, damaged);
        text.start = gl_pool_string(sources->pool, text);
        if (!add(sources, path, text, error))
            return false;
    }
    return true;
}

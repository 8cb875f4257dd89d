/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void write_counts(struct gl_span type, const struct gl_socket_counts *counts, FILE *out)
{
    for (int socket = 0; socket <= GL_MAX_SOCKETS; socket++) {
        if (!counts->gpus[socket])
            continue;
        fprintf(out, ",gpu:%.*s%s%" PRIu64, GL_SPAN_ARGS(type), type.length ? ":" : "",
                counts->gpus[socket]);
        if (socket < GL_MAX_SOCKETS)
            fprintf(out, "(S:%d)", socket);
    }
}

const char *gl_layout_of(const char *gres, gl_count_gpus_fn *count, void *context,
                         struct gl_pool *pool)
{
    struct gl_span rest = gl_span_of(gres);
    struct gl_tres entry;
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    bool counted = out != NULL;

    while (counted && gl_tres_next(&rest, &entry) == GL_TRES_ENTRY) {
        struct gl_socket_counts counts = {0};

        counted = !gl_span_is(entry.name, "gpu") || count(&entry, context, &counts);
        write_counts(entry.type, &counts, out);
    }
    pool->exhausted |= !out || fclose(out) != 0 || !text;

    const char *layout =
        counted && text && length ? gl_pool_string(pool, gl_span_of(text + 1)) : NULL;
    free(text);
    return layout;
}

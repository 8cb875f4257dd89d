/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct gl_layout {
    FILE *out;
    struct gl_span type;
    uint64_t socket;
    uint64_t gpus; /* on that socket, and not yet written */
};

static void write_entry(struct gl_layout *layout)
{
    if (!layout->gpus)
        return;
    fprintf(layout->out, ",gpu:%.*s%s%" PRIu64, GL_SPAN_ARGS(layout->type),
            layout->type.length ? ":" : "", layout->gpus);
    if (layout->socket < GL_MAX_SOCKETS)
        fprintf(layout->out, "(S:%" PRIu64 ")", layout->socket);
    layout->gpus = 0;
}

void gl_layout_add(struct gl_layout *layout, uint64_t socket, uint64_t gpus)
{
    if (socket != layout->socket)
        write_entry(layout);
    layout->socket = socket;
    layout->gpus += gpus;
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
        struct gl_layout part = {.out = out, .type = entry.type};

        counted = !gl_span_is(entry.name, "gpu") || count(&entry, context, &part);
        write_entry(&part);
    }
    pool->exhausted |= !out || fclose(out) != 0 || !text;

    const char *layout =
        counted && text && length ? gl_pool_string(pool, gl_span_of(text + 1)) : NULL;
    free(text);
    return layout;
}

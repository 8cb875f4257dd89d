/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's or a node's GRES and TRES. Whatever is read lies inside the text, and reading ends. */
#include "rules/cluster/tres.h"
#include "tests/fuzz/fuzz.h"

static bool lies_in(struct gl_span part, struct gl_span whole)
{
    return !part.length ||
           (part.start >= whole.start && part.start + part.length <= whole.start + whole.length);
}

void gl_fuzz(char *text, size_t length)
{
    const struct gl_span whole = {text, length};
    struct gl_span rest = whole;
    struct gl_tres entry;

    for (size_t before = length; gl_tres_next(&rest, &entry) == GL_TRES_ENTRY;
         before = rest.length) {
        assert(rest.length < before && entry.name.length);
        assert(lies_in(rest, whole) && lies_in(entry.name, whole));
        assert(lies_in(entry.type, whole) && lies_in(entry.sockets, whole));
    }
}

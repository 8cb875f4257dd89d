/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tag found in any text lies inside it, and is the same after it is written and found again. */
#include <string.h>

#include "common/tag.h"
#include "tests/fuzz/fuzz.h"

void gl_fuzz(char *text, size_t length)
{
    struct gl_tag tag;
    struct gl_span place;
    struct gl_message first;
    struct gl_message again;

    if (!gl_tag_find(text, &tag, &place))
        return;
    assert(place.start >= text && place.start + place.length <= text + length);
    gl_tag_format(&tag, &first);
    assert(gl_tag_find(first.text, &tag, &place));
    assert(gl_span_is(place, first.text));
    gl_tag_format(&tag, &again);
    assert(strcmp(first.text, again.text) == 0);
}

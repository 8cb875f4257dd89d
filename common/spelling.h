/* SPDX-License-Identifier: GPL-2.0-or-later */
/* "Did you mean": the known name that is nearest to a mistyped one. */
#ifndef GL_COMMON_SPELLING_H
#define GL_COMMON_SPELLING_H

#include "common/message.h"
#include "common/span.h"

/* Start with only typed set, and offer every known name. */
struct gl_spelling {
    struct gl_span typed;
    struct gl_span nearest; /* no text while none is near enough */
    size_t distance;
};

void gl_spelling_offer(struct gl_spelling *spelling, struct gl_span known);

/* Appends '; did you mean "NAME"?', or returns false if no name was near. */
bool gl_spelling_suggest(const struct gl_spelling *spelling, struct gl_message *message);

#endif

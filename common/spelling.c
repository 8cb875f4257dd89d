/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/spelling.h"

#include <ctype.h>

#include "common/arithmetic.h"

enum {
    LONGEST_NAME = 48
};

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters to add, drop, change or swap with a neighbour. Letter case is free. */
static size_t edits_between(struct gl_span a, struct gl_span b)
{
    size_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1];

    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            edits[i][j] = gl_min(gl_min(edits[i - 1][j], edits[i][j - 1]) + 1,
                                 edits[i - 1][j - 1] + !alike(a.start[i - 1], b.start[j - 1]));
            if (i > 1 && j > 1 && alike(a.start[i - 1], b.start[j - 2]) &&
                alike(a.start[i - 2], b.start[j - 1]))
                edits[i][j] = gl_min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[a.length][b.length];
}

void gl_spelling_offer(struct gl_spelling *spelling, struct gl_span known)
{
    size_t tolerance = known.length / 3;
    size_t longer = gl_max(known.length, spelling->typed.length);

    if (longer > LONGEST_NAME || longer - gl_min(known.length, spelling->typed.length) > tolerance)
        return;
    size_t distance = edits_between(spelling->typed, known);
    if (distance <= tolerance && (!spelling->nearest.start || distance < spelling->distance)) {
        spelling->nearest = known;
        spelling->distance = distance;
    }
}

bool gl_spelling_suggest(const struct gl_spelling *spelling, struct gl_message *message)
{
    if (!spelling->nearest.start)
        return false;
    gl_message_append(message, "; did you mean \"%.*s\"?", GL_SPAN_ARGS(spelling->nearest));
    return true;
}

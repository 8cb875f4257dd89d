/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/cluster/constraint.h"

#include <string.h>

#include "common/span.h"

enum {
    MAX_DEPTH = 8
};

/* Slurm gives '&' and '|' no precedence: it works from left to right. */
struct level {
    bool value;
    bool is_or;
    bool negated;
};

static void combine(struct level *level, bool term)
{
    term = term != level->negated;
    level->value = level->is_or ? level->value || term : level->value && term;
    level->negated = false;
}

bool gl_constraint_admits(const char *constraint, const char *features, bool *uncertain)
{
    struct level levels[MAX_DEPTH] = {{.value = true}};
    size_t depth = 0;
    bool counted = strchr(constraint, '*') != NULL;

    if (strpbrk(constraint, "[*"))
        *uncertain = true;
    for (const char *at = constraint; *at && !counted; at++) {
        size_t length = strcspn(at, "&,|()[]!");

        if (length) {
            combine(&levels[depth], gl_span_in_list((struct gl_span){at, length}, features));
            at += length - 1;
        } else if (*at == '(' || *at == '[') {
            if (++depth == MAX_DEPTH)
                break;
            levels[depth] = (struct level){.value = true};
        } else if (*at == ')' || *at == ']') {
            if (depth-- == 0)
                break;
            combine(&levels[depth], levels[depth + 1].value);
        } else if (*at == '!') {
            levels[depth].negated = true;
        } else {
            levels[depth].is_or = *at == '|';
        }
    }
    if (depth)
        *uncertain = true;
    return depth || levels[0].value;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A --constraint and, on the next line, a node's features. */
#include <string.h>

#include "rules/cluster/constraint.h"
#include "rules/conf/rule.h"
#include "tests/fuzz/fuzz.h"

void gl_fuzz(char *text, size_t length)
{
    char *features = text;
    const char *constraint = strsep(&features, "\n");
    bool uncertain = false;
    bool admits_bare_node = gl_constraint_admits(constraint, "", &uncertain);
    bool admits = gl_constraint_admits(constraint, features ? features : "", &uncertain);

    /* Only a "!" can turn a node away for what it has. */
    assert(admits || !admits_bare_node || strchr(constraint, '!'));
    while (gl_next_feature(&constraint).length)
        assert(constraint <= text + length);
}

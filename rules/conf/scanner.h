/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The syntax that the rules file shares with slurm.conf: lines of Key=Value, and Include FILE. */
#ifndef GL_RULES_CONF_SCANNER_H
#define GL_RULES_CONF_SCANNER_H

#include "common/message.h"
#include "common/span.h"

/* What stands between a line and the one before it. */
enum gl_gap {
    GL_GAP_NONE,
    GL_GAP_PLAIN,       /* blank lines, or comments in words */
    GL_GAP_CONTINUED,   /* the last comment ends in a backslash */
    GL_GAP_RULE_ENDING, /* a Key=Value that is commented out, and has no backslash */
};

/* Start with only the first two set, or the first four. */
struct gl_scanner {
    struct gl_span unread; /* without NUL bytes */
    char *buffer;          /* two bytes longer than unread */
    /*
     * A backslash reaches over blank lines and comments, but not to a line that is no further
     * indented and either follows a commented-out ending or has a key for which this is true.
     * Without it, a backslash reaches only the very next line, as in slurm.conf.
     */
    bool (*begins_line)(struct gl_span key, void *context);
    void *context;

    unsigned line;       /* of the text, counting from 1 */
    struct gl_span rest; /* of that line, less its comment and its backslash */
    bool continued;
    enum gl_gap gap; /* before it */
    size_t indent;   /* of the first of the lines that backslashes join */
};

/* The strings are in the scanner's buffer until its next call. */
struct gl_pair {
    unsigned line;
    const char *key;
    const char *value;
};

enum gl_scanned {
    GL_SCANNED_PAIR,
    GL_SCANNED_ERROR, /* only the pair's line is set; the next pair can still be read */
    GL_SCANNED_END,   /* of the line */
};

/* Moves to the next line that is not blank or a comment. Returns false at the end of the text. */
bool gl_scan_line(struct gl_scanner *scanner);

enum gl_scanned gl_scan_pair(struct gl_scanner *scanner, struct gl_pair *pair,
                             struct gl_message *error);

/* Passes over what is left of the line. */
void gl_scan_rest(struct gl_scanner *scanner);

#endif

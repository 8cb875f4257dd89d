/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads what "sacct -P" prints, a job at a time. sacct escapes nothing, so a name, a constraint or
 * a command line may hold the delimiter, and a command line may go on for several lines.
 */
#ifndef GL_CLI_REPLAY_SACCT_H
#define GL_CLI_REPLAY_SACCT_H

#include <stdio.h>

#include "common/message.h"
#include "common/span.h"

enum gl_column {
    GL_COLUMN_JOB,
    GL_COLUMN_USER,
    GL_COLUMN_PARTITION,
    GL_COLUMN_REQUESTED,
    GL_COLUMN_ELAPSED,
    GL_COLUMN_FIRST_OPTIONAL,
    GL_COLUMN_ALLOCATED = GL_COLUMN_FIRST_OPTIONAL,
    GL_COLUMN_ACCOUNT,
    GL_COLUMN_QOS,
    GL_COLUMN_RESERVATION,
    GL_COLUMN_CONSTRAINTS,
    GL_COLUMN_TIME_LIMIT,
    GL_COLUMN_NAME,
    GL_COLUMN_SUBMIT_LINE,
    GL_COLUMN_COUNT
};

/* It lasts until the next is read. A NUL follows each field; one that the file lacks is empty. */
struct gl_row {
    uint64_t line;
    struct gl_span field[GL_COLUMN_COUNT];
    uint64_t elapsed;    /* seconds */
    uint32_t time_limit; /* minutes, or 0 */
};

enum gl_row_result {
    GL_ROW_JOB,
    GL_ROW_MALFORMED, /* the next can still be read */
    GL_ROW_FAILED,
    GL_ROW_END,
};

struct gl_sacct;

/* Reads the header. NULL, with the cause, if there is none or it lacks a required column. */
struct gl_sacct *gl_sacct_open(FILE *file, struct gl_message *error);
void gl_sacct_close(struct gl_sacct *sacct);

bool gl_sacct_has(const struct gl_sacct *sacct, enum gl_column column);

/* As sacct's --format spells it. */
const char *gl_column_name(enum gl_column column);

/* Passes over steps, blank lines and further headers. A cause does not name the line. */
enum gl_row_result gl_sacct_next(struct gl_sacct *sacct, struct gl_row *row,
                                 struct gl_message *error);

#endif

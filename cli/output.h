/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Results go to stdout, diagnostics to stderr, and nobody's text can steer the terminal. */
#ifndef GL_CLI_OUTPUT_H
#define GL_CLI_OUTPUT_H

#include <json.h>
#include <stdbool.h>

#include "cli/command.h"

/* Prints "gpu-locality: " and one line on stderr. */
void gl_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, and returns status. */
enum gl_exit gl_fail(enum gl_exit status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Whether stdout is a terminal that takes colour, and NO_COLOR is unset or empty. */
bool gl_use_colour(void);

/* A JSON string in which bytes that are not UTF-8 are U+FFFD. NULL gives JSON's null. */
struct json_object *gl_json_text(const char *text);

/* Prints the object on stdout, and releases it. */
void gl_print_json(struct json_object *object);

/* Returns its argument, or ends the command if that is NULL: for what only fails without memory. */
void *gl_need(void *memory) __attribute__((returns_nonnull));

/* asprintf that cannot fail. The caller frees the text. */
char *gl_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

#endif

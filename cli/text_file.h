/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a whole text file, within the limits that a rules file has. */
#ifndef GL_CLI_TEXT_FILE_H
#define GL_CLI_TEXT_FILE_H

#include "common/message.h"
#include "common/span.h"

/* The text has no NUL byte, and lasts as long as the command. An error names the file. */
bool gl_read_text(const char *path, struct gl_span *text, struct gl_message *error);

/* The same for stdin, which may be a pipe. Call it once. */
bool gl_read_stdin(struct gl_span *text, struct gl_message *error);

/* Whether it is certain that there is no such file, as opposed to one that is out of reach. */
bool gl_file_is_absent(const char *path);

/* A path as an Include line of the given file means it. The caller frees it. */
char *gl_path_beside(const char *file, const char *path);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One line for a user or a log. Filling one cannot fail, and it is safe to print. */
#ifndef GL_COMMON_MESSAGE_H
#define GL_COMMON_MESSAGE_H

#include <stdbool.h>

enum {
    GL_MESSAGE_MAX = 512
};

struct gl_message {
    char text[GL_MESSAGE_MAX];
};

/*
 * Both cut what does not fit, and turn control characters into '?'.
 * gl_message_set returns false, so that a failing function can end with it.
 * "cold" keeps the code that words a message out of the way of jobs that need none.
 */
bool gl_message_set(struct gl_message *message, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));
void gl_message_append(struct gl_message *message, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));

#endif

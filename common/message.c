/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    ASCII_DELETE = 0x7f,
    UTF8_C1_LEAD = 0xc2,
    C1_FIRST = 0x80,
    C1_LAST = 0x9f
};

__attribute__((format(printf, 3, 0))) static void write_at(struct gl_message *message, size_t at,
                                                           const char *format, va_list args)
{
    (void)vsnprintf(message->text + at, sizeof message->text - at, format, args);
    for (unsigned char *c = (unsigned char *)message->text + at; *c; c++) {
        if (*c == UTF8_C1_LEAD && c[1] >= C1_FIRST && c[1] <= C1_LAST)
            c[0] = c[1] = '?';
        else if (*c < ' ' || *c == ASCII_DELETE)
            *c = '?';
    }
}

bool gl_message_set(struct gl_message *message, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_at(message, 0, format, args);
    va_end(args);
    return false;
}

void gl_message_append(struct gl_message *message, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_at(message, strlen(message->text), format, args);
    va_end(args);
}

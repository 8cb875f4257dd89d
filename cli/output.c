/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output.h"

#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"

__attribute__((format(printf, 1, 0))) static void complain(const char *format, va_list args)
{
    char raw[GL_MESSAGE_MAX];
    struct gl_message line;

    (void)vsnprintf(raw, sizeof raw, format, args);
    gl_message_set(&line, "%s", raw);
    (void)fprintf(stderr, "gpu-locality: %s\n", line.text);
}

void gl_warn(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    complain(format, args);
    va_end(args);
}

enum gl_exit gl_fail(enum gl_exit status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    complain(format, args);
    va_end(args);
    return status;
}

bool gl_use_colour(void)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");

    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && terminal &&
           strcmp(terminal, "dumb") != 0;
}

/* json-c copies bytes as they are, and a reader of JSON may refuse the whole for one bad byte. */
struct json_object *gl_json_text(const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";

    if (!text)
        return NULL;

    size_t left = strlen(text);
    size_t room = left * sizeof replacement;
    char *clean = gl_need(calloc(room + 1, 1));
    char *from = (char *)text;
    char *to = clean;
    static iconv_t check; /* kept, since a report has many thousands of strings */

    if (!check)
        check = iconv_open("UTF-8", "UTF-8");
    while (iconv(check, &from, &left, &to, &room) == (size_t)-1) {
        to = stpcpy(to, replacement);
        room -= strlen(replacement);
        from++;
        left--;
    }

    struct json_object *string = gl_need(json_object_new_string(clean));

    free(clean);
    return string;
}

void gl_print_json(struct json_object *object)
{
    const int style =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

    puts(json_object_to_json_string_ext(object, style));
    json_object_put(object);
}

void *gl_need(void *memory)
{
    if (!memory)
        exit(gl_fail(GL_EXIT_TROUBLE, "out of memory"));
    return memory;
}

char *gl_format(const char *format, ...)
{
    char *text = NULL;
    va_list args;

    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return gl_need(length < 0 ? NULL : text);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The findings of "doctor". They are kept as JSON, and the text for people is made from that. */
#include <stdarg.h>
#include <stdio.h>

#include "cli/doctor/doctor.h"
#include "cli/output.h"
#include "cli/site/files.h"

__attribute__((format(printf, 1, 0))) static struct json_object *text_of(const char *format,
                                                                         va_list args)
{
    char raw[GL_MESSAGE_MAX];
    struct gl_message text;

    (void)vsnprintf(raw, sizeof raw, format, args);
    gl_message_set(&text, "%s", raw);
    return gl_json_text(text.text);
}

static struct json_object *last_finding(const struct gl_doctor *doctor)
{
    return json_object_array_get_idx(doctor->findings,
                                     json_object_array_length(doctor->findings) - 1);
}

void gl_doctor_find(struct gl_doctor *doctor, const char *check, struct gl_origin place,
                    const char *format, ...)
{
    struct json_object *finding = gl_need(json_object_new_object());
    va_list args;

    json_object_object_add(finding, "check", gl_json_text(check));
    json_object_object_add(finding, "file", gl_json_text(place.file));
    json_object_object_add(finding, "line", place.line ? json_object_new_int64(place.line) : NULL);
    va_start(args, format);
    json_object_object_add(finding, "problem", text_of(format, args));
    va_end(args);
    json_object_object_add(finding, "fix", gl_need(json_object_new_array()));
    json_object_object_add(finding, "action", NULL);
    json_object_array_add(doctor->findings, finding);
}

void gl_doctor_line(struct gl_doctor *doctor, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    json_object_array_add(json_object_object_get(last_finding(doctor), "fix"),
                          text_of(format, args));
    va_end(args);
}

void gl_doctor_action(struct gl_doctor *doctor, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    json_object_object_add(last_finding(doctor), "action", text_of(format, args));
    va_end(args);
}

void gl_doctor_skip(struct gl_doctor *doctor, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    json_object_array_add(doctor->unchecked, text_of(format, args));
    va_end(args);
}

struct gl_origin gl_doctor_place(const struct gl_doctor *doctor, const char *key)
{
    const struct gl_conf_line *line = gl_conf_find(&doctor->slurm_conf, key);

    return line ? line->origin : (struct gl_origin){gl_slurm_conf_path(), 0};
}

static const char *member(struct json_object *finding, const char *key)
{
    return json_object_get_string(json_object_object_get(finding, key));
}

static void print_finding(struct json_object *finding)
{
    struct json_object *fix = json_object_object_get(finding, "fix");
    size_t lines = json_object_array_length(fix);
    const char *line = member(finding, "line");
    struct gl_message place = {""};

    if (member(finding, "file"))
        gl_message_set(&place, "%s%s%s: ", member(finding, "file"), line ? ":" : "",
                       line ? line : "");
    printf("%s%s\n", place.text, member(finding, "problem"));
    for (size_t i = 0; i < lines; i++)
        printf("  %-6s %s\n", i ? "" : (line ? "write:" : "add:"),
               json_object_get_string(json_object_array_get_idx(fix, i)));
    if (member(finding, "action"))
        printf("  %-6s %s\n", lines ? "then:" : "fix:", member(finding, "action"));
    putchar('\n');
}

void gl_doctor_print(const struct gl_doctor *doctor)
{
    size_t count = json_object_array_length(doctor->findings);

    for (size_t i = 0; i < count; i++)
        print_finding(json_object_array_get_idx(doctor->findings, i));
    for (size_t i = 0; i < json_object_array_length(doctor->unchecked); i++)
        printf("Not checked: %s\n",
               json_object_get_string(json_object_array_get_idx(doctor->unchecked, i)));
    if (count)
        printf("gpu-locality: %zu finding%s\n", count, count == 1 ? "" : "s");
    else
        puts("gpu-locality: no findings");
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit/rules_folder.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static char folder[PATH_MAX];
static char errors[4096];
static size_t errors_length;

int gl_folder_enter(void **state)
{
    const char *scratch = getenv("TMPDIR");

    (void)state;
    snprintf(folder, sizeof folder, "%s/gl-rules-XXXXXX", scratch ? scratch : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int gl_folder_leave(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void gl_folder_write(const char *path, struct gl_span bytes)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    assert_int_equal(fwrite(bytes.start, 1, bytes.length, file), bytes.length);
    assert_int_equal(fclose(file), 0);
}

void gl_folder_report(const char *error, void *context)
{
    (void)context;
    if (errors_length + strlen(error) + 1 < sizeof errors)
        errors_length += (size_t)sprintf(errors + errors_length, "%s\n", error);
}

const char *gl_folder_errors(void)
{
    errors[errors_length] = '\0';
    errors_length = 0;
    return errors;
}

struct gl_rules *gl_folder_load(const char *text)
{
    gl_folder_write("conf", gl_span_of(text));
    return gl_rules_load("conf", gl_folder_report, NULL);
}

struct gl_rules *gl_folder_load_valid(const char *text)
{
    struct gl_rules *rules = gl_folder_load(text);

    assert_string_equal(gl_folder_errors(), "");
    assert_non_null(rules);
    return rules;
}

void gl_folder_expect_error(const struct gl_rules *rules, const char *expected)
{
    const char *reported = gl_folder_errors();

    if (!strstr(reported, expected))
        assert_string_equal(reported, expected);
    assert_null(rules);
}

const char *gl_settings_text(const struct gl_settings *settings)
{
    static struct gl_message text;
    char buffer[GL_OPTION_TEXT_MAX];

    text.text[0] = '\0';
    for (enum gl_setting setting = 0; setting < GL_SETTING_COUNT; setting++) {
        if (settings->origin[setting])
            gl_message_append(&text, "%s%s=%s", text.text[0] ? " " : "", gl_setting_name(setting),
                              gl_setting_format(settings, setting, buffer));
    }
    return text.text;
}

struct gl_subject gl_plain_job(void)
{
    static const struct gl_request request = {.uid = 1000};
    static const struct gl_form form = {.wants_gpus = true, .gpus = 2, .min_nodes = 1};
    static const struct gl_span type = {"a100", 4};

    return (struct gl_subject){.request = &request,
                               .form = &form,
                               .partition = "gpu",
                               .gpu_types = &type,
                               .gpu_type_count = 1,
                               .gpus_on_node = 2};
}

const char *gl_plain_job_settings(struct gl_rules *rules)
{
    struct gl_subject job = gl_plain_job();
    struct gl_settings settings;
    struct gl_message message;

    if (gl_rules_apply(rules, &job, &settings, &message) != GL_RULES_SET)
        assert_string_equal(message.text, "no refusal and no failure");
    return gl_settings_text(&settings);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/fuzz/rules_input.h"

#include <pwd.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

/* The host's name service would take most of the time, and be asked for a million odd names. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getpwnam_r(const char *name, struct passwd *entry, char *buffer, size_t size,
               struct passwd **found)
{
    (void)buffer;
    (void)size;
    *entry = (struct passwd){0};
    *found = strcmp(name, "root") == 0 ? entry : NULL;
    return 0;
}

static void count_error(const char *error, void *errors)
{
    gl_fuzz_check_message(error);
    ++*(size_t *)errors;
}

static void apply(struct gl_rules *rules)
{
    static const struct gl_request request = {.account = "a", .qos = "q", .constraint = "x&y"};
    static const struct gl_form form = {.wants_gpus = true, .gpus = 2, .min_nodes = 1};
    static const struct gl_shape shape = {.sockets = 2, .cpus = 16, .gpus = 4};
    static const struct gl_node_set sets = {.shape = &shape, .nodes = 2};
    static const struct gl_span type = {"t4", 2};
    static const struct gl_subject job = {.request = &request,
                                          .form = &form,
                                          .partition = "gpu",
                                          .gpu_types = &type,
                                          .gpu_type_count = 1,
                                          .gpus_on_node = 2,
                                          .sets = &sets,
                                          .set_count = 1};
    struct gl_settings settings;
    struct gl_message message;

    if (gl_rules_apply(rules, &job, &settings, &message) != GL_RULES_SET)
        gl_fuzz_check_message(message.text);
    for (enum gl_setting setting = 0; setting < GL_SETTING_COUNT; setting++) {
        struct gl_settings again = {0};
        char buffer[GL_OPTION_TEXT_MAX];

        if (settings.origin[setting])
            assert(gl_setting_parse(&again, setting, gl_setting_format(&settings, setting, buffer),
                                    &message));
        assert(again.value[setting] == settings.value[setting]);
    }
}

void gl_fuzz_packed_rules(struct gl_span packed)
{
    size_t errors = 0;
    struct gl_rules *rules = gl_rules_unpack(packed, count_error, &errors);

    assert(!rules == (errors > 0));
    if (!rules)
        return;
    apply(rules);

    struct gl_rules *again = gl_rules_unpack(gl_rules_pack(rules), count_error, &errors);
    /* A Lua file near its budget of time may load once and not twice. */
    assert(again ? gl_span_equal(gl_rules_pack(rules), gl_rules_pack(again))
                 : gl_rules_file(rules, 1) != NULL);
    gl_rules_destroy(again);
    gl_rules_destroy(rules);
}

void gl_fuzz_rules_files(struct gl_source *files, size_t count)
{
    struct gl_pool pool = {0};
    struct gl_sources sources = {.pool = &pool, .count = count, .files = files};

    gl_fuzz_packed_rules(gl_sources_pack(&sources));
    gl_pool_free(&pool);
}

struct gl_rules *gl_fuzz_rules(struct gl_span text)
{
    struct gl_pool pool = {0};
    struct gl_sources one = {.pool = &pool, .count = 1, .files = &(struct gl_source){"conf", text}};
    struct gl_rules *rules =
        text.length ? gl_rules_unpack(gl_sources_pack(&one), count_error, &(size_t){0}) : NULL;

    gl_pool_free(&pool);
    return rules;
}

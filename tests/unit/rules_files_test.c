/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files behind the rules: Include, limits, files that cannot be read, and the packed form. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rules/conf/reader.h"
#include "tests/unit/failing_allocation.h"
#include "tests/unit/rules_folder.h"

static struct gl_rules *load(const char *path)
{
    return gl_rules_load(path, gl_folder_report, NULL);
}

static struct gl_rules *unpack(const char *start, size_t length)
{
    return gl_rules_unpack((struct gl_span){start, length}, gl_folder_report, NULL);
}

static void write_repeated(const char *path, const char *line, size_t times)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    while (times--)
        fputs(line, file);
    assert_int_equal(fclose(file), 0);
}

static void a_missing_or_empty_file_means_no_rules(void **state)
{
    static const char *const rows[] = {"absent", "empty", "comments"};

    (void)state;
    gl_folder_write("empty", gl_span_of(""));
    gl_folder_write("comments", gl_span_of("# none\n\n"));
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_rules *rules = load(rows[i]);

        assert_non_null(rules);
        assert_true(gl_rules_empty(rules));
        assert_string_equal(gl_plain_job_settings(rules), "");
        gl_rules_destroy(rules);
    }
}

static void a_file_that_is_there_but_cannot_be_read_is_an_error(void **state)
{
    static const char *const rows[][2] = {
        {"fifo", "fifo: a pipe or a device, not a regular file"},
        {".", ".: a directory, not a regular file"},
        {"dangling", "dangling: a link to a file that does not exist"},
        {"circle", "circle: cannot read the file: Too many levels"},
        {"wide", "wide: the file has NUL bytes, so it is UTF-16"},
    };

    (void)state;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_int_equal(symlink("nowhere", "dangling"), 0);
    assert_int_equal(symlink("circle", "circle"), 0);
    gl_folder_write("wide", (struct gl_span){"M\0o\0d\0e\0", 8});
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct gl_message include;

        gl_folder_expect_error(load(rows[i][0]), rows[i][1]);
        gl_message_set(&include, "Include %s", rows[i][0]);
        gl_folder_expect_error(gl_folder_load(include.text), rows[i][1]);
    }
}

static void an_include_stands_in_its_place_and_starts_at_the_main_files_folder(void **state)
{
    (void)state;
    assert_int_equal(mkdir("etc", 0700) | mkdir("etc/more", 0700), 0);
    gl_folder_write("etc/main",
                    gl_span_of("CpusPerGpu=1 MemPerGpu=1\nINCLUDE more/a\nMemPerGpu=3"));
    gl_folder_write("etc/more/a", gl_span_of("include=\"b c\" # beside main\n"));
    gl_folder_write("etc/b c", gl_span_of("\nCpusPerGpu=2 MemPerGpu=2"));
    struct gl_rules *rules = load("etc/main");
    assert_non_null(rules);
    assert_string_equal(gl_plain_job_settings(rules), "CpusPerGpu=2 MemPerGpu=3");
    assert_string_equal(gl_rules_line(rules, 1)->origin.file, "etc/b c");
    assert_int_equal(gl_rules_line(rules, 1)->origin.line, 2);
    assert_string_equal(gl_rules_file(rules, 0), "etc/main");
    assert_string_equal(gl_rules_file(rules, 2), "etc/b c");
    assert_null(gl_rules_file(rules, 3));
    gl_rules_destroy(rules);
}

static void a_wrong_include_is_told_at_its_line(void **state)
{
    static const char *const rows[][2] = {
        {"Include absent", "conf:1: absent: cannot read the file: No such file"},
        {"Include conf", "conf:1: Include loop: conf is already being read"},
        {"Include ./conf", "Include loop"},
        {"Include back", "back:2: Include loop: conf"},
        {"Include", "conf:1: Include has no value"},
        {"Gpus=1 Include back", "conf:1: Include needs a line of its own"},
    };

    (void)state;
    gl_folder_write("back", gl_span_of("\nInclude conf"));
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        gl_folder_expect_error(gl_folder_load(rows[i][0]), rows[i][1]);
}

/* Files 0 to depth, of which each but the last includes the next so many times. */
static struct gl_rules *load_chain(int depth, size_t times)
{
    struct gl_message path;
    struct gl_message line;

    for (int level = 0; level <= depth; level++) {
        gl_message_set(&path, "%d", level);
        snprintf(line.text, sizeof line.text, "Include %d\n", level + 1);
        write_repeated(path.text, line.text, level < depth ? times : 0);
    }
    return load("0");
}

static void expect_valid(struct gl_rules *rules)
{
    assert_string_equal(gl_folder_errors(), "");
    assert_non_null(rules);
    gl_rules_destroy(rules);
}

static void each_limit_can_be_reached_and_not_passed(void **state)
{
    (void)state;
    expect_valid(load_chain(GL_RULES_MAX_DEPTH, 1));
    gl_folder_expect_error(load_chain(GL_RULES_MAX_DEPTH + 1, 1), "the limit is 16 levels");
    expect_valid(load_chain(1, GL_RULES_MAX_FILES));
    gl_folder_expect_error(load_chain(GL_RULES_MAX_DEPTH, 10), "the limit is 1000 included files");
    write_repeated("long", "Mode=off\n", GL_RULES_MAX_LINES);
    expect_valid(load("long"));
    gl_folder_expect_error(gl_folder_load("Include long"), "long:50000: too large");
    write_repeated("big", "#23\n", GL_RULES_MAX_BYTES / 4);
    expect_valid(load("big"));
    gl_folder_expect_error(gl_folder_load("Include big"), "the limit is 4 MiB, over all files");
    assert_int_equal(truncate("big", GL_RULES_MAX_BYTES + 1), 0);
    gl_folder_expect_error(load("big"), "big: the file is too large: the limit is 4 MiB");
}

static void count_error(const char *error, void *count)
{
    (void)error;
    ++*(size_t *)count;
}

static void a_line_of_endless_errors_is_given_up(void **state)
{
    size_t count = 0;

    (void)state;
    write_repeated("junk", "a=1 ", GL_RULES_MAX_BYTES / 4);
    assert_null(gl_rules_load("junk", count_error, &count));
    assert_int_equal(count, GL_RULES_MAX_ERRORS + 1);
}

static struct gl_rules *load_with_part(const char *part)
{
    gl_folder_write("part", gl_span_of(part));
    return gl_folder_load_valid("Mode=audit\nInclude part\n");
}

/* Controllers have this text in their state folders: it must stay readable. */
static const char stored[] = "gpu-locality rules 1\n"
                             "4\nconf\n24\nMode=audit\nInclude part\n\n"
                             "4\npart\n12\nCpusPerGpu=4\n"
                             "1e17049f538d027c\n";

static void packed_rules_need_no_file_and_keep_their_format(void **state)
{
    struct gl_rules *loaded = load_with_part("CpusPerGpu=4");
    struct gl_rules *edited = load_with_part("CpusPerGpu=5");

    (void)state;
    assert_string_equal(gl_rules_pack(loaded).start, stored);
    assert_int_equal(unlink("conf"), 0);
    struct gl_rules *unpacked = unpack(stored, strlen(stored));
    assert_non_null(unpacked);
    assert_string_equal(gl_plain_job_settings(unpacked), "Mode=audit CpusPerGpu=4");
    assert_string_equal(gl_rules_pack(unpacked).start, stored);
    assert_string_not_equal(gl_rules_pack(edited).start, stored);
    gl_rules_destroy(loaded);
    gl_rules_destroy(edited);
    gl_rules_destroy(unpacked);
}

static void packed_rules_that_are_cut_short_or_changed_anywhere_are_refused(void **state)
{
    char damaged[sizeof stored];

    (void)state;
    for (size_t at = 0; at < strlen(stored); at++) {
        gl_folder_expect_error(unpack(stored, at), "the saved rules: truncated or damaged");
        memcpy(damaged, stored, sizeof stored);
        damaged[at] ^= 1;
        gl_folder_expect_error(unpack(damaged, strlen(stored)), "the saved rules: ");
    }
    memcpy(damaged, stored, sizeof stored);
    *strchr(damaged, '1') = '2';
    gl_folder_expect_error(unpack(damaged, strlen(stored)), "another version");
}

static void expect_all_or_nothing(struct gl_rules *rules, const char *settings)
{
    if (gl_allocation_failed()) {
        gl_folder_expect_error(rules, "out of memory");
        return;
    }
    assert_string_equal(gl_plain_job_settings(rules), settings);
    gl_rules_destroy(rules);
}

static void try_loading(void *settings)
{
    expect_all_or_nothing(load("conf"), settings);
}

static void try_unpacking(void *settings)
{
    expect_all_or_nothing(unpack(stored, strlen(stored)), settings);
}

static void without_memory_there_are_no_rules_rather_than_some(void **state)
{
    (void)state;
    gl_rules_destroy(load_with_part("PartitionName=a,gpu User=1000 CpusPerGpu=4\nGpus=9 Mode=off\n"
                                    "NodeName=a GpusPerSocket=1\nNodeName=b GpusPerSocket=2\n"));
    gl_fail_each_allocation(try_loading, "Mode=audit CpusPerGpu=4");
    gl_fail_each_allocation(try_unpacking, "Mode=audit CpusPerGpu=4");
#ifdef GL_HAVE_LUA
    gl_folder_write("f.lua", gl_span_of("function gpu_locality() return {CpusPerGpu = 4} end"));
    gl_rules_destroy(load_with_part("LuaRules=f.lua"));
    gl_fail_each_allocation(try_loading, "Mode=audit CpusPerGpu=4");
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_or_empty_file_means_no_rules),
        cmocka_unit_test(a_file_that_is_there_but_cannot_be_read_is_an_error),
        cmocka_unit_test(an_include_stands_in_its_place_and_starts_at_the_main_files_folder),
        cmocka_unit_test(a_wrong_include_is_told_at_its_line),
        cmocka_unit_test(each_limit_can_be_reached_and_not_passed),
        cmocka_unit_test(a_line_of_endless_errors_is_given_up),
        cmocka_unit_test(packed_rules_need_no_file_and_keep_their_format),
        cmocka_unit_test(packed_rules_that_are_cut_short_or_changed_anywhere_are_refused),
        cmocka_unit_test(without_memory_there_are_no_rules_rather_than_some),
    };

    return cmocka_run_group_tests(tests, gl_folder_enter, gl_folder_leave);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/rules_watch.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "job_submit/slurmctld.h"
#include "job_submit/state_file.h"
#include "tests/unit/failing_allocation.h"
#include "tests/unit/rules_folder.h"

#define SAVED "state/" GL_SAVED_RULES_FILE_NAME
#define CAP "MaxCpusPerGpu=16"

/* Of half a second each. A poll comes up to one later than the edit, and takes time itself. */
enum {
    POLLS_FOR_AN_EDIT = 7,
    POLLS_IN_A_MINUTE = 120
};

struct controller {
    struct gl_rules_watch *watch;
    struct gl_rules *rules;
    bool standby;
    int reloads;
};

static long polls;
static struct timespec wall_clock;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    *time =
        clock == CLOCK_REALTIME ? wall_clock : (struct timespec){polls / 2, polls % 2 * 500000000};
    return 0;
}

void slurm_info(const char *format, ...)
{
    (void)format;
}

void slurm_error(const char *format, ...)
{
    char line[2 * GL_MESSAGE_MAX];
    va_list arguments;

    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized) */
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    gl_folder_report(line, NULL);
}

static void edit(const char *path, const char *text)
{
    struct stat status;

    /* A size or a time may well be as before, since the test runs within a few clock ticks. */
    gl_folder_write("saving", gl_span_of(text));
    assert_int_equal(rename("saving", path), 0);
    assert_int_equal(stat(path, &status), 0);
    wall_clock = status.st_ctim;
}

static struct controller start(void)
{
    struct controller controller = {0};

    controller.watch = gl_rules_watch_start("conf", "state", &controller.rules);
    return controller;
}

static void run(struct controller *controller, int count)
{
    while (count--) {
        polls++;
        struct gl_rules *rules = gl_rules_watch_poll(controller->watch, !controller->standby);
        if (rules) {
            gl_rules_destroy(controller->rules);
            controller->rules = rules;
            controller->reloads++;
        }
    }
}

static void shut_down(struct controller *controller)
{
    gl_rules_watch_stop(controller->watch);
    gl_rules_destroy(controller->rules);
}

static void restart(struct controller *controller)
{
    shut_down(controller);
    *controller = start();
}

static const char *settings(const struct controller *controller)
{
    return controller->rules ? gl_plain_job_settings(controller->rules) : "no rules";
}

static int start_with_a_cap(void **state)
{
    static struct controller controller;

    mkdir("state", 0700);
    unlink(SAVED);
    unlink("part");
    edit("conf", CAP);
    wall_clock.tv_sec += 60;
    controller = start();
    run(&controller, 1);
    gl_folder_errors();
    *state = &controller;
    return strcmp(settings(&controller), CAP);
}

static int stop_controller(void **state)
{
    shut_down(*state);
    return 0;
}

static void an_edit_takes_effect_once_and_in_time(void **state)
{
    struct controller *controller = *state;

    edit("conf", "CpusPerGpu=2");
    run(controller, POLLS_FOR_AN_EDIT);
    assert_string_equal(settings(controller), "CpusPerGpu=2");
    edit("conf", "CpusPerGpu=2");
    run(controller, POLLS_IN_A_MINUTE);
    assert_int_equal(controller->reloads, 1);
    assert_string_equal(gl_folder_errors(), "");
}

static void a_file_that_is_missing_empty_or_cut_short_for_two_seconds_lifts_no_cap(void **state)
{
    struct controller *controller = *state;

    assert_int_equal(unlink("conf"), 0);
    run(controller, 5);
    edit("conf", "");
    run(controller, 5);
    edit("conf", "MaxCpusPerGpu=1");
    run(controller, 5);
    edit("conf", CAP);
    run(controller, POLLS_IN_A_MINUTE);
    assert_int_equal(controller->reloads, 0);
}

static void a_broken_edit_is_logged_once_and_outlasts_a_restart(void **state)
{
    struct controller *controller = *state;

    edit("conf", "\nMode");
    run(controller, POLLS_FOR_AN_EDIT);
    assert_non_null(strstr(gl_folder_errors(), "gpu-locality: conf:2: "));
    run(controller, POLLS_IN_A_MINUTE);
    assert_string_equal(gl_folder_errors(), "");
    restart(controller);
    assert_string_equal(settings(controller), CAP);
    assert_non_null(strstr(gl_folder_errors(), "the last good rules stay in force"));
}

static void a_file_that_only_the_broken_edit_names_is_followed(void **state)
{
    struct controller *controller = *state;

    edit("conf", "Include part");
    run(controller, POLLS_FOR_AN_EDIT);
    assert_string_equal(settings(controller), CAP);
    edit("part", "CpusPerGpu=2");
    run(controller, POLLS_FOR_AN_EDIT);
    assert_string_equal(settings(controller), "CpusPerGpu=2");
}

static void a_start_in_mid_save_has_the_saved_rules_until_the_file_stands_still(void **state)
{
    struct controller *controller = *state;

    edit("conf", "");
    restart(controller);
    run(controller, 4);
    assert_string_equal(settings(controller), CAP);
    run(controller, 2);
    assert_string_equal(settings(controller), "");
    edit("conf", "Mode");
    restart(controller);
    assert_string_equal(settings(controller), "");
}

static void a_first_start_has_the_rules_of_a_file_that_is_new(void **state)
{
    struct controller *controller = *state;

    assert_int_equal(unlink(SAVED), 0);
    edit("conf", "CpusPerGpu=2");
    restart(controller);
    assert_string_equal(settings(controller), "CpusPerGpu=2");
    run(controller, 1);
    edit("conf", "Mode");
    run(controller, POLLS_FOR_AN_EDIT);
    assert_non_null(strstr(gl_folder_errors(), "the last good rules stay in force"));
    restart(controller);
    assert_string_equal(settings(controller), "CpusPerGpu=2");
}

static void a_backup_writes_nothing_and_takes_over_the_last_good_rules(void **state)
{
    struct controller *primary = *state;
    struct controller backup = start();

    backup.standby = true;
    assert_int_equal(unlink(SAVED), 0);
    run(&backup, POLLS_FOR_AN_EDIT);
    assert_int_not_equal(access(SAVED, F_OK), 0);
    edit("conf", "CpusPerGpu=2");
    run(primary, POLLS_FOR_AN_EDIT);
    edit("conf", "Mode");
    run(&backup, 1);
    assert_string_equal(settings(&backup), "CpusPerGpu=2");
    edit("conf", "CpusPerGpu=3");
    run(primary, POLLS_FOR_AN_EDIT);
    edit("conf", "Mode=");
    backup.standby = false;
    run(&backup, 1);
    assert_string_equal(settings(&backup), "CpusPerGpu=3");
    shut_down(&backup);
}

static void damaged_saved_rules_are_logged_and_replaced(void **state)
{
    struct controller *controller = *state;

    edit(SAVED, "gpu-locality rules 1\n4\nconf\n");
    edit("conf", "Mode");
    restart(controller);
    assert_string_equal(settings(controller), "no rules");
    assert_non_null(strstr(gl_folder_errors(), SAVED " is of no use"));
    edit("conf", CAP);
    run(controller, POLLS_FOR_AN_EDIT);
    edit("conf", "Mode");
    restart(controller);
    assert_string_equal(settings(controller), CAP);
}

static void a_failed_save_is_logged_once_and_tried_again(void **state)
{
    struct controller *controller = *state;

    assert_int_equal(rename("state", "away"), 0);
    edit("conf", "CpusPerGpu=2");
    run(controller, POLLS_IN_A_MINUTE);
    assert_string_equal(gl_folder_errors(), "gpu-locality: cannot save the rules in state: "
                                            "No such file or directory; trying on\n");
    assert_int_equal(rename("away", "state"), 0);
    run(controller, POLLS_FOR_AN_EDIT);
    edit("conf", "Mode");
    restart(controller);
    assert_string_equal(settings(controller), "CpusPerGpu=2");
}

static void a_write_that_does_not_fit_leaves_the_old_file_and_no_other(void **state)
{
    struct rlimit limit;
    size_t length = 0;

    (void)state;
    assert_true(gl_state_write("state", "file", gl_span_of("old")));
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, limit.rlim_max});
    bool written = gl_state_write("state", "file", gl_span_of("too long"));
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_false(written);
    char *text = gl_state_read("state", "file", &length);
    assert_string_equal(text, "old");
    assert_int_equal(length, 3);
    assert_int_not_equal(access("state/file.new", F_OK), 0);
    free(text);
}

static void edit_and_recover(void *context)
{
    edit("conf", CAP);
    struct controller controller = start();

    (void)context;
    run(&controller, POLLS_FOR_AN_EDIT);
    edit("part", "CpusPerGpu=2");
    edit("conf", "Include part");
    run(&controller, POLLS_IN_A_MINUTE);
    if (controller.watch)
        assert_string_equal(settings(&controller), "CpusPerGpu=2");
    shut_down(&controller);
}

static void an_allocation_that_fails_only_delays_an_edit(void **state)
{
    (void)state;
    gl_fail_each_allocation(edit_and_recover, NULL);
}

#define WATCH_TEST(name) cmocka_unit_test_setup_teardown(name, start_with_a_cap, stop_controller)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WATCH_TEST(an_edit_takes_effect_once_and_in_time),
        WATCH_TEST(a_file_that_is_missing_empty_or_cut_short_for_two_seconds_lifts_no_cap),
        WATCH_TEST(a_broken_edit_is_logged_once_and_outlasts_a_restart),
        WATCH_TEST(a_file_that_only_the_broken_edit_names_is_followed),
        WATCH_TEST(a_start_in_mid_save_has_the_saved_rules_until_the_file_stands_still),
        WATCH_TEST(a_first_start_has_the_rules_of_a_file_that_is_new),
        WATCH_TEST(a_backup_writes_nothing_and_takes_over_the_last_good_rules),
        WATCH_TEST(damaged_saved_rules_are_logged_and_replaced),
        WATCH_TEST(a_failed_save_is_logged_once_and_tried_again),
        WATCH_TEST(a_write_that_does_not_fit_leaves_the_old_file_and_no_other),
        WATCH_TEST(an_allocation_that_fails_only_delays_an_edit),
    };

    return cmocka_run_group_tests(tests, gl_folder_enter, gl_folder_leave);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/rules_watch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "job_submit/file_stamps.h"
#include "job_submit/slurmctld.h"
#include "job_submit/state_file.h"

/*
 * In mid-save a file is missing, empty or cut short, which are all valid rules without the caps.
 * So files must stand still before they count, and for longer if they have shrunk. In seconds:
 */
#define STILL 0.9
#define STILL_IF_SHRUNK 2.4
#define BETWEEN_SAVES 2.0
#define BETWEEN_READINGS 30.0
#define BETWEEN_GROUP_LOOKUPS 600.0 /* the default of Slurm's own GroupUpdateTime */

enum {
    LOGGED_ERRORS = 20
};

/* One look at the rules file, and at all that it names. */
struct reading {
    struct gl_file_stamps stamps; /* each from just before its file was read */
    struct gl_rules *rules;
    size_t error_count;
    struct gl_message errors[LOGGED_ERRORS];
};

enum file_state {
    FILE_UNSETTLED,
    FILE_GOOD,
    FILE_BROKEN
};

struct gl_rules_watch {
    char *path;
    char *folder;
    char *saved_path;
    struct reading reading;
    enum file_state state;
    double next_reading;

    char *in_force; /* the rules last handed out, packed */
    size_t unknown_users;
    uint64_t members_digest;

    struct gl_file_stamps saved_stamp; /* of the saved rules, as last taken */
    bool in_charge;
    bool unsaved;
    bool save_failed;
    double next_save;
};

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void stamp_file(const char *path, void *context)
{
    gl_file_stamps_add(&((struct reading *)context)->stamps, path);
}

static void keep_error(const char *error, void *context)
{
    struct reading *reading = context;

    if (reading->error_count < LOGGED_ERRORS)
        gl_message_set(&reading->errors[reading->error_count], "%s", error);
    reading->error_count++;
}

static void forget(struct reading *reading)
{
    gl_file_stamps_clear(&reading->stamps);
    gl_rules_destroy(reading->rules);
    reading->rules = NULL;
    reading->error_count = 0;
}

static void read_files(struct gl_rules_watch *watch)
{
    forget(&watch->reading);
    watch->reading.rules =
        gl_rules_load_noting(watch->path, stamp_file, keep_error, &watch->reading);
}

static double stillness_needed(const struct gl_rules_watch *watch)
{
    const struct gl_rules *rules = watch->reading.rules;

    return rules && watch->in_force && gl_rules_pack(rules).length < strlen(watch->in_force)
               ? STILL_IF_SHRUNK
               : STILL;
}

/* Returns the rules if they are news. A directory service that is down unmakes no User= line. */
static struct gl_rules *put_in_force(struct gl_rules_watch *watch, struct gl_rules *rules)
{
    size_t unknown = gl_rules_unknown_users(rules);
    bool same_members = gl_rules_members_digest(rules) == watch->members_digest;

    if (watch->in_force && gl_span_is(gl_rules_pack(rules), watch->in_force) &&
        (unknown > watch->unknown_users || (unknown == watch->unknown_users && same_members))) {
        gl_rules_destroy(rules);
        return NULL;
    }
    free(watch->in_force);
    /* Without memory for it, the next reading is taken for news, and is saved then. */
    watch->in_force = strdup(gl_rules_pack(rules).start);
    watch->unknown_users = unknown;
    watch->members_digest = gl_rules_members_digest(rules);
    return rules;
}

static void log_saved_error(const char *error, void *context)
{
    slurm_error("gpu-locality: %s is of no use: %s", ((struct gl_rules_watch *)context)->saved_path,
                error);
}

static struct gl_rules *take_saved(struct gl_rules_watch *watch)
{
    size_t length = 0;

    gl_file_stamps_clear(&watch->saved_stamp);
    gl_file_stamps_add(&watch->saved_stamp, watch->saved_path);

    char *text = gl_state_read(watch->folder, GL_SAVED_RULES_FILE_NAME, &length);

    if (!text) {
        if (errno != ENOENT)
            slurm_error("gpu-locality: cannot read %s: %m", watch->saved_path);
        return NULL;
    }
    struct gl_rules *rules =
        gl_rules_unpack((struct gl_span){text, length}, log_saved_error, watch);
    free(text);
    return rules ? put_in_force(watch, rules) : NULL;
}

static void log_errors(const struct gl_rules_watch *watch)
{
    const struct reading *reading = &watch->reading;

    for (size_t i = 0; i < reading->error_count && i < LOGGED_ERRORS; i++)
        slurm_error("gpu-locality: %s", reading->errors[i].text);
    if (reading->error_count > LOGGED_ERRORS)
        slurm_error("gpu-locality: and %zu more, which \"gpu-locality check\" lists",
                    reading->error_count - LOGGED_ERRORS);
    slurm_error("gpu-locality: until %s is mended, %s", watch->path,
                watch->in_force ? "the last good rules stay in force" : "there are no rules");
}

static void log_rules(const struct gl_rules_watch *watch, const struct gl_rules *rules)
{
    size_t lines = 0;

    while (gl_rules_line(rules, lines))
        lines++;
    slurm_info("gpu-locality: rules in force from %s: %zu", watch->path, lines);
    if (watch->unknown_users)
        slurm_error("gpu-locality: names after User= or Group= that are unknown here: %zu; "
                    "\"gpu-locality check\" lists them",
                    watch->unknown_users);
}

/* Acts on a reading of files that have stood still. */
static struct gl_rules *settle(struct gl_rules_watch *watch)
{
    struct gl_rules *rules = watch->reading.rules;

    watch->reading.rules = NULL;
    watch->next_reading = now() + BETWEEN_READINGS;
    if (!rules) {
        if (watch->state != FILE_BROKEN)
            log_errors(watch);
        watch->state = FILE_BROKEN;
        return NULL;
    }
    watch->state = FILE_GOOD;
    watch->unsaved = true;
    rules = put_in_force(watch, rules);
    if (rules)
        log_rules(watch, rules);
    if (watch->in_force && !watch->unknown_users)
        watch->next_reading = now() + BETWEEN_GROUP_LOOKUPS;
    return rules;
}

static void unsettle(struct gl_rules_watch *watch)
{
    watch->state = FILE_UNSETTLED;
    watch->next_reading = now() + stillness_needed(watch);
}

static struct gl_rules *follow_files(struct gl_rules_watch *watch)
{
    bool touched = !gl_file_stamps_current(&watch->reading.stamps);
    /* What is wrong may lie outside the files: the directory service, a lack of memory. */
    bool may_heal = watch->state != FILE_GOOD || watch->unknown_users || !watch->in_force;

    if (touched) {
        read_files(watch);
        unsettle(watch);
        return NULL;
    }
    if (!(may_heal || watch->members_digest) || now() < watch->next_reading)
        return NULL;

    /* Read anew: a write in the same clock tick as the last one leaves a stamp as it was. */
    struct gl_file_stamps earlier = watch->reading.stamps;
    watch->reading.stamps = (struct gl_file_stamps){0};
    read_files(watch);
    touched = !gl_file_stamps_current(&earlier) || earlier.count != watch->reading.stamps.count;
    gl_file_stamps_clear(&earlier);
    if (!touched)
        return settle(watch);
    unsettle(watch);
    return NULL;
}

static void save(struct gl_rules_watch *watch)
{
    struct gl_span packed = gl_span_of(watch->in_force);
    size_t length = 0;
    char *saved = gl_state_read(watch->folder, GL_SAVED_RULES_FILE_NAME, &length);
    bool is_saved = (saved && gl_span_equal(packed, (struct gl_span){saved, length})) ||
                    gl_state_write(watch->folder, GL_SAVED_RULES_FILE_NAME, packed);

    if (!is_saved && !watch->save_failed)
        slurm_error("gpu-locality: cannot save the rules in %s: %m; trying on", watch->folder);
    if (is_saved && watch->save_failed)
        slurm_info("gpu-locality: the rules are saved now");
    free(saved);
    watch->unsaved = watch->save_failed = !is_saved;
    watch->next_save = is_saved ? 0 : now() + BETWEEN_SAVES;
}

struct gl_rules *gl_rules_watch_poll(struct gl_rules_watch *watch, bool in_charge)
{
    if (!watch)
        return NULL;
    struct gl_rules *rules = follow_files(watch);

    /* The other controller may have seen a good edit that this one has missed. */
    if (!watch->in_charge && watch->state != FILE_GOOD &&
        !gl_file_stamps_current(&watch->saved_stamp))
        rules = take_saved(watch);
    watch->unsaved |= !watch->in_charge;
    watch->in_charge = in_charge;
    if (in_charge && watch->unsaved && watch->in_force && now() >= watch->next_save)
        save(watch);
    return rules;
}

static struct gl_rules *first_rules(struct gl_rules_watch *watch)
{
    read_files(watch);

    double age = gl_file_stamps_age(&watch->reading.stamps);
    bool is_good = watch->reading.rules != NULL;

    if (is_good && age >= STILL_IF_SHRUNK && gl_file_stamps_current(&watch->reading.stamps))
        return settle(watch);

    struct gl_rules *saved = take_saved(watch);
    if (!saved)
        return settle(watch);
    if (is_good)
        watch->next_reading = now() + stillness_needed(watch) - (age > 0 ? age : 0);
    else
        settle(watch);
    return saved;
}

struct gl_rules_watch *gl_rules_watch_start(const char *rules_path, const char *state_folder,
                                            struct gl_rules **rules)
{
    struct gl_rules_watch *watch = calloc(1, sizeof *watch);

    *rules = NULL;
    if (watch) {
        watch->path = strdup(rules_path);
        watch->folder = strdup(state_folder);
        if (asprintf(&watch->saved_path, "%s/" GL_SAVED_RULES_FILE_NAME, state_folder) < 0)
            watch->saved_path = NULL;
    }
    if (!watch || !watch->path || !watch->folder || !watch->saved_path) {
        slurm_error("gpu-locality: out of memory, so %s is not read", rules_path);
        gl_rules_watch_stop(watch);
        return NULL;
    }
    *rules = first_rules(watch);
    return watch;
}

void gl_rules_watch_stop(struct gl_rules_watch *watch)
{
    if (!watch)
        return;
    forget(&watch->reading);
    free(watch->in_force);
    gl_file_stamps_clear(&watch->saved_stamp);
    free(watch->saved_path);
    free(watch->folder);
    free(watch->path);
    free(watch);
}

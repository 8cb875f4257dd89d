/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/shapes_watch.h"

#include <stdlib.h>
#include <string.h>

#include "controller/shapes.h"
#include "job_submit/site.h"
#include "job_submit/slurmctld.h"
#include "job_submit/state_file.h"

enum {
    EAGER_POLLS = 20, /* after a start, while nodes register and tell where their GPUs are */
    REST_SECONDS = 2,
    FAILURES_TO_TELL = 5
};

/* Takes the text. */
static bool adopt(struct gl_shapes_watch *watch, char *text, size_t length,
                  struct gl_message *error)
{
    unsigned edition = gl_site_rules_edition();
    const struct gl_cluster *cluster = gl_site_set_shapes((struct gl_span){text, length}, error);

    if (text != watch->text)
        free(cluster ? watch->text : text);
    if (!cluster)
        return false;
    watch->text = text;
    watch->cluster = cluster;
    watch->rules_edition = edition;
    return true;
}

static bool is_in_force(const struct gl_shapes_watch *watch, const char *text)
{
    return watch->text && strcmp(text, watch->text) == 0 &&
           watch->rules_edition == gl_site_rules_edition();
}

void gl_shapes_watch_restore(struct gl_shapes_watch *watch)
{
    size_t length = 0;
    char *text = gl_state_read(watch->state_folder, GL_SNAPSHOT_FILE_NAME, &length);
    struct gl_message error;

    watch->asked_at = 0;
    watch->saved = false;
    if (!text || is_in_force(watch, text))
        free(text);
    else if (!adopt(watch, text, length, &error) && !watch->cluster)
        slurm_error("gpu-locality: %s/%s is passed over: %s", watch->state_folder,
                    GL_SNAPSHOT_FILE_NAME, error.text);
}

/*
 * Slurm's own stamps, read without its locks. An RPC could ask for changes only, but Slurm would
 * go through every node under a write lock before it answered "none".
 */
static bool changed_since(time_t when)
{
    return __atomic_load_n(&last_node_update, __ATOMIC_RELAXED) >= when ||
           __atomic_load_n(&last_part_update, __ATOMIC_RELAXED) >= when ||
           __atomic_load_n(&slurm_conf.last_update, __ATOMIC_RELAXED) >= when;
}

static void ask(struct gl_shapes_watch *watch)
{
    /* The controller counts in whole seconds. */
    time_t now = time(NULL) - 1;
    struct gl_message error = {0};
    char *text = gl_controller_shapes(watch->cluster, &error);

    if (text && is_in_force(watch, text)) {
        free(text);
    } else if (text && adopt(watch, text, strlen(text), &error)) {
        watch->saved = false;
        slurm_verbose("gpu-locality: %zu nodes have %zu shapes", watch->cluster->node_count,
                      watch->cluster->shape_count);
    }
    if (!error.text[0]) {
        watch->asked_at = now;
        watch->failures = 0;
    } else if (++watch->failures == FAILURES_TO_TELL) {
        slurm_error("gpu-locality: node shapes are not being refreshed: %s", error.text);
    }
}

static void save(struct gl_shapes_watch *watch)
{
    watch->saved =
        gl_state_write(watch->state_folder, GL_SNAPSHOT_FILE_NAME, gl_span_of(watch->text));
    if (!watch->saved && !watch->told_save_failure)
        slurm_error("gpu-locality: cannot save %s/%s, and will try again: %m", watch->state_folder,
                    GL_SNAPSHOT_FILE_NAME);
    watch->told_save_failure = !watch->saved;
}

void gl_shapes_watch_poll(struct gl_shapes_watch *watch)
{
    struct gl_message error;

    if (watch->text && !is_in_force(watch, watch->text))
        adopt(watch, watch->text, strlen(watch->text), &error);
    if (!gl_pace_begin(&watch->pace))
        return;
    if (changed_since(watch->asked_at))
        ask(watch);
    if (++watch->polls > EAGER_POLLS)
        gl_pace_done(&watch->pace, REST_SECONDS);
    if (watch->asked_at && watch->text && !watch->saved)
        save(watch);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/shapes_watch.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "controller/shapes.h"
#include "job_submit/offers.h"
#include "job_submit/site.h"
#include "job_submit/slurmctld.h"
#include "job_submit/state_file.h"

enum {
    EAGER_POLLS = 20, /* after a start, while nodes register and tell where their GPUs are */
    REST_SECONDS = 2,
    /* Slurm names the cores of a reservation up to 5 seconds after its stamp. */
    RESERVATION_LAG = 7,
    LONGEST_PROBE_REST_LOG2 = 12, /* seconds: about an hour */
    MANY_NODES = 1000,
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
static bool changed_since(const time_t *stamp, time_t when)
{
    return __atomic_load_n(stamp, __ATOMIC_RELAXED) >= when;
}

/* The controller counts in whole seconds. */
static time_t stamp_for_now(void)
{
    return time(NULL) - 1;
}

/* Takes the text, or its absence with the cause. Returns whether it is now in force. */
static bool take_answer(struct gl_shapes_watch *watch, char *text, struct gl_message *error)
{
    bool taken = text && is_in_force(watch, text);

    if (taken) {
        free(text);
    } else if (text && adopt(watch, text, strlen(text), error)) {
        taken = true;
        watch->saved = false;
        slurm_verbose("gpu-locality: %zu nodes have %zu shapes", watch->cluster->node_count,
                      watch->cluster->shape_count);
    }
    if (taken)
        watch->failures = 0;
    else if (++watch->failures == FAILURES_TO_TELL)
        slurm_error("gpu-locality: node shapes are not being refreshed: %s", error->text);
    return taken;
}

static bool is_large(const struct gl_shapes_watch *watch)
{
    return watch->cluster && watch->cluster->node_count >= MANY_NODES;
}

static bool nodes_changed(const struct gl_shapes_watch *watch)
{
    return changed_since(&last_node_update, watch->asked_at) ||
           changed_since(&last_part_update, watch->asked_at) ||
           changed_since(&slurm_conf.last_update, watch->asked_at);
}

/* Probes use up job ids, so a controller that refuses them is asked less and less often. */
static void note_probes(struct gl_shapes_watch *watch, const struct gl_shapes_query *query)
{
    if (query->probing == GL_PROBE_NONE)
        return;
    watch->probe_failures = query->probe_failed ? watch->probe_failures + 1 : 0;
    watch->probe_at =
        query->probe_failed
            ? time(NULL) + ((time_t)1 << gl_min(watch->probe_failures, LONGEST_PROBE_REST_LOG2))
            : 0;
    if (watch->probe_failures == FAILURES_TO_TELL)
        slurm_info("gpu-locality: neither gres.conf nor the scheduler tells how many GPUs each "
                   "socket of some nodes has; they are taken to be even. If they are not, give "
                   "GpusPerSocket= in gpu_locality.conf");
}

static void follow_nodes(struct gl_shapes_watch *watch)
{
    time_t now = stamp_for_now();
    struct gl_shapes_query query = {.known = watch->cluster, .room = gl_offers_room()};
    struct gl_message error;

    /* Once the nodes have registered, what the snapshot says of probed ones is tested again. */
    if (now >= watch->probe_at)
        query.probing = watch->polls == EAGER_POLLS ? GL_PROBE_ALL : GL_PROBE_NEW;
    if (!nodes_changed(watch) && !gl_offers_need_room() && query.probing != GL_PROBE_ALL &&
        !(watch->probe_at && query.probing == GL_PROBE_NEW))
        return;

    bool taken = take_answer(watch, gl_controller_shapes(&query, &error), &error);

    if (taken) {
        watch->asked_at = watch->reservations_asked_at = now;
        watch->good_until = query.good_until;
    }
    gl_offers_note_answer(taken && query.room);
    note_probes(watch, &query);
    /* The answer took 2 KB for each node, which glibc would keep for good. */
    if (is_large(watch))
        malloc_trim(0);
}

/* Apart from the nodes, since a job may name a reservation as soon as it is made. */
static void follow_reservations(struct gl_shapes_watch *watch)
{
    time_t now = stamp_for_now();
    time_t good_until = 0;
    struct gl_message error;
    bool changed = (watch->good_until && time(NULL) >= watch->good_until) ||
                   changed_since(&last_resv_update, watch->reservations_asked_at - RESERVATION_LAG);

    if (!watch->asked_at || !changed || !gl_pace_begin(&watch->reservations_pace))
        return;
    if (take_answer(watch, gl_controller_renew_reservations(watch->text, &good_until, &error),
                    &error)) {
        watch->reservations_asked_at = now;
        watch->good_until = good_until;
    }
    gl_pace_done(&watch->reservations_pace, 0);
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
    follow_reservations(watch);
    if (!gl_pace_begin(&watch->pace))
        return;
    follow_nodes(watch);
    if (++watch->polls > EAGER_POLLS || is_large(watch))
        gl_pace_done(&watch->pace, REST_SECONDS);
    if (watch->asked_at && watch->text && !watch->saved)
        save(watch);
}

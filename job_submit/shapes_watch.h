/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the node shapes in force up to date, and their snapshot on disk. */
#ifndef GL_JOB_SUBMIT_SHAPES_WATCH_H
#define GL_JOB_SUBMIT_SHAPES_WATCH_H

#include <time.h>

#include "job_submit/pace.h"
#include "rules/cluster/cluster.h"

/* Set state_folder, and leave the rest zero. */
struct gl_shapes_watch {
    const char *state_folder;
    char *text;
    const struct gl_cluster *cluster;
    unsigned rules_edition; /* whose corrections the cluster has */
    bool saved;
    bool told_save_failure;
    unsigned failures; /* to get an answer, in a row */
    unsigned polls;
    time_t asked_at;
    struct gl_pace pace;
    time_t probe_at;         /* after a probe that failed, the time for the next */
    unsigned probe_failures; /* in a row */
    time_t reservations_asked_at;
    time_t good_until; /* when one next begins or ends, or 0 */
    struct gl_pace reservations_pace;
};

/* Puts the snapshot in force, if it is whole and new. No RPC. */
void gl_shapes_watch_restore(struct gl_shapes_watch *watch);

/* Sends RPCs. Only for the controller that is in charge. */
void gl_shapes_watch_poll(struct gl_shapes_watch *watch);

#endif

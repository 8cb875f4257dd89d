/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks a running controller for its node shapes. The plugin's thread and the command share it. */
#ifndef GL_CONTROLLER_SHAPES_H
#define GL_CONTROLLER_SHAPES_H

#include <time.h>

#include "common/message.h"
#include "rules/cluster/room.h"

/* The plugin keeps the last shapes under this name in StateSaveLocation. */
#define GL_SNAPSHOT_FILE_NAME "gpu_locality.shapes"

/* For which nodes the scheduler may be asked how their GPUs lie, if gres.conf does not tell. */
enum gl_probing {
    GL_PROBE_NONE,
    GL_PROBE_NEW,
    GL_PROBE_ALL,
};

struct gl_shapes_query {
    /* Or NULL. A node that is away does not tell where its GPUs are: it keeps what it has here. */
    const struct gl_cluster *known;
    const char *slurm_conf; /* the path on this host, or NULL on the controller's */
    enum gl_probing probing;
    bool probe_failed;    /* a result */
    time_t good_until;    /* a result: when a reservation next begins or ends, or 0 */
    struct gl_room *room; /* or NULL; it gets what is free, which costs the controller more */
};

/*
 * Returns text for gl_cluster_parse, to be freed by the caller, or NULL with the cause.
 * It sends RPCs, so it must never run under the controller's locks.
 */
char *gl_controller_shapes(struct gl_shapes_query *query, struct gl_message *error);

/* The same for a copy of such a text with today's reservations, which costs far less. */
char *gl_controller_renew_reservations(const char *shapes, time_t *good_until,
                                       struct gl_message *error);

/* A gl_hostlist_fn. */
bool gl_controller_hostlist(const char *list, bool (*each)(const char *name, void *context),
                            void *context);

#endif

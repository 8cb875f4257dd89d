/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/show_meeting.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 5, /* for the next task */
    ATTEMPTS = 100,
    ATTEMPT_MICROSECONDS = 20000,
};

/* The name is abstract, so that nothing is left behind; but then anybody may connect to it. */
static bool is_same_user(int peer)
{
    struct ucred credentials;
    socklen_t size = sizeof credentials;

    return getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0 &&
           credentials.uid == geteuid();
}

static void be_patient(int socket)
{
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};

    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

/* Guests stay connected until this process ends, so that none runs ahead into the next meeting. */
static void host(int door, const struct gl_sighting *self, struct gl_sightings *sightings)
{
    be_patient(door);
    listen(door, self->local_count);
    for (int guest; sightings->count < self->local_count &&
                    (guest = accept4(door, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct gl_sighting sighting;

        be_patient(guest);
        if (is_same_user(guest) && recv(guest, &sighting, sizeof sighting, 0) == sizeof sighting)
            gl_sightings_add(sightings, &sighting);
        else
            close(guest);
    }
}

/* The host sends nothing. A reset in place of the end means that it left without reading. */
static bool visit(int door, const struct gl_sighting *self)
{
    char nothing;

    return is_same_user(door) && send(door, self, sizeof *self, MSG_NOSIGNAL) == sizeof *self &&
           recv(door, &nothing, 1, 0) == 0;
}

bool gl_meet_tasks(uint32_t job, const struct gl_sighting *self, struct gl_sightings *sightings)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const struct sockaddr *address = (const struct sockaddr *)&name;

    /* Several slurmd may share a machine. */
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "gpu-locality/%u/%u.%d/%s",
             (unsigned)geteuid(), job, self->step, getenv("SLURMD_NODENAME"));
    gl_sightings_add(sightings, self);

    /* The first to come is the host. Between its bind and its listen, others can do neither. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int door = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
        bool hosts = bind(door, address, sizeof name) == 0;
        bool handed_over = !hosts && connect(door, address, sizeof name) == 0 && visit(door, self);

        if (hosts)
            host(door, self, sightings);
        close(door);
        if (hosts || handed_over)
            return hosts;
        usleep(ATTEMPT_MICROSECONDS);
    }
    return true;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/show/show.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 5, /* for the next task */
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

static void set_timeout(int socket)
{
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};

    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
}

/* The others stay connected until this process ends, so that none runs ahead into the next barrier.
 */
static void collect(int endpoint, const struct gl_running_task *self,
                    struct gl_running_tasks *running)
{
    set_timeout(endpoint);
    listen(endpoint, self->local_count);
    for (int peer; running->count < self->local_count &&
                   (peer = accept4(endpoint, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct gl_running_task entry;

        set_timeout(peer);
        if (is_same_user(peer) && recv(peer, &entry, sizeof entry, 0) == sizeof entry)
            gl_running_tasks_add(running, &entry);
        else
            close(peer);
    }
}

/* The collector sends nothing. A reset in place of the end means that it left without reading. */
static bool hand_over(int endpoint, const struct gl_running_task *self)
{
    char nothing;

    return is_same_user(endpoint) &&
           send(endpoint, self, sizeof *self, MSG_NOSIGNAL) == sizeof *self &&
           recv(endpoint, &nothing, 1, 0) == 0;
}

bool gl_gather_tasks(uint32_t job, const struct gl_running_task *self,
                     struct gl_running_tasks *running)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const struct sockaddr *address = (const struct sockaddr *)&name;

    /* Several slurmd may share a machine. */
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "gpu-locality/%u/%u.%d/%s",
             (unsigned)geteuid(), job, self->step, getenv("SLURMD_NODENAME"));
    gl_running_tasks_add(running, self);

    /* The first to come collects. Between its bind and its listen, others can do neither. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int endpoint = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
        bool collects = bind(endpoint, address, sizeof name) == 0;
        bool handed_over =
            !collects && connect(endpoint, address, sizeof name) == 0 && hand_over(endpoint, self);

        if (collects)
            collect(endpoint, self, running);
        close(endpoint);
        if (collects || handed_over)
            return collects;
        usleep(ATTEMPT_MICROSECONDS);
    }
    return true;
}

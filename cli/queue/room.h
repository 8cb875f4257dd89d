/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a job that we hold to a socket would find room now without that hold. */
#ifndef GL_CLI_QUEUE_ROOM_H
#define GL_CLI_QUEUE_ROOM_H

#include <time.h>

#include "cli/queue/nodes.h"
#include "common/tag.h"

enum gl_wait_cause {
    GL_WAITS_TO_BE_ELIGIBLE, /* a dependency, --begin, a hold of Slurm's */
    GL_WAITS_FOR_OTHER,      /* a limit, a licence */
    GL_WAITS_UNKNOWN,        /* the nodes are not to be had */
    GL_WAITS_FOR_ROOM,       /* it would wait without our hold too */
    GL_WAITS_IN_LINE,        /* there is room without the hold, but other jobs come first */
    GL_WAITS_FOR_HOLD,       /* there is room without the hold, and Slurm finds none with it */
};

struct gl_wait {
    enum gl_wait_cause cause;
    time_t until;      /* when the hold ends; 0 without a wait limit, or before that counts */
    const char *nodes; /* a host list of nodes with room, in the pool; or NULL */
};

/* Whether the job is pending, and still has the hold that its tag tells of. */
bool gl_job_is_held(const slurm_job_info_t *job, const struct gl_tag *tag);

/* Of such a job. With all_nodes it lists every node with room; else only as many as it needs. */
struct gl_wait gl_wait_of(const slurm_job_info_t *job, const struct gl_tag *tag,
                          const struct gl_node_state *state, bool all_nodes, struct gl_pool *pool);

#endif

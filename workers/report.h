/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user and the log are told of workers. */
#ifndef GL_WORKERS_REPORT_H
#define GL_WORKERS_REPORT_H

#include "workers/follower.h"

/* All but the follower starts as zero. */
struct gl_reporter {
    const struct gl_follower *follower;
    struct gl_worker_report report; /* of the workers not yet logged */
    struct gl_message trouble;
    int64_t last_added;
    int report_count;
    bool has_complained;
};

/* The context is a gl_reporter. A launcher's last worker brings the report out. */
void gl_reporter_add(const struct gl_worker *worker, void *context);

/* Brings out a report whose other workers have not come. */
void gl_reporter_flush_stale(struct gl_reporter *reporter);

/* "CPUs 0-1, GPU 0 (0000:3b:00.0), socket 0, NUMA node 0" */
void gl_describe_place(const struct gl_machine *machine, const struct gl_binding *binding,
                       struct gl_message *text);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The follower: a process that binds a task's workers as they appear. It has the task's rights,
 * cgroups and process group, is no child of it, takes no signal that can be blocked, and ends with
 * it. Nothing waits for the follower or depends on it.
 */
#ifndef GL_WORKERS_FOLLOWER_H
#define GL_WORKERS_FOLLOWER_H

#include "workers/workers.h"

/* Workers that started together. */
struct gl_worker_report {
    int count;
    int local;  /* were local already */
    int moved;  /* are local now */
    int socket; /* on their GPU's socket, where the level asks for more */
    int far;
    int unknown;
    int kept;
    int unmatched;
};

struct gl_follower {
    const struct gl_machine *machine;
    enum gl_level level;
    enum gl_map map; /* for more workers than GPUs; if unset, they keep their CPUs */
    bool map_is_guess;
    char *const *environment; /* that the task will start with */
    bool verbose;
    /* Both are called in the follower. It has stderr, and any log file that exec would close. */
    void (*say)(const char *line, void *context);
    void (*log)(const struct gl_worker_report *report, void *context); /* may be NULL */
    void *context;
};

/*
 * Call it in the task, which has one thread and its final affinity, just before exec. Returns
 * false, with the cause, if there is no follower.
 */
bool gl_follower_start(const struct gl_follower *follower, struct gl_message *error);

/* report.c: what the user and the log are told of workers. */

/* All but the follower starts as zero. */
struct gl_reporter {
    const struct gl_follower *follower;
    struct gl_worker_report report; /* of the workers not yet logged */
    struct gl_message trouble;
    int64_t last_added;
    int report_count;
    bool has_complained;
    bool has_told_guess;
};

/* The context is a gl_reporter. A launcher's last worker brings the report out. */
void gl_reporter_add(const struct gl_worker *worker, void *context);

/* Brings out a report whose other workers have not come. */
void gl_reporter_flush_stale(struct gl_reporter *reporter);

/* "CPUs 0-1, GPU 0 (0000:3b:00.0), socket 0, NUMA node 0" */
void gl_describe_place(const struct gl_machine *machine, const struct gl_binding *binding,
                       struct gl_message *text);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ids of the jobs that the thread follows, with when to look at each, and their file. */
#ifndef GL_JOB_SUBMIT_FOLLOWED_H
#define GL_JOB_SUBMIT_FOLLOWED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GL_FOLLOWED_FILE_NAME "gpu_locality.jobs"

/* A job, a whole array or a whole heterogeneous job. Times are seconds since 1970. */
struct gl_followed_job {
    uint32_t id;
    uint32_t deadline; /* when something is due, or 0 */
    uint32_t routine;  /* when to look again in any case */
    uint16_t kind;     /* the same for pending jobs that ask for the same, or 0 */
    bool unseen : 1;   /* not read since it was added */
    bool updated : 1;
    bool under_new_rules : 1;
    bool dropped : 1;
    bool failed : 1; /* the last try to take something back */
};

/* All zero is an empty one. */
struct gl_followed {
    struct gl_followed_job *jobs; /* sorted by id */
    size_t count;
    size_t room;
    uint32_t next_id; /* every job before this one that is to be followed is in the list */
};

/* Finds the job, or adds it as unseen, which may move the others. NULL without memory. */
struct gl_followed_job *gl_followed_add(struct gl_followed *followed, uint32_t id);

/* Removes the jobs that are marked as dropped. */
void gl_followed_compact(struct gl_followed *followed);

/* Replaces the list by the file's, all unseen. Without a whole file it is left all zero. */
void gl_followed_restore(struct gl_followed *followed, const char *folder);

/* Sets errno on failure. */
bool gl_followed_save(const struct gl_followed *followed, const char *folder);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a set of files looked like, to tell without reading them whether one has been touched. */
#ifndef GL_JOB_SUBMIT_FILE_STAMPS_H
#define GL_JOB_SUBMIT_FILE_STAMPS_H

#include "common/pool.h"

/* All zero is an empty set. */
struct gl_file_stamps {
    struct gl_pool pool;
    size_t count;
    struct gl_file_stamp *files;
};

/* The file need not exist. An empty set is never current, nor one that lacked memory. */
void gl_file_stamps_add(struct gl_file_stamps *stamps, const char *path);

bool gl_file_stamps_current(const struct gl_file_stamps *stamps);

/*
 * Seconds since the last of the files was touched, or for a missing one its folder. It compares
 * our clock with a file server's, so it can be wrong, and negative.
 */
double gl_file_stamps_age(const struct gl_file_stamps *stamps);

void gl_file_stamps_clear(struct gl_file_stamps *stamps);

#endif
